"""Source data, pinned to a commit and a checksum in data/sources.csv."""

import atexit
import csv
import hashlib
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import sleep
from urllib.parse import quote

from wordlearn import settings
from wordlearn.errors import InputError
from wordlearn.files import DATA, cache_folder, replacing

HOST = "https://raw.githubusercontent.com"
BACKOFF = (1, 2, 4, 8)  # seconds before each further attempt
LONGEST_WAIT = 120  # seconds; past this, the user is told when to come back
TIMEOUT = 30  # seconds of silence

LATER = "Try again later"
CERTIFICATE = "Set REQUESTS_CA_BUNDLE to a file that holds your network's own certificate"
PROXY = "Check the proxy in HTTPS_PROXY or ALL_PROXY"
SOCKS = f"{PROXY} (a SOCKS proxy needs `pip install pysocks`)"


class _Failed(Exception):
    """A download's cause of failure, and its remedy."""


@cache
def sources() -> dict[str, dict[str, str]]:
    """Every source file's commit, checksum, licence and credit, by `owner/repository/path`."""
    with (DATA / "sources.csv").open(encoding="utf8", newline="") as file:
        return {f"{row['repository']}/{row['path']}": row for row in csv.DictReader(file)}


def fetch(name: str) -> Path:
    """The verified local copy of the source file `owner/repository/path`."""
    source = sources()[name]
    url = f"{HOST}/{source['repository']}/{source['commit']}/{quote(source['path'])}"
    if mirror := os.environ.get("WORDLEARN_MIRROR"):
        return _mirrored(Path(mirror, name), source["sha256"], url)
    path = cache_folder() / "downloads" / name
    with suppress(OSError):
        if _checksum(path.read_bytes()) == source["sha256"]:
            return path
    if (spare := _spares.get(path)) and spare.exists():
        return spare
    try:
        content = _download(url, source["sha256"])
    except _Failed as failure:
        cause, remedy = failure.args
        raise InputError(
            f"Could not download {url}: {cause}. {remedy}, or set WORDLEARN_MIRROR to a "
            f"folder that holds {name}."
        ) from None
    return _save(path, content)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _mirrored(path: Path, checksum: str, url: str) -> Path:
    remedy = f"Save {url} there, or unset WORDLEARN_MIRROR to have it downloaded."
    try:
        found = _checksum(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} is missing. {remedy}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. {remedy}") from None
    if found != checksum:
        raise InputError(f"{path} is corrupt: its SHA-256 is {found}, not {checksum}. {remedy}")
    return path


def _download(url: str, checksum: str) -> bytes:
    """The file's content. urllib3's own retries would stop once a body had begun to arrive."""
    import requests  # slow to import, and needed once
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    for backoff in [*BACKOFF, None]:
        asked, remedy = 0.0, LATER
        try:
            reply = requests.get(url, timeout=TIMEOUT)
        except requests.exceptions.SSLError as error:
            cause = f"no secure connection could be made ({_reason(error)})"
            raise _Failed(cause, CERTIFICATE) from None
        except ValueError as error:  # our own address is sound, so this is the proxy's
            raise _Failed(f"the proxy cannot be used ({_reason(error)})", SOCKS) from None
        except requests.exceptions.ProxyError as error:
            cause, remedy = f"the proxy failed ({_reason(error)})", PROXY
        except requests.RequestException as error:
            cause = f"the connection failed ({_reason(error)})"
        except OSError as error:  # requests cannot find the certificates that it was told to use
            raise _Failed(_reason(error), CERTIFICATE) from None
        else:
            if reply.ok and _checksum(reply.content) == checksum:
                return reply.content
            cause = f"the server answered {reply.status_code}"
            if reply.ok:
                cause = "it arrived corrupt, with the wrong checksum"
            elif reply.status_code not in (408, 429) and reply.status_code < 500:
                raise _Failed(cause, LATER)
            with suppress(InvalidHeader):
                asked = Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
        if asked > LONGEST_WAIT:
            raise _Failed(f"{cause}, and asks for a wait of {asked / 60:.0f} minutes", LATER)
        if backoff is not None:
            wait = max(backoff, asked)
            if settings.progress:
                print(f"Downloading {url}: {cause}. Retrying in {wait:.0f} s.", file=sys.stderr)
            sleep(wait)
    raise _Failed(f"{cause}, on the last of {len(BACKOFF) + 1} attempts", remedy)


def _reason(error: BaseException) -> str:
    """The words of the first error in a chain, without any password in a proxy's address."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return re.sub(r"(?<=//)\S*@", "", str(error)).rstrip(".")


_spares: dict[Path, Path] = {}  # copies that last for this process, where the cache took none


def _save(path: Path, content: bytes) -> Path:
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
        return path
    except OSError as error:
        cause = error.strerror or str(error)
    try:
        folder = tempfile.mkdtemp(prefix="wordlearn-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        Path(folder, path.name).write_bytes(content)
    except OSError:
        raise InputError(
            f"Could not write {path}: {cause}. Set WORDLEARN_CACHE to another folder."
        ) from None
    _spares[path] = Path(folder, path.name)
    return _spares[path]
