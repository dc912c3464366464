"""Whole experiments: labelled, filtered, and joined into one."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from wordlearn.errors import InputError
from wordlearn.experiment import Condition, Experiment, Person
from wordlearn.readers.columns import FILE, column_option, some
from wordlearn.readers.where import Where


def labelled(data: Experiment, labels: dict[str, str], overrule: bool = False) -> Experiment:
    """With these attributes on each person, and on each condition that has no people."""

    def label(holder: Person | Condition) -> tuple[tuple[str, str], ...]:
        own = dict(holder.attributes)
        return tuple(sorted((own | labels if overrule else labels | own).items()))

    conditions = (
        replace(c, people=tuple(replace(p, attributes=label(p)) for p in c.people))
        if c.people
        else replace(c, attributes=label(c))
        for c in data
    )
    return replace(data, conditions=tuple(conditions))


def filtered(data: Experiment, where: Where, among_others: bool) -> Experiment:
    """The people and conditions that `where` keeps, by their labels and attributes."""
    if not where.columns:
        return data
    rows = [
        [
            dict(c.attributes + p.attributes, condition=c.name, participant=p.name)
            for p in c.people or [Person("", ())]
        ]
        for c in data
    ]
    known = {column for own in rows for row in own for column in row}
    for column in sorted(where.columns - known):
        if not among_others:
            choices = some(sorted(known), 30)
            raise InputError(f"--where: {data.name} can be filtered by {choices}, not {column}.")
        warnings.warn(f"{data.name} has no column {column!r}, so all of it is read.", stacklevel=3)
    conditions = []
    for c, own in zip(data, rows, strict=True):
        met = [
            where.keeps(name, (row.get(name, "") for row in own)) for name in where.columns & known
        ]
        kept = [all(column[place] for column in met) for place in range(len(own))]
        if all(kept):
            conditions.append(c)
        elif any(kept):
            people = [person for person, stays in zip(c.people, kept, strict=True) if stays]
            conditions.append(replace(c, trials=people[0].trials).with_people(people))
    return Experiment(data.name, tuple(conditions), unused=data.unused)


def joined(parts: Mapping[str, Experiment], public: Collection[str]) -> Experiment:
    """Samples side by side. Where conditions share a name, each takes its sample's before it.

    A label in two samples is one person, unless one of those is `public`.
    """
    if not parts:
        raise InputError("No row of the data meets every --where.")
    if len(parts) == 1:
        return next(iter(parts.values()))
    names = Counter(c.name for data in parts.values() for c in data)
    people = Counter(name for data in parts.values() for name in data.participants)
    others = {name for sample in public if sample in parts for name in parts[sample].participants}
    runs: dict[tuple[str, str], str] = {}
    conditions, listing = [], list[int]()
    for sample, data in parts.items():
        apart = {name for name in others.intersection(data.participants) if people[name] > 1}
        for c in data:
            for name in (person.name for person in c.people if person.name not in apart):
                if (first := runs.setdefault((c.name, name), sample)) != sample:
                    raise InputError(
                        f"The participant {name!r} has the condition {c.name!r} in both {first} "
                        f"and {sample}. If they are two people, add "
                        f"{column_option('participant', FILE)}."
                    )
            own = tuple(
                _renamed(p, f"{sample}/{p.name}") if p.name in apart else p for p in c.people
            )
            conditions.append(
                replace(c, name=f"{sample}/{c.name}" if names[c.name] > 1 else c.name, people=own)
            )
        first_item = len(listing)
        listing += [first_item + i for i in data.listing or range(sum(len(c.tests) for c in data))]
    return Experiment(
        " + ".join(data.name for data in parts.values()),
        tuple(conditions),
        None if listing == sorted(listing) else tuple(listing),
        tuple(sorted({heading for data in parts.values() for heading in data.unused})),
    )


def _renamed(person: Person, name: str) -> Person:
    responses = tuple(replace(response, participant=name) for response in person.responses)
    return replace(person, name=name, responses=responses)
