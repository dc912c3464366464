"""Sphinx extension: hand every chapter's outputs to MyST-NB."""

from copy import deepcopy
from functools import cache
from pathlib import Path

from frozen import Chapter
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbformat import NotebookNode
from results import digest
from sphinx.application import Sphinx


@cache
def notebook_of(app: Sphinx, docname: str) -> NotebookNode | None:
    """The page with its frozen outputs, if it is a notebook."""
    chapter = Chapter.read(Path(app.srcdir), Path(app.env.doc2path(docname)))
    return chapter.thaw() if chapter else None


@cache
def outputs_of(app: Sphinx, docname: str) -> str:
    """A digest of the page's outputs."""
    notebook = notebook_of(app, docname)
    cells = notebook.cells if notebook else []
    return digest(repr([cell.outputs for cell in cells if cell.cell_type == "code"]).encode())


def supply_outputs(app: Sphinx, docname: str, source: list[str]) -> None:
    if not (notebook := deepcopy(notebook_of(app, docname))):
        return
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        output.get("data", {}).pop("text/csv", None)  # offered as a file
        if name := output.get("metadata", {}).get("table"):
            caption, _, rows = output.data["text/markdown"].rpartition("\n\n")
            output.data["text/markdown"] = f"~~~~{{table}} {caption}\n:name: {name}\n\n{rows}\n~~~~"
    store = get_cache(app.env.mystnb_config.execution_cache_path)  # type: ignore[attr-defined]
    store.cache_notebook_bundle(
        CacheBundleIn(notebook, docname), check_validity=False, overwrite=True
    )


def setup(app: Sphinx) -> None:
    app.connect("source-read", supply_outputs)
