"""One invented study, as four programs would export it, and a reader who follows advice."""

import csv
import json
import random
import re
import shlex
import warnings
from typing import NamedTuple

import pandas as pd

import wordlearn as wl
from wordlearn.readers import as_log

PAIRS = {"fep": "kite", "dax": "drum", "wug": "sock", "tiv": "bell", "lod": "fork", "zup": "vase"}


class Step(NamedTuple):
    words: list[str]
    objects: list[str]
    pick: int | None = None  # on a test, from 0
    test: bool = False

    @property
    def target(self):
        return PAIRS[self.words[0]]

    @property
    def response(self):
        return None if self.pick is None else self.objects[self.pick]


def study(seed=0, people=4, trials=12, own_orders=True):
    """Each person watches trials of two pairs, and is then tested on each word among three."""
    draw, everyone = random.Random(seed), {}
    for person in range(people):
        order, steps = draw if own_orders else random.Random(seed), []
        for trial in range(trials):
            first = list(PAIRS)[trial % 6]
            words = order.sample([first, order.choice([w for w in PAIRS if w != first])], 2)
            steps.append(Step(words, order.sample([PAIRS[word] for word in words], 2)))
        order.shuffle(steps)
        for word in order.sample(list(PAIRS), 6):
            foils = order.sample([label for label in PAIRS.values() if label != PAIRS[word]], 2)
            objects = order.sample([PAIRS[word], *foils], 3)
            pick = draw.choice([objects.index(PAIRS[word]), 0, 1, 2])
            steps.append(Step([word], objects, pick, test=True))
        everyone[str(7001 + person)] = steps
    return everyone


def numbered(stem, labels):
    return {f"{stem}{number}": label for number, label in enumerate(labels, start=1)}


def tidy(people):
    """The study under our own headings."""
    return pd.DataFrame(
        {"participant": person, "phase": "test" if step.test else "training"}
        | numbered("word", step.words)
        | numbered("object", step.objects)
        | ({"target": step.target, "response": step.response} if step.test else {})
        for person, steps in people.items()
        for step in steps
    )


def same_study(data, people):
    """Whether these data hold the study's trials and answers, whatever people are called."""
    found, expected = as_log(data), as_log(wl.load(tidy(people)))
    for table in found, expected:
        table["participant"] = pd.factorize(table["participant"])[0]
    return found.equals(expected)


