"""What `auto` finds is the truth, and its score is honest."""

import csv
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regpath
from regpath.fitting.tuning.stage_choice import Stage, supported_stage
from tests import scorer
from tests.tables import CREDIT, codes, orders

pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")


@cache
def found():
    return regpath.cv(orders(1200).drop(columns="truth"), target="y", auto=True)


def numbers(rows, columns, seed):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=[*(f"x{k}" for k in range(columns)), "y"])


def test_it_comes_near_the_truth_in_new_rows():
    new = orders(3000, 1)
    error = np.mean((found().predict(new).prediction - new.truth) ** 2)
    assert error < 0.01 * new.truth.var()
    assert found().metrics["cv"]["rmse"] == pytest.approx(np.sqrt(error + 0.3**2), rel=0.1)


def test_the_true_terms_lead_with_their_true_sizes():
    sizes = found().importance.set_index("column").importance
    assert set(sizes.index[:6]) == {"size", "size*load", "note", "placed", "tags", "town"}
    expected = {"size*load": 4 / 3, "town": np.sqrt(2) / 3, "placed": 1.5 * np.sqrt(10) / 7}
    assert sizes[list(expected)].to_dict() == pytest.approx(expected, rel=0.1)
    assert sizes.iloc[6:].max() < 0.1


def test_the_curves_and_the_surface_are_the_true_ones():
    effects, pairs = found().effects, found().pairs
    size = effects[effects.column == "size"]
    assert np.std(size.effect - 2 * np.sin(2 * size.value)) < 0.12
    weekday = effects[effects.part == "weekday"].set_index("value").effect
    assert weekday[5] - weekday[2] == pytest.approx(1.5, abs=0.15)
    assert effects.set_index("level").effect[["late", "Gift wrap"]].tolist() == pytest.approx(
        [-2, 1], abs=0.15
    )
    surface = pairs[pairs.pair == "size*load"]
    assert np.std(surface.effect - surface.first_value * surface.second_value) < 0.2


def test_the_model_is_optimal_by_its_raw_rows(write):
    found().model.save("model.json")
    model = json.loads(Path("model.json").read_text())
    steps, table = model["preparation"], orders(1200)
    with open(write(table)) as file:
        x = pd.DataFrame([scorer.terms(steps, row) for row in csv.DictReader(file)]).astype(float)
    coef = pd.Series(model["coefficients"])[x.columns]
    residuals = table.y - model["intercept"] - x @ coef
    factors = np.array(steps["learnt_factors"])
    pull = (x.T @ residuals / len(x) / x.std(ddof=0) / factors / model["alpha"]).dropna()
    assert abs(residuals.mean()) < 1e-9 and pull.abs().max() < 1 + 1e-6
    np.testing.assert_allclose(pull[coef != 0], np.sign(coef[coef != 0]), atol=1e-6)


def test_a_held_out_row_has_no_say_in_its_own_prediction():
    table = orders(300).drop(columns="truth").assign(fold=np.arange(300) % 3)
    changed = table.assign(y=np.where(table.fold == 0, table.y + table.load**2, table.y))
    options = {"target": "y", "auto": True, "fold_column": "fold", "alphas": [0.03]}
    runs = [regpath.cv(each, **options) for each in (table, changed)]
    assert [run.to_dict()["stage"] for run in runs] == ["pairs", "pairs"]
    before, after = (run.cv_predictions.sort_values("row").prediction.to_numpy() for run in runs)
    np.testing.assert_array_equal(before[table.fold == 0], after[table.fold == 0])
    assert np.abs(before - after)[table.fold != 0].mean() > 0.1


@pytest.mark.parametrize("are_copies", [True, False])
def test_counted_cases_are_split_unless_they_are_copies(are_copies):
    table = numbers(200, 3, 0)
    if not are_copies:
        table = table.round().clip(-1, 1)
    table["n"] = np.random.default_rng(1).integers(1, 30, 200)
    options = {"target": "y", "weights": "n", "weight_kind": "frequency", "family": "gaussian"}
    run = regpath.cv(table, auto=True, folds=3, **options)
    assert run.cv_predictions.row.is_unique == are_copies
    assert not are_copies or run.metrics["cv"]["r2"] < 0.05


