"""The penalty factors that `auto` learns follow how much each term matters."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regpath
from regpath.fitting.auto import relevance
from regpath.fitting.auto.even_basis import Block, EvenBasis
from regpath.fitting.auto.relevance import Pilot, WorkingResponse, learnt_factors
from tests import scorer
from tests.tables import orders

pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")


def orthogonal_factors(variances, found_of, missed=0):
    """Terms of 200 orthogonal features, whose true z-scores have these variances."""
    random, size, rows = np.random.default_rng(0), 200, 1000
    unit = np.linalg.qr(np.c_[np.ones(rows), random.normal(size=(rows, 700))])[0].T[1:] * rows**0.5
    x = unit[: size * len(variances)]
    z = random.normal(size=len(x)) * np.repeat(np.add(variances, 1), size) ** 0.5
    blocks = [Block("basis", (k // size,)) for k in range(len(x))]
    even = EvenBasis(range(len(x)), blocks, np.full(len(x), 1 / size), x.astype(np.float32))
    response = WorkingResponse(
        np.full(rows, 1 / rows), (z @ x / rows)[None], missed and missed + z @ z
    )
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
    left = [(factors[k] / relevance._FOUND_SCALE) ** 2 for k in (-1, -2, -3)]
    assert left == pytest.approx([1, 1 / (1 + variance), (1 + 1 / (1 + variance)) / 2], rel=0.02)


def test_a_spike_that_the_even_basis_misses_counts_as_noise():
    factors, (variance,) = orthogonal_factors([20], lambda unit: unit[-1:], missed=2000)
    # The noise of 1,000 rows and the spike lie in the 800 directions that the basis lacks.
    expected = (variance + 1) / ((1000 + 2000) / 800) - 1
    assert (relevance._EVEN_SCALE / factors[0]) ** 2 == pytest.approx(expected, rel=0.05)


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
    strong, idle = factors[["a_missing", "town_t3", "b*c"]], factors[["d", "e"]]
    assert strong.max() < 0.5 and idle.min() > 2 * strong.max()
    assert regpath.load_model("model.json").predict(table).equals(run.predict(table))


def test_a_ridge_is_optimal_with_the_squares_of_the_factors():
    table = orders(300)[["size", "load", "y"]]
    run = regpath.cv(table, auto=True, penalty="l2", folds=3)
    factors, model = saved_factors(run), json.loads(Path("model.json").read_text())
    rows = table.astype(str).to_dict("records")
    x = pd.DataFrame([scorer.terms(model["preparation"], row) for row in rows]).astype(float)
    coef = pd.Series(model["coefficients"])[x.columns]
    pull = x.T @ (table.y - model["intercept"] - x @ coef) / x.var(ddof=0)
    np.testing.assert_allclose(pull, model["alpha"] * factors**2 * coef, rtol=1e-5, atol=1e-7)


def test_a_small_factor_frees_a_columns_line_alone():
    table = orders(500)[["size", "load", "y"]].assign(z=np.random.default_rng(0).normal(size=500))
    usual, freed = (
        regpath.cv(table, target="y", auto=True, folds=3, penalty_factor={"z": factor})
        for factor in (1, 0.01)
    )
    assert freed.metrics["cv"]["rmse"] == pytest.approx(usual.metrics["cv"]["rmse"], rel=0.03)


def test_no_product_is_there_twice():
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(1000, 2)), columns=[*"ab"])
    y = (table.a == 1) * (table.b == 2) * 3 + np.random.default_rng(1).normal(size=1000)
    run = regpath.cv(table.map("level {}".format).assign(y=y), auto=True, folds=3)
    assert 0 < sum("*" in name for name in run.features) <= 16


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_fold_with_a_constant_target_has_nothing_to_weigh():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])
    run = regpath.cv(table.assign(y=[7.3, *[0.1] * 299]), auto=True, family="gaussian", jobs=1)
    assert run.metrics["cv"]["r2"] <= 0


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
