"""Sphinx extension: offer the notebooks, the numbers, the PDF, the repository and a citation."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import yaml
from article import current_pdf
from docutils import nodes
from freeze import notebook_of
from notebooks import plain_notebook
from sphinx.application import Sphinx


def offer(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    links = []
    if notebook := notebook_of(app, docname):
        text = nbformat.writes(plain_notebook(app, docname, notebook))
        links.append(download(app, f"{Path(docname).name}.ipynb", text.encode(), "Notebook"))
        tables = dict(numbers(notebook))
        for caption in doctree.findall(lambda node: isinstance(node, nodes.caption | nodes.title)):
            for name in tables.keys() & caption.parent["names"]:
                # The mark at the start tells spreadsheets that the file is UTF-8.
                link = download(app, f"{name}.csv", tables[name].encode("utf-8-sig"), "CSV")
                caption += html(f" {link}")
    front = docname == app.config.root_doc
    if front and (pdf := current_pdf(app)):
        links.insert(0, download(app, pdf.name, pdf.read_bytes(), "PDF"))
    if address := repository(Path(app.srcdir)):
        links.append(f'<a href="{escape(address)}">Repository</a>')
    if links and (heading := doctree.next_node(nodes.title)):
        row = f'<p class="takeaway">{"".join(links)}</p>{citation(app) if front else ""}'
        heading.parent.insert(heading.parent.index(heading) + 1, html(row))


def html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def download(app: Sphinx, name: str, content: bytes, label: str) -> str:
    """Put the file in the site, and return a link to it from any page in book."""
    path = Path(app.outdir, "files", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    link = f'href="../files/{escape(name)}" aria-label="{label}: {escape(name)}"'
    return f'<a class="offered" {link} download>{label}</a>'


def numbers(notebook: nbformat.NotebookNode) -> Iterator[tuple[str, str]]:
    """The name of each table and figure, and its numbers as CSV."""
    for cell in notebook.cells:
        figure = cell.metadata.get("mystnb", {}).get("figure", {}).get("name")
        for output in cell.get("outputs", ()):
            name = output.get("metadata", {}).get("table", figure)
            if name and (text := output.get("data", {}).get("text/csv")):
                yield nodes.fully_normalize_name(name), text


def described(root: Path) -> dict:
    file = root / "CITATION.cff"
    return yaml.safe_load(file.read_text("utf8")) if file.exists() else {}


def repository(root: Path) -> str | None:
    """The repository's web address, from CITATION.cff or from where the checkout was cloned."""
    if address := described(root).get("repository-code"):
        return address
    if not (root / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "config", "--get", "remote.origin.url"]
    remote = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    url = urlsplit(re.sub(r"^git@([^:/]+):", r"ssh://\1/", remote))
    if url.scheme not in ("https", "ssh") or "." not in (url.hostname or ""):
        return None
    # Only the host and path: a remote's address may hold a password.
    host = url.netloc.rpartition("@")[2] if url.scheme == "https" else url.hostname
    return f"https://{host}{url.path.removesuffix('.git')}"


def citation(app: Sphinx) -> str:
    root = Path(app.srcdir)
    if not (work := described(root)):
        return ""
    names = [
        f"{{{who['name']}}}" if "name" in who else f"{who['family-names']}, {who['given-names']}"
        for who in work["authors"]
    ]
    year = str(work.get("date-released", app.config.copyright))[:4]
    address = f"https://doi.org/{work['doi']}" if "doi" in work else repository(root)
    fields = {
        "author": " and ".join(names),
        "title": work["title"],
        "year": year,
        "note": f"Version {work['version']}",
        "url": address,
    }
    rows = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    link = download(app, "wordlearn.bib", f"@misc{{wordlearn{year},\n{rows}}}\n".encode(), "BibTeX")
    authors = "; ".join(name.strip("{}") for name in names)
    text = f"{authors} ({year}). {work['title']} (version {work['version']}). {address or ''}"
    return f'<p class="cite-as"><b>Cite as:</b> {escape(text)} {link}</p>'


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", offer)