def write(path, rows, encoding="utf8", below=(), **dialect):
    headings = list(dict.fromkeys(key for row in rows for key in row))
    with open(path, "w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, **dialect)
        writer.writerows([headings, *([row.get(h, "") for h in headings] for row in rows), *below])


def jspsych(folder, people):
    """A file for each person and a row for each screen, with arrays as JSON and buttons from 0."""
    draw = random.Random(0)
    for person, steps in people.items():
        rows = [{"trial_type": "instructions", "view_history": '[{"page_index":0}]', "rt": 5210}]
        for step in steps:
            screen = {"trial_type": "html-keyboard-response", "rt": "null", "response": "null"}
            rows.append(screen | {"stimulus": "+"})
            shown = {"words": json.dumps(step.words), "objects": json.dumps(step.objects)}
            if not step.test:
                pictures = "".join(f'<img src="img/{label}.png">' for label in step.objects)
                rows.append(screen | shown | {"stimulus": pictures, "task": "learn"})
                continue
            shown |= {"target": step.target, "stimulus": f"<p>Find the {step.words[0]}</p>"}
            answer = {"response": step.pick, "rt": draw.randrange(400, 3000), "task": "quiz"}
            answer["correct"] = json.dumps(step.response == step.target)
            rows.append(shown | answer | {"trial_type": "html-button-response"})
            rows.append(screen | shown | {"stimulus": "Thanks", "task": "feedback"})
        rows.append({"trial_type": "survey-text", "response": '{"Q0":"It was fun"}', "rt": 9000})
        for index, row in enumerate(rows):
            row |= {"trial_index": index, "time_elapsed": 1500 * index + draw.randrange(900)}
            row["plugin_version"] = "2.1.0"
        write(folder / f"{person}.csv", rows, quoting=csv.QUOTE_ALL)


def gorilla(path, people):
    """One file with a row for each event, which carries the row of the task's spreadsheet."""
    draw, rows = random.Random(0), []
    for place, (person, steps) in enumerate(people.items()):
        own = [{"Trial Number": "BEGIN TASK"}]
        own.append({"Trial Number": 1, "Zone Type": "continue_button", "display": "instructions"})
        for number, step in enumerate(steps):
            trial = {"Trial Number": number % 12 + 1, "Spreadsheet Row": draw.randrange(2, 40)}
            trial["display"] = "choice" if step.test else "watch"
            trial |= numbered("sound", step.words) | numbered("image", step.objects)
            trial["ANSWER"] = step.target if step.test else ""
            last = {"Screen Number": 2, "Zone Type": "timelimit_screen"}
            if step.test:
                last |= {"Zone Type": "response_button_image", "Response": step.response}
                last["Correct"] = int(step.response == step.target)
            audio = {"Zone Type": "content_web_audio", "Response": "AUDIO PLAY REQUESTED"}
            own += [trial | {"Screen Number": 1, "Zone Type": "fixation"}]
            own += [trial | {"Screen Number": 2} | audio, trial | last]
        own.append({"Trial Number": "END TASK"})
        for index, row in enumerate(own, start=1):
            about = {"Event Index": index, "UTC Timestamp": 1700000000000 + 977 * len(rows)}
            about |= {"Experiment ID": 51234, "Participant Public ID": "BLINDED"}
            about |= {"Participant Private ID": person, "Participant Status": "complete"}
            about |= {"Participant OS": ["Windows 10", "Mac OS"][place % 2], "Correct": 0}
            rows.append(about | {"Reaction Time": round(draw.uniform(1, 3000), 1)} | row)
    write(path, rows, below=[["END OF FILE"]])


def psychopy(folder, people):
    """A file for each person, with columns for each loop, keys for answers, and other files."""
    keys = ["left", "down", "right"]
    for person, steps in people.items():
        rows = [{"welcome.started": 0.01, "start_key.keys": "space", "start_key.rt": 3.21}]
        for number, step in enumerate(steps):
            loop = "test_loop" if step.test else "study_loop"
            row = {f"{loop}.thisRepN": 0, f"{loop}.thisN": number % 12}
            row |= {f"{loop}.thisIndex": 5 * number % (6 if step.test else 12)}
            row["trial.started"] = round(4 + 2.5 * number + int(person) / 1e4, 4)
            if step.test:
                row |= {"probe": step.words[0], "corrAns": keys[step.objects.index(step.target)]}
                row |= dict(zip(["left_pic", "mid_pic", "right_pic"], step.objects, strict=True))
                row["key_resp.keys"] = keys[step.pick]
                row["key_resp.corr"] = int(step.response == step.target)
            else:
                row |= numbered("word", step.words)
                row |= dict(zip(["left_pic", "right_pic"], step.objects, strict=True))
            rows.append(row)
        about = {"participant": person, "session": "001", "date": "2026-05-04_10h11.12.131"}
        about |= {"expName": "words", "frameRate": 59.94, "": ""}
        write(folder / f"{person}_words.csv", [row | about for row in rows], "utf-8-sig")
        (folder / f"{person}_words.log").write_text("0.01 EXP Created window")
    stopped = {"welcome.started": 0.01, "participant": "9", "expName": "words"}
    write(folder / "9_words.csv", [stopped], "utf-8-sig")


def qualtrics(path, design, people):
    """A row for each person below three of headings, and the design that all of them saw."""
    rows, questions = [], [f"Q{number}" for number in range(1, 7)]
    for person, steps in people.items():
        answers = [step.response for step in steps if step.test]
        row = {"StartDate": "2026-05-04 10:11:12", "IPAddress": "192.0.2.1", "Finished": "True"}
        rows.append(
            row | {"ResponseId": f"R_{person}"} | dict(zip(questions, answers, strict=True))
        )
    rows.append(row | {"ResponseId": "R_left", "Finished": "False"})
    texts = {heading: f"Text of {heading}" for heading in rows[0]}
    write(path, [texts, {h: json.dumps({"ImportId": h}).replace(" ", "") for h in texts}, *rows])
    table = tidy({"": steps}).drop(columns="participant")
    table.loc[table["phase"] == "test", "response"] = [f"{{{question}}}" for question in questions]
    table.to_csv(design, index=False)


OPTION = r"""--(?:column|where|code|ignore|keep) (?:"[^"]*"|'[^']*'|[^\s"';])+"""


def first_advice(error):
    """The first options that each line of a refusal offers."""
    arguments = []
    for line in str(error).splitlines():
        found = re.search(rf"(?:[Aa]dd|with|as in) ({OPTION}(?: {OPTION})*)", line)
        assert found and not re.search("HEADING|COLUMN|objectN", found[1]), line
        arguments += shlex.split(found[1].removesuffix("."))
    return arguments


def load(source, arguments):
    """`wl.load`, with options as they are typed."""
    names = {"--column": "columns", "--code": "codes", "--where": "where"}
    options = {}
    for flag, value in zip(arguments[::2], arguments[1::2], strict=True):
        options.setdefault(names.get(flag, flag[2:]), []).append(value)
    if "design" in options:
        (options["design"],) = options["design"]
    with warnings.catch_warnings(action="ignore"):
        return wl.load(source, **options)


def follow(source, typed=""):
    """The data, and the options that it took, for one who always takes the first advice."""
    arguments = shlex.split(typed)
    for _ in range(8):
        try:
            return load(source, arguments), arguments
        except wl.InputError as error:
            print(error)
            arguments += first_advice(error)
    raise AssertionError(f"The advice led nowhere: {shlex.join(arguments)}")
