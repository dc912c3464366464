"""Which rows are training and which are tests: our names for phases, or `--code`."""

import numpy as np
import pandas as pd

from wordlearn.readers.columns import column_option, some
from wordlearn.readers.headings import SCREENS, TESTS, TRAININGS
from wordlearn.readers.log import RESULTS, SHOWN, Log
from wordlearn.readers.options import PHASES, code_option
from wordlearn.readers.screens import filter_advice

TRAINING = {"", "na", "training", "train", "learning", "learn", "study", "exposure"}
TEST = {"test", "testing"}
PHASE = "|".join(PHASES)
MOST_PHASES = 12  # in advice


def read_phases(log: Log) -> np.ndarray:
    """Mark the tests, and return each row's phase, which is empty where nothing says."""
    options = log.options
    named = {v for v, meaning in options.codes.items() if meaning in PHASES} - {"@blank"}
    own_names = bool(named - TRAINING - TEST)

    def phase(text: str) -> str:
        if meant := options.meaning(text, PHASE):
            return meant
        if text.casefold() in TEST:
            return "test"
        # Beside a log's own names, an empty cell is no more a phase than any other.
        if text.casefold() in TRAINING and not (own_names and text.casefold() in ("", "na")):
            return options.meaning("training", PHASE) or "training"
        return ""

    phases = log.each("phase", phase)
    if log.paired:
        placed = np.where(log.test, "test", phase("training")).astype(object)
        own = log.filled("phase") & ((phases == "") | ((phases == "test") != log.test))
        if own.any():
            log.put("phase_", log.texts("phase"), like="phase")
        phases = np.where((phases == "passive") & ~log.test, phases, placed)
    elif own_names and not log.within("phase").any():
        holding = [
            c for c in log.unknown if any(options.meaning(t, PHASE) for t in log.labels([c]))
        ]
        option = column_option("phase", log.headings[holding[0]] if holding else "HEADING")
        raise log.error(None, f"--code names phases, but no column is `phase`. Add {option}.")
    log.test[:] = phases == "test"
    for column in log.numbered(*RESULTS, "scored") if (phases == "passive").any() else ():
        log.put(column, np.where(phases == "passive", "", log.texts(column)))
    return phases


def settle_phases(log: Log, phases: np.ndarray) -> Log:
    """Leave out the rows of no phase that show nothing, and ask about any others."""
    unnamed = phases == ""
    if not (unnamed & log.shown).any() and not unnamed.all():
        if unnamed.any() and any(meaning in PHASES for meaning in log.options.codes.values()):
            return log.only(~unnamed)
        if not unnamed.any():
            return log
    texts = log.texts("phase")
    row = int(np.argmax(unnamed & log.shown if (unnamed & log.shown).any() else unnamed))
    cause = f"{log.headings['phase']} is {texts[row]!r}, but a row is 'training' or 'test'."
    doubtful = unnamed | np.isin(texts, ["", "NA"]) & ~log.shown
    if len(own := pd.unique(texts[doubtful & log.shown])) > MOST_PHASES:
        raise log.error(
            row,
            f'{cause} Say what its values mean, as in --code "block*=training" '
            '--code "quiz*=test". The value empty stands for an empty cell.',
        )
    guesses = {text: _guess(log, texts == text) for text in own}
    if any(guesses.values()) and "training" not in guesses.values() and (log.test | unnamed).all():
        guesses[next(text for text in guesses if guesses[text])] = "training"
    others = doubtful & ~np.isin(texts, [text for text in guesses if guesses[text]])
    ifs = [f"{t!r} ({(texts == t).sum():,} rows) is {g}" for t, g in guesses.items() if g]
    advice = [code_option(text, guess) for text, guess in guesses.items() if guess]
    if others.any():
        ifs.append(f"{some(map(repr, texts[others]))} should be left out")
        advice.append(filter_advice(log, others, ~others, ["phase"]))
    raise log.error(
        row,
        f"{cause} If {' and '.join(ifs)}, add {' '.join(advice)}. Any phase can be coded as "
        "training or test, or left out with --where.",
    )


def _guess(log: Log, rows: np.ndarray) -> str | None:
    """The likeliest meaning of a phase, to be offered first. None is that it has no trials."""
    text, shown = log.texts("phase")[rows][0], log.groups(*log.numbered(*SHOWN))
    answers = log.groups(*log.numbered(*RESULTS))
    answered = log.filled(*log.numbered("response", "position") or log.numbered("correct"))
    again = (shown == np.roll(shown, 1)) & (~answered | (answers == np.roll(answers, 1)))
    if SCREENS.search(text) or (again[rows].all() and not TRAININGS.search(text)):
        return None
    if TESTS.search(text):
        return "test"
    # Tests have one word each, and come once those words have been heard in some other phase.
    words = log.numbered("word")
    before = (np.arange(len(rows)) < rows.argmax()) & ~log.test
    heard = not log.labels(words, rows).isdisjoint(log.labels(words, before))
    single = ((log.grid("word")[rows] != "").sum(axis=1) <= 1).all()
    asked = answered[rows].any() or not answered.any()
    return "test" if heard and single and asked and not TRAININGS.search(text) else "training"
