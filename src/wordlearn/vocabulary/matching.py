"""The same word under different spellings: uh_oh and uh oh, soda and soda/pop, mommy and mommy*."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from wordlearn.errors import InputError
from wordlearn.vocabulary.checklists import MISSING, Array, Checklists, name_some

_SENSE = re.compile(r"(?<=\S)\s*[(\[].*[)\]]|_word$")  # as in "chicken (food)"


_SAME = {"feet": "foot"}  # one item, as Web-CDI and Wordbank name it


def _letters(word: str) -> str:
    text = unicodedata.normalize("NFKC", word).casefold()
    return "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")


def _parts(word: str) -> set[str]:
    """A word without its sense, each alternative in it, and those without a possessive."""
    bare = _SENSE.sub("", word)
    parts = [bare, *bare.split("/"), re.sub(r"['’]s\b", "", bare)]
    return set(map(_letters, parts))


def _unaccented(word: str) -> set[str]:
    forms = (unicodedata.normalize("NFD", part) for part in _parts(word) | {_letters(word)})
    return {re.sub("[\u0300-\u036f]", "", form) for form in forms}


# From strict to loose: the spellings of a word on each side. Only one side at a time loses its
# sense or its accents, so that "fish (food)" never meets "fish (animal)".
_Spellings = Callable[[str], set[str]]
_WHOLE: _Spellings = lambda word: {_letters(word)}  # noqa: E731
_STAGES: list[tuple[_Spellings, _Spellings]] = [
    (lambda word: {word}, lambda word: {word}),
    (_WHOLE, _WHOLE),
    (_WHOLE, _parts),
    (_parts, _WHOLE),
    (_WHOLE, _unaccented),
    (_unaccented, _WHOLE),
    (lambda word: {_SAME.get(_letters(word), "")}, _WHOLE),
]


def match(words: Sequence[str] | Array, known: Sequence[str] | Array) -> Array:
    """For each known word, its place in `words`, or −1 if none or several could be it."""
    places = np.full(len(known), -1)
    for spell, spell_known in _STAGES:
        spelled = defaultdict(set)
        for place in set(range(len(words))) - set(places):
            for spelling in spell(str(words[place])) - {""}:
                spelled[spelling].add(place)
        found = {
            at: _union(spelled.get(spelling, ()) for spelling in spell_known(str(known[at])))
            for at in np.flatnonzero(places < 0).tolist()
        }
        claims = np.bincount([place for each in found.values() for place in each] + [len(words)])
        for at, each in found.items():
            if len(each) == 1 and claims[place := each.pop()] == 1:
                places[at] = place
    return places


def _union(sets: Iterable[Iterable[int]]) -> set[int]:
    return set().union(*sets)


def align(data: Checklists, words: Array) -> Checklists:
    """The answers to `words`, in their order, with those that were not asked missing.

    If any of the data's words has no match, a last note counts and lists them.
    """
    places = match(data.words, words)
    if (places < 0).all():
        raise InputError(
            f"These children were asked none of the fitted words. Their words are "
            f"{name_some(data.words, 4)}; the fitted ones are {name_some(words, 4)}."
        )
    answers = data.answers.take(places, axis=1)
    answers[:, places < 0] = MISSING
    notes = data.notes
    if len(unmatched := np.delete(data.words, places[places >= 0])):
        notes += (
            f"{len(unmatched):,} of {len(data.words):,} words match no fitted word and were not "
            f"scored: {name_some(unmatched, 100)}.",
        )
    return replace(data, words=words, answers=answers, notes=notes, categories=None)
