"""Sphinx extension: author-year citations and an APA-like reference list."""

from dataclasses import dataclass, field
from pathlib import Path

import pybtex.plugin
import sphinxcontrib.bibtex.plugin
from pybtex.database import Entry, Person
from pybtex.richtext import HRef, Tag, Text
from pybtex.style import FormattedEntry
from pybtex.style.formatting import BaseStyle
from pybtex.style.sorting import BaseSortingStyle
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle


def round_brackets() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ")


@dataclass
class Citation(AuthorYearReferenceStyle):
    bracket_parenthetical: BracketStyle = field(default_factory=round_brackets)
    bracket_textual: BracketStyle = field(default_factory=round_brackets)
    bracket_year: BracketStyle = field(default_factory=round_brackets)


class ByAuthorAndYear(BaseSortingStyle):
    def sorting_key(self, entry: Entry) -> tuple[list[str], str, str]:
        authors = [name(person).casefold() for person in entry.persons["author"]]
        return authors, entry.fields["year"], entry.fields["title"]


class Reference(BaseStyle):
    default_sorting_style = ByAuthorAndYear

    def format_entry(self, label: str, entry: Entry, bib_data: object = None) -> FormattedEntry:
        has = {
            key.lower(): value if key.lower() in ("doi", "url") else str(Text.from_latex(value))
            for key, value in entry.fields.items()
        }
        title = has["title"] + ("" if has["title"][-1] in ".?!" else ".")
        parts = [f"{names(entry.persons['author'])} ({has['year']}). "]
        parts.append(Tag("em", title) if entry.type == "book" else title)
        if "journal" in has:
            parts += [" ", Tag("em", ", ".join(has[k] for k in ("journal", "volume") if k in has))]
            parts += [shown(has, "number", "({})"), shown(has, "pages", ", {}"), "."]
        if "booktitle" in has:
            editors = (
                f"{names(entry.persons['editor'])} (Eds.), " if "editor" in entry.persons else ""
            )
            parts += [f" In {editors}", Tag("em", has["booktitle"])]
            parts += [shown(has, "pages", " (pp. {})"), "."]
        parts += [shown(has, key, " {}.") for key in ("publisher", "howpublished", "note")]
        if link := shown(has, "doi", "https://doi.org/{}") or has.get("url"):
            parts += [" ", HRef(link, link)]
        return FormattedEntry(entry.key, Text(*parts), label)


def shown(fields: dict[str, str], key: str, template: str) -> str:
    return template.format(fields[key].removesuffix(".")) if key in fields else ""


def name(person: Person) -> str:
    surname = Text(" ").join(person.rich_prelast_names + person.rich_last_names)
    given = person.rich_first_names + person.rich_middle_names
    initials = " ".join(str(part.abbreviate()) for part in given)
    return f"{surname}, {initials}" if initials else str(surname)


def names(people: list[Person]) -> str:
    *first, last = map(name, people)
    return ", ".join([*first, "et al." if last == "others" else f"& {last}"]) if first else last


def find_bibliographies(app: Sphinx, config: Config) -> None:
    files = sorted(Path(app.srcdir).glob("book/*.bib"))
    config.bibtex_bibfiles = [f"book/{file.name}" for file in files]


def setup(app: Sphinx) -> None:
    app.connect("config-inited", find_bibliographies)
    pybtex.plugin.register_plugin("pybtex.style.formatting", "paper", Reference)
    sphinxcontrib.bibtex.plugin.register_plugin(
        "sphinxcontrib.bibtex.style.referencing", "paper", Citation
    )
