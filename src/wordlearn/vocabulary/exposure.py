"""Input in real units: words per hour, corpus frequency, and SEEDLingS' recordings."""

import re

import numpy as np
import pandas as pd

from wordlearn.downloads import fetch
from wordlearn.vocabulary.checklists import Checklists
from wordlearn.vocabulary.result import VocabularyFit

HOURS_PER_MONTH = 12 * 30.44  # awake
WORDS_PER_HOUR = 1200  # the round figure of Kachergis, Marchman and Frank (2022)

_STANDARD_MODEL = "langcog/standard-model/data"
_SEEDLINGS = "langcog/standard-model-2/data/seedlings"
_SWADESH = "langcog/swadesh-cdi/data"


def hourly_rates() -> pd.DataFrame:
    """Published counts of the words that children hear in an hour, one row per child."""
    rates = pd.read_csv(fetch(f"{_STANDARD_MODEL}/hourly_tokens_Sperry_HartRisley.csv"))
    kinds = {
        "mother_child_tokens_hr": "Main caregiver to child",
        "adult_child_tokens_hr": "Any adult to child",
        "all_tokens_hr": "All speech near the child",
    }
    return rates[list(kinds)].rename(columns=kinds)


def corpus_counts() -> pd.Series:
    """How often each English word is said to children in CHILDES."""
    path = fetch(f"{_STANDARD_MODEL}/childes_english_word_freq_cleaned_noHapaxes.csv")
    corpus = pd.read_csv(path, keep_default_na=False)  # "nan" is a word
    return corpus.groupby("word")["word_count"].sum()


def word_frequencies(fit: VocabularyFit) -> pd.DataFrame:
    """English words found in CHILDES, with their class and their count there.

    `per_month` is how often a child hears each, and `heard` the total by its age of acquisition.
    """
    counts = corpus_counts()
    items = pd.read_csv(fetch(f"{_SWADESH}/new_items/English (American).csv")).dropna(subset="WS")
    classes = pd.read_csv(fetch(f"{_SWADESH}/categories.csv"), header=None).groupby(0)[1].first()

    words = fit.words()
    spelling = words["word"].map(lambda word: re.sub(r"\(.*\)|\*|/.*", "", word).strip())
    category = words["word"].map(items.set_index("definition")["category"])
    words = words.assign(word_class=category.map(classes), count=spelling.map(counts))
    per_month = WORDS_PER_HOUR * HOURS_PER_MONTH * words["count"] / counts.sum()
    words = words.assign(per_month=per_month, heard=per_month * words["age_of_acquisition"])
    return words.dropna(subset="count")


def recordings() -> pd.DataFrame:
    """Adult words per hour in SEEDLingS' day-long recordings, by child (rows) and month."""
    days = pd.read_csv(fetch(f"{_SEEDLINGS}/lena_data.csv"))
    # The later recordings are from four years on. The outliers are those that the owners drop.
    days = days[(days["month"] <= 17) & ~days["awc_outlier"]]
    return days.pivot(index="subj", columns="month", values="awc_perhr")


def seedlings() -> Checklists:
    """SEEDLingS' monthly checklists. `log_input` is the log of a child's mean words per hour."""
    answers = pd.read_csv(fetch(f"{_SEEDLINGS}/cdi_items_long.csv"))
    wide = answers.pivot(index=["subject_id", "age"], columns="item", values="produces")
    ids, ages = (wide.index.get_level_values(level).to_numpy() for level in (0, 1))
    heard = recordings().mean(axis=1).reindex(ids).to_numpy()
    return Checklists(
        ids,
        ages.astype(float),
        wide.columns.to_numpy(),
        wide.to_numpy(np.int8),
        attributes=pd.DataFrame({"log_input": np.log(heard)}),
    )
