"""The penalty factors that `auto` learns follow how much each term matters."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regpath
from regpath.fitting.auto import relevance
from regpath.fitting.auto.even_basis import EvenBasis, Term
from regpath.fitting.auto.relevance import Pilot, WorkingResponse, learnt_factors

pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")


def orthogonal_factors(variances, found_of):
    """Terms of 200 orthogonal features, whose true z-scores have these variances."""
    random, size, rows = np.random.default_rng(0), 200, 1000
    unit = np.linalg.qr(np.c_[np.ones(rows), random.normal(size=(rows, 700))])[0].T[1:] * rows**0.5
    x = unit[: size * len(variances)]
    z = random.normal(size=len(x)) * np.repeat(np.add(variances, 1), size) ** 0.5
    terms = [Term("levels", (k // size,)) for k in range(len(x))]
    even = EvenBasis(range(len(x)), terms, np.full(len(x), 1 / size), x.astype(np.float32))
    response = WorkingResponse(np.full(rows, 1 / rows), (z @ x / rows)[None], 0)
    found = np.array(found_of(unit), np.float32)
    names = range(-1, -1 - len(found), -1)
    factors = learnt_factors(even, names, found, Pilot(response, np.ones(len(variances))))
    return factors, (z**2).reshape(-1, size).mean(axis=1) - 1


def test_an_orthogonal_term_gets_the_variance_of_the_closed_form():
    factors, variances = orthogonal_factors([2, 8, 20], lambda unit: unit[-1:])
    learnt = [(relevance._EVEN_SCALE / factors[k]) ** 2 for k in (0, 200, 400)]
    assert learnt == pytest.approx(variances, rel=0.05)


def test_a_found_feature_pays_for_what_the_even_ones_leave_of_it():
    factors, (variance,) = orthogonal_factors(
        [8], lambda unit: [unit[-1], unit[0], (unit[0] + unit[-1]) / 2**0.5]
    )
    left = [(factors[k] / relevance.UNRELATED_FACTOR) ** 2 for k in (-1, -2, -3)]
    assert left == pytest.approx([1, 1 / (1 + variance), (1 + 1 / (1 + variance)) / 2], rel=0.02)


def saved_factors(run):
    run.model.save("model.json")
    steps = json.loads(Path("model.json").read_text())["preparation"]
    return pd.Series(steps["learnt_factors"], [term["name"] for term in steps["terms"]])


@pytest.mark.parametrize("n_towns", [6, 600])
def test_each_factor_reaches_its_own_feature(n_towns):
    random, rows = np.random.default_rng(0), 2000
    table = pd.DataFrame(random.normal(size=(rows, 5)), columns=[*"abcde"])
    is_gap, is_capital = random.random((2, rows)) < 0.2
    table["town"] = np.where(
        is_capital, "t3", [f"t{k}" for k in random.integers(n_towns, size=rows)]
    )
    y = np.sin(2 * table.a) + 2 * is_gap + table.b * table.c + 2 * (table.town == "t3")
    table = table.assign(a=table.a.mask(is_gap), y=y + 0.3 * random.normal(size=rows))
    run = regpath.cv(table, target="y", auto=True, interact="b:c", folds=3)
    factors = saved_factors(run)
    assert factors[["a_missing", "town_t3"]].max() < 0.7
    assert factors[["d", "e"]].min() > 1
    assert regpath.load_model("model.json").predict(table).equals(run.predict(table))


def test_idle_columns_do_not_flatten_a_curve():
    """With one factor for all, the alpha that keeps them out would."""

    def error(seed):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.uniform(-2, 2, (2300, 15))).add_prefix("x")
        truth = 2 * np.sin(3 * table.x0)
        train = table.assign(y=truth + random.normal(size=len(table)))[:300]
        run = regpath.cv(train, auto=True, folds=3, jobs=1)
        return np.mean((run.predict(table[300:]).prediction - truth[300:].to_numpy()) ** 2)

    # Least squares on 30 features, of a curve that they could draw exactly, would err by 30 / 300.
    assert np.mean([error(seed) for seed in range(4)]) < 30 / 300