def test_pure_noise_is_not_explained():
    runs = [regpath.cv(numbers(150, 5, seed), auto=True, jobs=1) for seed in range(16)]
    assert np.mean([run.metrics["cv"]["r2"] for run in runs]) <= 0


@pytest.mark.parametrize(("bend", "stage"), [(0, "lines"), (1, "curves")])
def test_it_falls_back_to_the_simpler_model(bend, stage):
    table = numbers(1000, 4, 0)
    table["y"] += table.x0 - table.x1 + bend * table.x2.abs()
    run = regpath.cv(table, auto=True)
    assert run.to_dict()["stage"] == stage and run.pairs.empty


def test_a_stage_must_gain_more_than_chance_or_more_than_a_little():
    def chosen(gains):
        losses = [np.ones((1, 4)), 1 - np.array([gains])]
        return supported_stage([Stage("", each.mean(), 0, each) for each in losses], float)

    assert chosen([0.05, -0.05, 0.03, -0.01]) == 0
    assert chosen([0.004, 0.005, 0.006, 0.005]) == 1
    assert chosen([0.5, -0.5, 0.3, -0.1]) == 1


def test_the_plain_score_is_that_of_a_run_without_auto():
    stages = regpath.cv(CREDIT, auto=True).to_dict()["stages"]
    plain = regpath.cv(CREDIT, folds=5, n_alphas=30).to_dict()["best_score"]
    assert stages["plain"]["score"] == pytest.approx(plain, rel=1e-9)
    assert stages["pairs"]["score"] < plain / 4


def test_predictions_are_flat_beyond_the_training_range():
    table, new = orders(1200), orders(20, 1)
    for ends, far in ((table.max, 1e9), (table.min, -1e9)):
        at_ends = new.assign(**ends(numeric_only=True)[["size", "load", "spare"]])
        beyond = found().predict(new.assign(size=far, load=far, spare=far), allow="all")
        pd.testing.assert_frame_equal(beyond, found().predict(at_ends))


def test_the_workers_change_nothing():
    table = orders(400).drop(columns="truth")
    one, two = (regpath.cv(table, target="y", auto=True, jobs=jobs) for jobs in (1, 2))
    assert one.coefficients.equals(two.coefficients) and one.metrics == two.metrics


def test_the_units_of_the_target_and_the_columns_do_not_matter():
    table = orders(500)[["size", "load", "y"]]
    usual, other = (regpath.cv(each, auto=True) for each in (table, table * [1e9, 1e-9, 1e-12]))
    assert other.metrics["cv"]["r2"] == pytest.approx(usual.metrics["cv"]["r2"], abs=2e-3)


def test_many_columns_are_screened():
    table = numbers(400, 1000, 0)
    table["y"] = 0.5 * table.y + 2 * table.x7.abs() + table.x3 + table.x500 * (1 + table.x3)
    options = {"lower": {"x900": 0}, "highlight": "x901", "spline": {"x2": 3, "x999": 3}}
    run = regpath.cv(table, auto=True, folds=3, **options)
    stages = run.to_dict()["stages"]
    assert stages["lines"]["score"] == pytest.approx(stages["plain"]["score"], rel=0.05)
    assert set(run.importance.column[:4]) == {"x7", "x3", "x500", "x3*x500"}
    assert len(set(table) & set(run.features)) < 500 and "x999_s3" in run.features


