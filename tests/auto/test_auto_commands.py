"""How a run with `auto` is shown, and what the other commands do with it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import ShuffleSplit

import regpath
from regpath.estimators import PathClassifierCV, PathRegressorCV
from tests import pictures
from tests.tables import CREDIT, orders, read

pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")
BASIS_FEATURE = re.compile(r"_r\d|ramp")


def small(rows=300, seed=0):
    table = orders(rows, seed)
    return table[["size", "load"]].assign(y=table.y - table.truth + table["size"] * table.load)


def test_the_terminal_and_the_report_show_terms_beside_the_plain_score(command, write):
    data = write(orders(500).drop(columns="truth"))
    shown = command("cv", data, "--target", "y", "--auto", "--folds", 10, "--out", "run").out
    command("report", "run")
    page = re.sub(r"base64,[^\"]*", "", Path("run/report.html").read_text("utf-8"))
    stored = json.loads(Path("run/run.json").read_text())
    assert [term["term"] for term in stored["terms"]] == read("run/importance.csv").column.tolist()
    for text in (shown, page):
        assert "plain lasso" in text and "curves and pairs (used)" in text
        assert "placed: weekday" in text and "Mon to Sun" in text and "× load" in text
        assert not BASIS_FEATURE.search(text)
    assert max(len(line) for line in shown.splitlines() if "▁" in line) <= 80
    assert "The figure pairs.png" in page and "--auto" in page and "--folds 10" in page
    figures = {path.stem for path in Path("run").glob("*.png")}
    assert figures == {"cv", "importance", "effects", "pairs", "predictions"}


def test_a_sketch_follows_its_curve():
    x = np.random.default_rng(0).uniform(-1, 1, 600)
    (term,) = regpath.cv(pd.DataFrame({"x": x, "y": np.abs(x)}), auto=True).to_dict()["terms"]
    bars = term["shapes"][0]["bars"][0]
    assert list(bars[:6]) == sorted(bars[:6], reverse=True) and list(bars[6:]) == sorted(bars[6:])
    assert len(bars) == 12 and {min(bars), max(bars)} == {"▁", "█"}


@pytest.mark.parametrize("target", ["y", "grade"])
def test_no_figure_has_text_out_of_place(target):
    table = orders(500).drop(columns="truth")
    table[target] = pd.qcut(table.pop("y"), 3, ["a", "b", "c"]) if target == "grade" else table.y
    performed = pictures.outcome_of("cv", table, target=target, auto=True, folds=3)
    for figure in pictures.figures_of(performed).values():
        assert not pictures.misplaced(figure)


def test_new_rows_are_scored_explained_and_given_intervals():
    run, new = regpath.cv(orders(800).drop(columns="truth"), target="y", auto=True), orders(2000, 1)
    found = run.predict(new, interval=0.9, explain=True)
    assert new.y.between(found.low, found.high).mean() == pytest.approx(0.9, abs=0.05)
    parts = found.filter(regex="^(baseline|effect_)")
    np.testing.assert_allclose(parts.sum(axis=1), found.prediction, atol=1e-9)
    assert {name.removeprefix("effect_") for name in parts} >= {*run.importance.column}
    assert not any(map(BASIS_FEATURE.search, parts))
    rmse = regpath.score(run.model, new).metrics["test"]["rmse"]
    assert rmse == pytest.approx(np.sqrt(np.mean((new.y - found.prediction) ** 2)))


def test_a_run_repeats_from_its_config(command, write):
    command("cv", write(small()), "--auto", "--no-plot", "--out", "first")
    command("cv", "--config", "first/run.toml", "--no-plot", "--out", "again")
    assert Path("first/model.json").read_bytes() == Path("again/model.json").read_bytes()


def test_a_refit_is_the_run_on_all_rows():
    run, whole = (
        regpath.cv(small(), auto=True, **o) for o in ({"test_size": 0.3, "refit": True}, {})
    )
    assert run.n_rows == 210 and run.refit.coefficients.equals(whole.coefficients)
    assert run.predict(small(9, 1)).equals(whole.predict(small(9, 1)))


def test_outer_folds_score_the_whole_search():
    scores = regpath.cv(small(), auto=True, nested=3, folds=3).metrics
    assert scores["nested"]["rmse"] == pytest.approx(0.33, abs=0.06)


def test_compare_sets_auto_beside_the_plain_model(command, write):
    arguments = "compare", "--no-plot", "--json", "--out"
    found = command(*arguments, "first", write(small()), "--vary", "auto=false,true").json
    alone = regpath.cv(small(), auto=True, folds=10).to_dict()["best_score"]
    assert found["best"] == "auto" and found["runs"]["auto"]["mean"] == pytest.approx(alone)
    assert command(*arguments, "again", "--config", "first/run.toml").json["runs"] == found["runs"]


def test_compare_with_auto_leaves_out_the_run_without_a_penalty():
    found = regpath.compare(small(200), auto=True, folds=3)
    assert set(found.runs) == {"l1", "l2", "elastic_net"} and not found.warnings


def test_a_bootstrap_follows_the_terms(command, write):
    options = "--auto", "--resamples", 4, "--folds", 3, "--out", "run"
    assert "size*load" in command("bootstrap", write(small()), *options).out
    pair = read("run/bootstrap.csv").set_index("term").loc["size*load"]
    assert pair.selected == 1 and pair.low < pair.high
    spread = np.std(small()["size"] * small().load)
    assert pair[["importance", "low", "high"]].tolist() == pytest.approx([spread] * 3, rel=0.15)
    command("report", "run")


@pytest.mark.parametrize("cv", [5, ShuffleSplit(3, test_size=0.3, random_state=0)], ids=str)
def test_the_estimators_take_it(cv):
    (x, y), (new_x, new_y) = ((t.drop(columns="y"), t.y) for t in (small(400), small(500, 1)))
    regressor = PathRegressorCV(auto=True, cv=cv).fit(x, y)
    assert regressor.score(new_x, new_y) > 0.9 and len(regressor.alphas_) == 30
    assert PathClassifierCV(auto=True, cv=cv).fit(x, y > 0).score(new_x, new_y > 0) > 0.8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cv", "--chunk-rows", 100], "--chunk-rows"),
        (["cv", "--penalty", "none"], "needs a penalty"),
        (["cv", "--solver", "adam"], "--solver adam"),
        (["cv", "--scale", "none"], "--scale none"),
        (["cv", "--no-intercept"], "--no-intercept"),
        (["bootstrap", "--alpha", 1], "Leave --alpha out"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(arguments, cause, command):
    error = command.error(arguments[0], CREDIT, "--auto", *arguments[1:])
    assert "--auto" in error and cause in error
