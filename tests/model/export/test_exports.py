"""Exports give the numbers of `predict`, and explanations add up to them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regpath
from tests.tables import ROOT, odd_orders, orders

ODD = 'a "b"\\ -- %s {0}\'x'
LEVELS = ["North East", "it's", "back\\slash\\", "two\nlines --", "Zürich", "50%"]
FEATURES = ["x", "eta", ODD, "town", "zip", "member", "day"]
CASES = {
    "plain": {"target": "y"},
    "terms": {"target": "y", "spline": ["x"], "degree": 2, "interactions": True},
    "ordinal": {"target": "y", "encode": "ordinal", "interact": ["town:member", "town:x"]},
    "iterative": {"target": "y", "impute": "iterative"},
    "smeared": {"target": "cost", "transform": {"cost": "log1p", "eta": "sqrt"}},
    "counts": {"target": "n", "family": "poisson", "offset": "t", "transform": {"t": "log"}},
    "cut-off": {"target": "ill", "family": "binomial", "cut_off": 0.3},
    "classes": {"target": "kind", "family": "multinomial"},
    "targets": {"targets": ["y", "cost"], "transform": {"cost": "sqrt"}},
    "cox": {"target": "cost", "family": "cox", "event": "ill"},
}


def table(n, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n))
    days = pd.to_datetime(rng.integers(18_000, 19_000, n), unit="D").strftime("%Y-%m-%d")
    rows = pd.DataFrame({"x": x, "eta": rng.integers(1, 9, n), ODD: x + rng.normal(size=n)})
    rows = rows.assign(town=rng.choice(LEVELS, n), zip=rng.choice([1.0, 2, 30], n), day=days)
    rows = rows.assign(member=rng.random(n) < 0.5, t=rng.uniform(1, 2, n), y=x + y)
    rows = rows.assign(cost=np.exp(x / 2 + y), n=rng.poisson(2, n), ill=(x + y > 0) * 1)
    rows["kind"] = rng.choice(["a'", "b", 'c"'], n)
    for name in ("x", ODD, "town", "zip", "day"):
        rows.loc[rng.random(n) < 0.15, name] = None
    return rows


@cache
def model_of(case):
    options = {"features": FEATURES, "categorical": ["zip"], "allow": "all", **CASES[case]}
    return regpath.fit(table(300, 0), penalty="l2", alpha=0.1, **options).model


def new_rows():
    rows = table(30, 1)[[*FEATURES, "t"]]
    rows.loc[:5, "town"] = [" north   EAST.", "ZÜRICH", "Elsewhere", "NA", "IT'S", ""]
    rows.loc[:2, "x"], rows.loc[3, "zip"] = [-9, 9, 0], 7
    rows.loc[:1, "day"] = ["2020-03-01 12:30:00", "2020-03-01T12:30:00+02:00"]
    return rows


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-12)


pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")


@pytest.mark.parametrize("case", CASES)
def test_an_export_predicts_the_same(case, run_export):
    model, rows = model_of(case), new_rows()
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


@cache
def model_of_auto():
    return regpath.cv(orders(400).drop(columns="truth"), target="y", auto=True).model


def test_an_export_has_the_curves_pairs_calendar_and_words_of_auto(run_export):
    model, rows = model_of_auto(), odd_orders()
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


@cache
def model_of_odd_columns():
    random = np.random.default_rng(0)
    hours, tags = random.integers(24, size=(2, 600)), ["İzmir", "ΟΔΟΣ", "\u3000wide", "['a'"]
    rows = pd.DataFrame({"clock": [f"{hour}:15" for hour in hours[0]]})
    rows["zoned"] = [f"2024-03-{k % 28 + 1:02}T{h:02}:00+05:30" for k, h in enumerate(hours[1])]
    rows["tags"] = [";".join(["all", *random.choice(tags, 2, False)]) for _ in rows.clock]
    has_tags = sum(k * rows.tags.str.contains(t, regex=False) for k, t in enumerate(tags, 1))
    y = (hours > 17).sum(axis=0) + has_tags + random.normal(0, 0.1, 600)
    return regpath.cv(rows.assign(y=y), auto=True, folds=3, allow="all").model, rows.head(40)


def test_an_export_reads_clocks_zones_and_odd_tags(run_export):
    model, rows = model_of_odd_columns()
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("tests/stored/*/*/model.json")), ids=lambda f: "-".join(f.parts[-3:-1])
)
def test_a_stored_model_exports(file, run_export):
    model, rows = regpath.load_model(file), pd.read_csv(file.parents[1] / "new.csv")
    # An export takes plain numbers and ISO dates.
    rows = rows.iloc[1:].reset_index(drop=True) if "power" in rows else rows
    for name in {"fee", "power", "size", "area"}.intersection(rows):
        digits = rows[name].astype(str).str.replace(r"[$,]| kW", "", regex=True)
        rows[name] = pd.to_numeric(digits, errors="coerce")
    if "day" in rows:
        rows["day"] = rows.day.str.replace(r"(\d+)/(\d+)/(\d+)", r"\3-\2-\1", regex=True)
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


@pytest.mark.parametrize("target", ["coding: latin1", "Medical coding: hours"])
def test_names_that_mean_something_in_code_and_monthly_dates(target, run_export):
    rows = table(120, 2).rename(columns={"n": target, "t": "срок"})
    rows["day"] = rows.day.str[:7]
    options = {"family": "poisson", "offset": "срок", "features": ["town", "day"], "allow": "all"}
    model = regpath.fit(rows, target=target, penalty="l2", alpha=0.1, **options).model
    rows = rows[["town", "day", "срок"]].head(30)
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


def test_an_extreme_row_does_not_overflow(run_export):
    model, rows = model_of("cut-off"), new_rows().head(2).assign(x=[-1e6, 1e6])
    assert_same(run_export(model, rows), model.predict(rows, allow="all"))


def test_a_value_outside_a_transform_is_never_filled(run_export):
    try:
        assert run_export(model_of("smeared"), new_rows().assign(eta=-1)).isna().all(axis=None)
    except ValueError as error:
        assert "'eta' is -1, which has no sqrt" in str(error)


@pytest.mark.parametrize(
    ("case", "link"),
    [("terms", np.asarray), ("iterative", np.asarray), ("counts", np.log), ("cox", np.log)],
)
def test_effects_add_up_to_the_linear_predictor(case, link):
    found = model_of(case).predict(new_rows(), explain=True, allow="all")
    parts = found.filter(regex="^(baseline|effect_)")
    np.testing.assert_allclose(parts.sum(axis=1), link(found.prediction), atol=1e-9)


def test_effects_have_mean_zero_in_training():
    found = model_of("terms").predict(table(300, 0), explain=True, allow="all")
    assert {"effect_x", "effect_x*town"} <= {*found}
    np.testing.assert_allclose(found.filter(like="effect_").mean(), 0, atol=1e-7)


def test_out_replaces_only_an_export(command, write):
    model_of("plain").save("model.json")
    for to in ("python", "sql"):
        command("export", "model.json", "--to", to, "--out", "exported")
    assert Path("exported").read_text("utf-8") == command("export", "model.json", "--to", "sql").out
    own = write("print(1)\n", "own.py")
    assert "not an export" in command.error("export", "model.json", "--to", "python", "--out", own)
    assert "--to sql" in command.error("export", "model.json", "--to", "python", "--table", "t")
