"""The manual's recipe for a new loss, followed as it is written."""

import re
from pathlib import Path

import pytest

import wordlearn as wl
from wordlearn.fitting import losses

MANUAL = Path(__file__).parents[2] / "docs/architecture.md"


def test_the_recipe_gives_a_loss_that_fits_formulas_with_intervals(monkeypatch):
    section = MANUAL.read_text("utf8").partition("## Adding a loss")[2]
    names = dict(vars(losses))
    exec(re.findall(r"```python\n(.*?)```", section, re.S)[0], names)
    monkeypatch.setitem(losses.LOSSES, "quartic", names["Quartic"]())
    shown = (wl.Trial(("x",), ("x",)),)
    tests = (wl.Test("x", "x", ("x", "y")),)
    given = [wl.Response(f"p{i}", 0, i < 72) for i in range(81)]
    data = wl.Experiment("one item", (wl.Condition("c", shown, tests).with_responses(given),))
    model = wl.get_model("baseline").with_parameters(lapse=(0, 1))
    # 72(1 - q)⁴ + 9q⁴ is least at q = 2/3, which is 1 - lapse/2.
    (row,) = wl.fit(model, data, "quartic").estimates.itertuples()
    assert row.estimate == pytest.approx(2 / 3, abs=0.005)
    assert 0.45 < row.low < 0.62 and 0.7 < row.high < 0.85
