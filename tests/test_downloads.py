import csv
import hashlib
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest

from wordlearn import downloads
from wordlearn.errors import InputError

NAME = "lab/study/data/Mandarin (Beijing).csv"
CONTENT = b"word,object\n" * 10_000
SOURCE = {
    "repository": "lab/study",
    "commit": "abc123",
    "path": "data/Mandarin (Beijing).csv",
    "sha256": hashlib.sha256(CONTENT).hexdigest(),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        reply = self.server.first.pop(0) if self.server.first else self.server.reply
        if reply is None:
            return  # the connection drops with no answer
        status, body, length, *wait = reply
        self.send_response(status)
        if wait:
            self.send_header("Retry-After", wait[0])
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = [], (200, CONTENT, len(CONTENT))
        server.first, server.waits = [], []
        monkeypatch.setattr(downloads, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(downloads, "sources", lambda: {NAME: SOURCE})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("WORDLEARN_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("WORDLEARN_MIRROR", raising=False)
        yield server
        server.shutdown()


@pytest.fixture
def mirrored(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLEARN_MIRROR", str(tmp_path / "mirror"))
    path = tmp_path / "mirror" / NAME
    path.parent.mkdir(parents=True)
    return path


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_from_its_pinned_commit(server, capfd):
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert server.requests == ["/lab/study/abc123/data/Mandarin%20%28Beijing%29.csv"]
    assert capfd.readouterr() == ("", "")


def test_a_copy_damaged_in_the_cache_is_replaced(server):
    downloads.fetch(NAME).write_bytes(b"damaged")
    assert downloads.fetch(NAME).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, b"", 0), "the server answered 404"),
        ((503, b"", 0), "the server answered 503"),
        ((200, b"other", 5), "wrong checksum"),
        ((200, CONTENT[:50_000], len(CONTENT)), "the connection failed"),
    ],
    ids=["missing", "server down", "corrupt", "cut short"],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, reply, cause):
    good, server.reply = server.reply, reply
    with pytest.raises(InputError, match=f"{cause}.*WORDLEARN_MIRROR.*{re.escape(NAME)}"):
        downloads.fetch(NAME)
    assert files_in(tmp_path) == []
    server.reply = good
    assert downloads.fetch(NAME).read_bytes() == CONTENT


def test_an_unreachable_server_is_named(server, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr(downloads, "HOST", host)
        with pytest.raises(InputError, match=f"{host}.*the connection failed .*refused"):
            downloads.fetch(NAME)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("http_proxy", "socks5://me:hidden@{server}", "SOCKS support.*pip install pysocks"),
        ("http_proxy", "http://me:hidden@{server}:x", "proxy cannot be used.*HTTPS_PROXY"),
        ("http_proxy", "http://me:hidden@{deaf}", "proxy failed .*refused.*HTTPS_PROXY"),
        ("REQUESTS_CA_BUNDLE", "missing.pem", "missing.pem.*Set REQUESTS_CA_BUNDLE"),
    ],
    ids=["socks", "mistyped proxy", "absent proxy", "absent certificate"],
)
def test_a_fault_of_the_set_up_is_named(server, monkeypatch, variable, value, message):
    if "socks" in value and find_spec("socks"):
        pytest.skip("SOCKS proxies are supported here")
    if "proxy" in variable:
        monkeypatch.setenv("no_proxy", "")
    else:
        monkeypatch.setattr(downloads, "HOST", downloads.HOST.replace("http", "https"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ports = {"server": server.server_port, "deaf": deaf.getsockname()[1]}
        places = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        monkeypatch.setenv(variable, value.format(**places))
        with pytest.raises(InputError, match=message) as caught:
            downloads.fetch(NAME)
    assert not re.search("hidden|later", str(caught.value))


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_the_advice_for_a_private_certificate_works(server, tmp_path, monkeypatch):
    certificate, key = tmp_path / "lab.pem", tmp_path / "lab.key"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def accept():
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept
    monkeypatch.setattr(downloads, "HOST", downloads.HOST.replace("http", "https"))
    with pytest.raises(InputError, match="self.signed certificate.*Set REQUESTS_CA_BUNDLE"):
        downloads.fetch(NAME)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert downloads.fetch(NAME).read_bytes() == CONTENT


def test_passing_faults_are_retried_with_backoff(server):
    server.first = [(429, b"", 0), None, (502, b"", 0), (200, CONTENT[:9], len(CONTENT))]
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert server.waits == [1, 2, 4, 8]


def test_retry_after_is_honoured_in_seconds_and_as_a_date(server):
    date = formatdate(time.time() + 100, usegmt=True)
    server.first = [(429, b"", 0, "17"), (503, b"", 0, date), (429, b"", 0, "soon")]
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert server.waits == [17, pytest.approx(80, abs=20), 4]


@pytest.mark.parametrize(
    ("reply", "cause"), [((404, b"", 0), "404"), ((429, b"", 0, "3600"), "wait of 60 minutes")]
)
def test_what_a_short_wait_cannot_mend_is_not_retried(server, reply, cause):
    server.reply = reply
    with pytest.raises(InputError, match=cause):
        downloads.fetch(NAME)
    assert (len(server.requests), server.waits) == (1, [])


def test_an_unwritable_cache_costs_one_download_in_each_process(server, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert downloads.fetch(NAME).read_bytes() == downloads.fetch(NAME).read_bytes() == CONTENT
    assert len(server.requests) == 1


def test_with_nowhere_to_write_the_cause_is_named(server, tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("a file where the folder should be")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "cache"))
    with pytest.raises(InputError, match=r"Could not write .*: (?!None)\w.*WORDLEARN_CACHE"):
        downloads.fetch(NAME)


def test_a_mirror_replaces_the_network(server, mirrored):
    with pytest.raises(InputError, match="is missing"):
        downloads.fetch(NAME)
    mirrored.write_bytes(b"damaged")
    with pytest.raises(InputError, match=f"is corrupt.*{SOURCE['sha256']}"):
        downloads.fetch(NAME)
    assert mirrored.read_bytes() == b"damaged"
    mirrored.write_bytes(CONTENT)
    assert downloads.fetch(NAME) == mirrored
    assert server.requests == []


def test_every_source_is_pinned_and_credited():
    with (downloads.DATA / "sources.csv").open(encoding="utf8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(downloads.sources()) > 0
    for row in rows:
        assert re.fullmatch("[0-9a-f]{40}", row["commit"])
        assert re.fullmatch("[0-9a-f]{64}", row["sha256"])
        assert row["licence"] and row["credit"]
