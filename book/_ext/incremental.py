"""Sphinx extension: run the stale chapters, and read only the pages that have changed.

Any page may show another's numbers, so all are written afresh unless only prose has changed.
"""

import gc
import shutil
from functools import cache
from pathlib import Path
from typing import Any

import pybtex.plugin
import stamp
from article import current_pdf
from freeze import outputs_of
from frozen import chapters
from myst_nb.sphinx_ext import add_global_html_resources
from paths import SITE
from refresh import refresh
from results import digest
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from stamp import Stamp

# Folders of the site that would otherwise keep the files of earlier builds.
WRITTEN = ["_images", "_static", "book", "files"]


def begin(app: Sphinx) -> None:
    root = Path(app.srcdir)
    if is_the_site(app) and stamp.site_is_current(root):
        app.builder.build_update = lambda: None  # type: ignore[method-assign,misc]
        app.connect("build-finished", sign_again, priority=999)
        return
    last = Stamp.read(root)
    (root / stamp.STAMP).unlink(missing_ok=True)
    pages, others = stamp.of_sources(root)
    refresh(root)
    now = Stamp(pages, others, stamp.of_outputs(root), stamp.of_site(root))
    only_prose = now._replace(pages=last.pages, shared=last.shared) == last

    def pages_to_write(app: Sphinx, env: BuildEnvironment) -> list[str]:
        if app._warncount:  # the next build must read the pages, and so warn, again
            editions(env).clear()
        if is_the_site(app) and only_prose and last.shared == shared(app):
            return []
        empty_site(app)
        return sorted(env.found_docs)

    def sign(app: Sphinx, error: Exception | None) -> None:
        if error or app._warncount or not is_the_site(app):
            return
        if all(chapter.current() for chapter in chapters(root)):  # not if edited as they ran
            now._replace(site=stamp.of_site(root), shared=shared(app)).write(root)

    app.connect("env-get-updated", pages_to_write, priority=999)
    app.connect("build-finished", sign, priority=999)


def sign_again(app: Sphinx, error: Exception | None) -> None:
    """Other extensions copy their files to the site even when no page was written."""
    root = Path(app.srcdir)
    Stamp.read(root)._replace(site=stamp.of_site(root)).write(root)


def is_the_site(app: Sphinx) -> bool:
    return app.builder.name == "html" and Path(app.outdir) == Path(app.srcdir, SITE)


def editions(env: BuildEnvironment) -> dict[str, str]:
    """A digest of what each page was read from. It is saved with the environment."""
    return vars(env).setdefault("editions", {})


def changed_pages(app: Sphinx, env: BuildEnvironment, *_: Any) -> list[str]:
    """Sphinx itself goes by the time of a page's file, and knows nothing of its outputs."""
    root, changed = Path(app.srcdir), []
    settings = [*root.glob("book/_ext/*.py"), *root.glob("book/*.bib"), *root.glob("_*.yml")]
    common = b"".join(path.read_bytes() for path in sorted(settings))
    for page in sorted(env.found_docs):
        edition = digest(common + Path(env.doc2path(page)).read_bytes()) + outputs_of(app, page)
        if editions(env).get(page) != edition:
            changed.append(page)
        editions(env)[page] = edition
    return changed


def forget_pasted(app: Sphinx, env: BuildEnvironment, page: str) -> None:
    """MyST-NB would go on offering a page's old numbers once it pastes none."""
    folder = env.mystnb_config.output_folder  # type: ignore[attr-defined]
    Path(folder, f"{page}.glue.json").unlink(missing_ok=True)


def shared(app: Sphinx) -> str:
    """A digest of all that a page takes from the others, and of the files that the site holds."""
    env, data = app.env, app.env.domaindata
    cited = {
        target.key for citation in data["cite"]["citation_refs"] for target in citation.targets
    }
    tables = [
        {page: outputs_of(app, page) for page in env.found_docs},
        env.titles,
        env.tocs,
        env.toc_secnumbers,
        env.toc_fignumbers,
        data["std"]["labels"],
        data["std"]["anonlabels"],
        data["std"]["objects"],
        data["math"]["objects"],
    ]
    rows = [sorted(f"{key} {value}" for key, value in table.items()) for table in tables]
    return digest(ascii([rows, sorted(cited), sorted(env.images), current_pdf(app)]).encode())


def empty_site(app: Sphinx) -> None:
    if app.builder.format == "html":
        for folder in WRITTEN:
            shutil.rmtree(Path(app.outdir, folder), ignore_errors=True)
        Path(app.outdir, "searchindex.js").unlink(missing_ok=True)
        # A page's link to this style sheet carries a checksum only if the file is there by then.
        Path(app.outdir, "_static").mkdir()
        add_global_html_resources(app, None)


def forget_words(app: Sphinx) -> list:
    """The search index would go on listing words that an edit has removed from every page."""
    if index := getattr(app.builder, "indexer", None):
        for pages_by_word in index._mapping, index._title_mapping:
            for word in [word for word, pages in pages_by_word.items() if not pages]:
                del pages_by_word[word]
    return []


def setup(app: Sphinx) -> None:
    gc.set_threshold(1_000_000)  # pages are many objects, and little garbage
    # Pybtex searches every installed package for its plugins at each citation.
    pybtex.plugin.entry_points = cache(pybtex.plugin.entry_points)
    app.connect("builder-inited", begin)
    app.connect("env-get-outdated", changed_pages)
    app.connect("env-purge-doc", forget_pasted)
    app.connect("html-collect-pages", forget_words)
