"""Sphinx extension: lead from a model's title to its definition, and from there to its results."""

import re
from html import escape
from urllib.parse import urlencode

from docutils import nodes
from freeze import notebook_of
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode
from takeaway import html, numbers

OF_MODELS = re.compile("model|learner|rival", re.I)  # in a column's heading


def link_models(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    from wordlearn.models import MODELS

    titles = {name: model.title for name, model in MODELS.items()}
    link_to_definitions(app, doctree, docname, titles)
    link_to_results(app, doctree, docname, titles)


def link_to_definitions(
    app: Sphinx, doctree: nodes.document, docname: str, titles: dict[str, str]
) -> None:
    """In a column of models, a title leads to the anchor `model-NAME`.

    Elsewhere the same name may mean something else, such as a research group.
    """
    labels = app.env.domaindata["std"]["anonlabels"]
    anchors = {title: labels.get(f"model-{name}") for name, title in titles.items()}
    for entry in doctree.findall(nodes.entry):
        headings = entry.parent.parent.parent.next_node(nodes.row)
        if not OF_MODELS.search(headings[entry.parent.index(entry)].astext()):
            continue
        if (anchor := anchors.get(entry.astext())) and not any(entry.findall(nodes.reference)):
            text, (page, target) = entry.next_node(nodes.paragraph), anchor
            text[:] = [make_refnode(app.builder, docname, page, target, list(text.children))]


def link_to_results(
    app: Sphinx, doctree: nodes.document, docname: str, titles: dict[str, str]
) -> None:
    """Under a model's definition, link to each table or figure of `model_results` that has it."""
    for definition in list(doctree.findall(nodes.Element)):
        lines = []
        for name, title in titles.items():
            if f"model-{name}" in definition["ids"]:
                links = results_of(app, docname, name, title)
                lines += [f"{escape(title)}: {', '.join(links)}"] if links else []
        if not lines:
            continue
        row = html("".join(f'<p class="model-results">{line}</p>' for line in lines))
        if isinstance(definition, nodes.section):
            definition.insert(1, row)
        else:
            definition.parent.insert(definition.parent.index(definition) + 1, row)


def results_of(app: Sphinx, docname: str, name: str, title: str) -> list[str]:
    links = []
    as_a_cell = re.compile(rf'(?m)(^|,)"?({re.escape(name)}|{re.escape(title)})"?(,|$)')
    for label, words in app.config.model_results.items():
        page, anchor = app.env.domaindata["std"]["anonlabels"].get(label, (None, None))
        notebook = notebook_of(app, page) if page else None
        if notebook and as_a_cell.search(dict(numbers(notebook)).get(label, "")):
            address = app.builder.get_relative_uri(docname, page)
            links.append(f'<a href="{address}?{urlencode({"found": title})}#{anchor}">{words}</a>')
    return links


def setup(app: Sphinx) -> None:
    app.add_config_value("model_results", {}, "html")
    app.connect("doctree-resolved", link_models)
