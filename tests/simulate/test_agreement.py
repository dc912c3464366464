"""One model means one thing: to predictions, simulations and likelihoods, compiled or not."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx

import wordlearn as wl
from wordlearn.models import chance
from wordlearn.simulate import Follower, Simulator
from wordlearn.simulate.participants import simulated

LAPSE = {"lapse": 0.1}
PEOPLE = 1500
ZOO = {}


def member(**steps):
    return lambda learn: ZOO.setdefault(learn.__name__, wl.model(**steps)(learn))


def table(size, p):
    return np.ones((size.words, size.objects))


def count(M, trial):
    for w in trial.words:
        for o in trial.objects:
            M[w, o] += 1
        for o in trial.cues:
            M[w, o] += 2


def by_first(memory, test, p, weights):
    for j, o in enumerate(test.objects):
        weights[j] = memory[0][test.word, o] ** 2


def noisy_best(memory, test, p, weights):
    for j, o in enumerate(test.objects):
        weights[j] = memory[0][test.word, o] + memory[1].rng.normal(0.0, 1.0)
    weights[:] = weights == weights.max()


@member(start=lambda size, p: (table(size, p), size), choose=noisy_best)
def draws_in_choose(memory, trial, p):
    count(memory[0], trial)


def forget_a_word(memory, time, p):
    memory[0][memory[1].integers(len(memory[0]))] = 1


@member(start=lambda size, p: (table(size, p), size.rng), settle=forget_a_word, choose=by_first)
def draws_in_settle(memory, trial, p):
    count(memory[0], trial)


@member(start=lambda size, p: (table(size, p), size.rng.copy()), choose=by_first)
def draws_from_a_copied_stream(memory, trial, p):
    for w in trial.words:
        memory[0][w, memory[1].choice(trial.objects)] += 5


def sharpen(M, time, p):
    M **= 1.5


@member(start=table, settle=sharpen)
def consolidates(M, trial, p):
    count(M, trial)


def rehearse(M, test, p, weights):
    for j, o in enumerate(test.objects):
        weights[j] = M[test.word, o]
    M[test.word, test.objects[0]] += 4


@member(start=table, choose=rehearse)
def learns_from_questions(M, trial, p):
    count(M, trial)


@member(start=table, settle=sharpen)
def picks_and_consolidates(M, trial, p):
    for i, w in enumerate(trial.words):
        trial.picks[i] = trial.objects[chance.pick(trial, i, M[w][trial.objects])]
        M[w, trial.picks[i]] += 1


@member(start=table)
def learns_from_its_answers(M, trial, p):
    for i, w in enumerate(trial.words):
        M[w, trial.objects[chance.answer(trial, i, M[w][trial.objects])]] += 3


def by_episodes(episodes, test, p, weights):
    for trial in episodes:
        for w, pick in zip(trial.words, trial.picks, strict=True):
            shown = np.isin(test.objects, trial.objects)
            weights += (w == test.word) * (shown + 3 * (test.objects == pick))


@member(start=lambda size, p: [], choose=by_episodes)
def keeps_its_trials(episodes, trial, p):
    episodes.append(trial)
    for i in range(len(trial.words)):
        trial.picks[i] = episodes[0].rng.choice(trial.objects)


def two_views(size, p):
    M = table(size, p)
    return M, M.T


@member(start=two_views, choose=by_first)
def keeps_two_views(memory, trial, p):
    for i, w in enumerate(trial.words):
        trial.picks[i] = trial.rng.choice(trial.objects)
        memory[1][trial.picks[i], w] += 3


UNCOMPILED = ["keeps_its_trials", "keeps_two_views"]


@cache
def in_plain_python(model):
    own = model.start

    def start(size, p):
        object()  # which Numba refuses
        return own(size, p)

    return replace(model, start=start)


def design(seed):
    """Random trials, with answers on two of them, a test among them and a test after them."""
    rng = np.random.default_rng(seed)

    def some(labels, n):
        return tuple(map(str, rng.permutation(list(labels))[:n]))

    training = [wl.Trial(some("ab", n), some("xyz", 2)) for n in (2, 1, 2, 1, 2)]
    training[0] = replace(training[0], cues=training[0].objects[:1])
    tests = tuple(wl.Test("a", "x", some("xyz", 3), after=after) for after in (3, None))
    slots = tuple(wl.Answer(t, w, None) for t in (1, 2) for w in training[t].words)
    asked = tuple(wl.Response("p", k, None) for k in range(2))
    person = wl.Person("p", tuple(training), slots, asked)
    return wl.Condition("c", person.trials, tests, (person,))


def every_person(condition):
    """One for each way of answering in training and on the last test."""
    (person,), last = condition.people, condition.tests[1]
    options = [person.trials[slot.trial].objects for slot in person.answers]
    for *own, final in product(*options, last.alternatives):
        name = "".join([*own, final])
        answers = tuple(replace(a, choice=o) for a, o in zip(person.answers, own, strict=True))
        responses = wl.Response(name, 0, None), wl.Response(name, 1, final == last.target, final)
        yield wl.Person(name, person.trials, answers, responses)


def experiment(condition, people=None):
    return wl.Experiment("e", (replace(condition, people=tuple(people or condition.people)),))


@pytest.fixture(autouse=True)
def quiet():
    warnings.filterwarnings("ignore", ".* runs as plain Python")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ZOO)
def test_predictions_simulations_and_likelihoods_agree(name, seed):
    model, condition = ZOO[name], design(seed)
    simulator = Simulator(model, experiment(condition), whole=True)
    assert simulator.compiled == (name not in UNCOMPILED)
    predicted = simulator.once(LAPSE, PEOPLE, seed)[3:]
    everyone = experiment(condition, every_person(condition))
    particles = 4000 if simulator.compiled else 150
    nats = Follower(model, everyone)(LAPSE, particles, seed)[0]
    likelihood = dict(zip(everyone.participants, np.exp(nats), strict=True))
    people = simulated(model, experiment(condition), PEOPLE, LAPSE, seed)["c"].people
    seen = Counter("".join(a.choice for a in (*p.answers, p.responses[1])) for p in people)
    assert sum(likelihood.values()) == approx(1, abs=0.08)
    for sequence, expected in likelihood.items():
        error = np.sqrt(expected / PEOPLE) + 0.7 * expected / np.sqrt(particles) * 4
        assert seen[sequence] / PEOPLE == approx(expected, abs=3 * error + 0.002), sequence
    for label, expected in zip(condition.tests[1].alternatives, predicted, strict=True):
        for shares, total in ((likelihood, 1), (seen, PEOPLE)):
            found = sum(share for key, share in shares.items() if key[-1] == label) / total
            assert found == approx(expected, abs=0.05)


@pytest.mark.parametrize("name", [name for name in ZOO if name not in UNCOMPILED])
def test_compiled_and_plain_python_give_the_same_numbers(name):
    condition = design(2)
    everyone = experiment(condition, every_person(condition))
    compiled, plain = ZOO[name], in_plain_python(ZOO[name])
    assert not Simulator(plain, everyone).compiled
    for engine in (Simulator, Follower):
        expected = engine(compiled, everyone)(LAPSE, 12)
        assert engine(plain, everyone)(LAPSE, 12) == approx(expected)
    people = [simulated(m, experiment(condition), 30, LAPSE)["c"].people for m in (compiled, plain)]
    assert people[0] == people[1]


def test_noise_in_choose_alone_is_averaged():
    trial = wl.Trial(("a",), ("x", "y"))
    condition = wl.Condition("c", (trial,), (wl.Test("a", "x", trial.objects),))
    assert Simulator(ZOO["draws_in_choose"], [condition])({})[0] == approx([0.5], abs=0.03)


def test_settle_runs_only_before_a_question():
    training = tuple(wl.Trial(("a",), ("x", other)) for other in "yzw")
    data = experiment(wl.Condition("c", training, (wl.Test("a", "x", ("x", "y")),)))
    found = simulated(ZOO["consolidates"], data, 3000, {})["c"].tests[0].accuracy
    assert found == approx(4**1.5 / (4**1.5 + 2**1.5), abs=0.025)