def test_screened_levels_are_chosen_in_each_fold_and_can_be_saved():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(60, size=(400, 9))).add_prefix("c").map("k{}".format)
    table = table.assign(flat="a", fold=np.arange(400) % 2, y=random.normal(size=400))
    table["y"] += 5 * (table.c0 == "k1")
    changed = table.assign(y=np.where(table.fold == 0, table.y + 9 * (table.c1 == "k2"), table.y))
    runs = [regpath.cv(t, auto=True, fold_column="fold", alphas=[0.2]) for t in (table, changed)]
    assert [run.to_dict()["stage"] for run in runs] == ["lines", "lines"]
    before, after = (run.cv_predictions.query("fold == '0'").prediction for run in runs)
    assert len(before) == 200 and before.equals(after) and len(runs[0].features) < 540
    runs[0].model.save("model.json")
    assert regpath.load_model("model.json").predict(table).equals(runs[0].predict(table))


def test_a_plain_model_that_wins_gets_a_warning():
    table = numbers(300, 1, 0).assign(step=np.arange(300))
    table["x0"] += table.step / 10
    table["y"] += 3 * table.x0
    assert codes(regpath.cv(table, target="y", auto=True, time_column="step").warnings) == [
        "plain_is_better"
    ]


def test_the_users_options_hold():
    table = orders(500).drop(columns="truth")
    options = {
        "drop": "note",
        "spline": {"spare": 3},
        "interact": "town:load",
        "lower": {"size": 0},
    }
    run = regpath.cv(table, target="y", auto=True, **options)
    assert [f for f in run.features if f.startswith("spare") and "*" not in f] == [
        "spare_s1",
        "spare_s2",
        "spare_s3",
        "spare_missing",
    ]
    assert "load*town_Cork" in run.features and not any("note" in f for f in run.features)
    rising = run.predict(table.iloc[[0] * 50].assign(size=np.linspace(-2, 2, 50))).prediction
    assert rising.diff().min() > -1e-12 and np.ptp(rising) > 1
    assert "held_at_bound" not in codes(run.notices)


def targets(table):
    # With the seed of the table, the hours would repeat the loads.
    random, eta = np.random.default_rng(1), table.truth / 2
    mean = np.exp(eta / 2)
    return table.assign(
        sold=(random.random(len(table)) < 1 / (1 + np.exp(-2 * eta))) * 1,
        hours=(hours := random.uniform(1, 3, len(table))),
        count=random.poisson(2 * mean * hours),
        cost=random.gamma(5, mean / 5),
        grade=pd.qcut(table.y, 3, ["low", "mid", "top"]),
        time=random.exponential(np.exp(-eta)),
        died=(random.random(len(table)) < 0.8) * 1,
        weight=random.integers(1, 4, len(table)),
    )


FAMILIES = {
    "binomial": {"target": "sold", "metric": "auc"},
    "poisson": {"target": "count", "offset": "hours", "transform": "hours=log"},
    "gamma": {"target": "cost", "weights": "weight", "weight_kind": "relative"},
    "tweedie": {"target": "count", "weights": "weight", "weight_kind": "frequency"},
    "multinomial": {"target": "grade"},
    "mgaussian": {"targets": ["y", "cost"], "transform": "cost=log"},
    "cox": {"target": "time", "event": "died"},
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_finds_the_curve_and_the_pair(family):
    options = {"features": "size,load,town,spare", "folds": 3, **FAMILIES[family]}
    run = regpath.cv(targets(orders(700)), family=family, auto=True, **options)
    sizes = run.importance.groupby("column").importance.max()
    assert set(sizes.nlargest(2).index) == {"size", "size*load"}
    assert run.to_dict()["kkt"] < 1e-7 and not run.warnings
    assert not {"constant", "identical_features"} & set(codes(run.notices))
    assert "<td" in run._repr_html_()


@pytest.mark.parametrize(
    "options",
    [{"penalty": name} for name in ("l2", "elastic_net", "group", "mcp")]
    + [{"relax": True}, {"adaptive": True}, {"impute": "iterative"}, {"encode": "ordinal"}],
    ids=str,
)
def test_other_penalties_and_steps_fit_the_chosen_terms(options):
    table = orders(400)[["size", "load", "town", "spare", "y"]]
    stages = regpath.cv(table, auto=True, folds=3, **options).to_dict()["stages"]
    assert stages["pairs"]["score"] < 0.7 * stages["plain"]["score"]
