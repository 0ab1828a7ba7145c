"""The page on model.json is enough to score a model: tests/scorer.py follows it alone."""

import csv
import io
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regpath
from tests import scorer
from tests.tables import ROOT, odd_orders, orders, read

PAGE = (ROOT / "docs/reference/model-file.md").read_text()
FEATURES = "a,b,c,day,colour,member,town"
EVERY_TERM = {
    "spline": "a=3,day=2",
    "degree": 2,
    "interact": "a:colour,b:c,colour:member,a:day",
    "transform": "b=log1p,c=sqrt",
}
MODELS = {
    "every term": {"target": "y"},
    "iterative": {"target": "y", "impute": "iterative"},
    "median and mode": {"target": "y", "impute": "median", "impute_categorical": "mode"},
    "dropped rows": {"target": "y", "impute": "drop", "encode": "full"},
    "ordinal": {"target": "y", "encode": "ordinal"},
    "all pairs": {"target": "y", "interactions": True, "no_intercept": True},
    "log target": {"target": "y", "transform": "y=log,a=log"},
    "binomial": {"target": "sold", "family": "binomial", "positive_class": "no", "offset": "hours"},
    "shares": {"target": "share", "family": "binomial"},
    "poisson": {
        "target": "count",
        "family": "poisson",
        "offset": "hours",
        "transform": "hours=log",
    },
    "gamma": {"target": "y", "family": "gamma"},
    "tweedie": {"target": "count", "family": "tweedie", "power": 1.3},
    "multinomial": {"target": "grade", "family": "multinomial"},
    "targets": {"targets": "y,count,share", "transform": "y=sqrt,count=log1p"},
    "cox": {"target": "y", "event": "count_is_odd", "strata": "sold", "offset": "hours"},
}


def made_up(rows, is_new):
    """New rows reach beyond the knots, and have gaps, levels and spellings that training lacks."""
    random, reach = np.random.default_rng(is_new), 1 + is_new
    a = 5 + reach * random.uniform(-2, 2, rows)
    days = pd.to_timedelta(random.integers(-2000 * reach, 2000 * reach, rows), "h")
    table = pd.DataFrame(
        {
            "a": a,
            "b": a + random.random(rows),
            "c": random.random(rows),
            "day": (pd.Timestamp("1970-03-01") + days).strftime(
                "%Y-%m-%dT%H:%M" + "+02:00" * is_new
            ),
            "colour": random.choice(["blue", "missing", "red", *["teal"] * is_new], rows),
            "member": random.choice(["T", "0"] if is_new else ["yes", "no"], rows),
            "town": random.choice(
                ["Cork", "New Ross", "NEW  ross." if is_new else "new ross"], rows
            ),
        }
    )
    for name in table if is_new else ["a", "b", "colour"]:
        table.loc[random.random(rows) < 0.15, name] = np.nan
    y = np.exp(np.sin(a) / 2 + random.normal(0, 0.2, rows))
    return table.assign(
        hours=random.uniform(1, 2, rows),
        y=y,
        count=(counts := random.poisson(y)),
        count_is_odd=counts % 2,
        share=y / (1 + y),
        sold=np.where(y > 0.8, "yes", "no"),
        grade=pd.qcut(y, 3, ["low", "mid", "top"]),
    )


def fitted(name, write):
    options = {"features": FEATURES, "penalty": "l2", "alpha": 0.1} | EVERY_TERM | MODELS[name]
    regpath.fit(write(made_up(120, False)), **options).model.save("model.json")
    return json.loads(Path("model.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_the_docs_are_enough_to_score_a_model(name, command, write):
    model, new = fitted(name, write), write(made_up(60, True), "new.csv")
    with open(new) as file:
        scored = pd.DataFrame([scorer.predict(model, row, (0, 1)) for row in csv.DictReader(file)])
    predicted = read(io.StringIO(command("predict", "model.json", new, "--at", "0,1").out))
    pd.testing.assert_frame_equal(scored, predicted, rtol=1e-10, atol=1e-10)
    # The time 1 is beyond the follow-up of one stratum.
    assert predicted.iloc[:, -1].nunique() == (40 if name == "cox" else 60)


@cache
def searched():
    return regpath.cv(orders(400).drop(columns="truth"), target="y", auto=True).model


def stored_with_auto():
    searched().save("model.json")
    return json.loads(Path("model.json").read_text())


def test_the_docs_are_enough_to_score_a_model_of_auto(command, write):
    new = odd_orders()
    model, rows = stored_with_auto(), new.astype(object).where(new.notna(), "").astype(str)
    scored = [scorer.predict(model, row)["prediction"] for row in rows.to_dict("records")]
    predicted = command("predict", "model.json", write(new), "--allow", "all", "--json").json
    assert scored == pytest.approx(predicted["prediction"], rel=1e-10)


@pytest.mark.parametrize(
    ("among", "key", "value"),
    [
        ("terms", "start", 99),
        ("terms", "origins", [1]),
        ("columns", "limits", [2, 1]),
        ("columns", "separator", "/"),
        ("columns", "part", {"source": "size", "kind": "hour"}),
        ("columns", "part", {"source": "nothing", "kind": "word", "word": "a"}),
    ],
)
def test_a_damaged_model_of_auto_is_refused(among, key, value, command, write):
    model = stored_with_auto()
    next(each for each in model["preparation"][among] if each.get(key))[key] = value
    arguments = write(json.dumps(model), "model.json"), write(orders(5))
    assert "damaged" in command.error("predict", *arguments)


def assert_scored_alike(model, new, command, write):
    """Gives the predictions."""
    scored = [scorer.predict(model, row)["prediction"] for row in new.to_dict("records")]
    arguments = write(json.dumps(model), "model.json"), write(new, "new.csv"), "--json"
    assert scored == pytest.approx(command("predict", *arguments).json["prediction"], rel=1e-10)
    return scored


def least_squares(cells, y, command, write, *options):
    data = write(pd.DataFrame({"x": cells, "y": y}))
    command("fit", data, "--alpha", 0, *options, "--no-plot", "--out", "run")
    return json.loads(Path("run/model.json").read_text())


@pytest.mark.parametrize("encode", ["onehot", "ordinal"])
@pytest.mark.parametrize(
    ("matching", "levels", "first", "second", "neither"),
    [
        ("alike", ["Blue", "New Ross"], ["BLUE.", "\uff42lue"], ["new  ross"], ["teal"]),
        ("alike", ["Ab", "Bbb"], ["Ab"], ["Bbb"], ["AB", "ab", "BBB"]),
        ("alike", ["mRNA", "red"], ["mRNA"], ["RED", "Red"], ["MRNA", "rEd"]),
        ("alike", ["maybe", "no"], ["Maybe"], ["No", "NO"], ["yes"]),
        ("code", ["00123", "04560"], ["123", "000123"], ["4560"], ["456"]),
    ],
)
def test_a_cell_has_a_level_or_the_mean_of_all(
    matching, levels, first, second, neither, encode, command, write
):
    cells, y = np.repeat(levels, [30, 10]), np.repeat([10, 30], [30, 10])
    model = least_squares(cells, y, command, write, "--encode", encode)
    (column,) = model["preparation"]["columns"]
    assert column["matching"] == matching
    new = pd.DataFrame({"x": [*first, *second, *neither]})
    for unmatched, shares in ((15, column["shares"]), (10, None)):
        column["shares"] = shares
        expected = np.repeat([10, 30, unmatched], [len(first), len(second), len(neither)])
        assert assert_scored_alike(model, new, command, write) == pytest.approx(expected)


DAYS = np.arange(1, 29)


@pytest.mark.parametrize(
    ("cells", "options", "new", "expected"),
    [
        (
            [f"{day:02}/03/2024" for day in DAYS],
            ["--features", "x"],
            ["02/04/2024", "2024-04-02"],
            [33, 33],
        ),
        (
            ["-", *(f"${day},000.00" for day in DAYS)],
            ["--allow", "dash_as_zero"],
            ["$2,500.00", "-", "$-", "\N{EN DASH}"],
            [2.5, 0, 0, 0],
        ),
        (
            [f"{2 * day}p" for day in DAYS],
            ["--numeric", "x"],
            ["6p", "<5p", "7 lb"],
            [3, DAYS.mean(), DAYS.mean()],
        ),
    ],
    ids=["date_format", "dash_is_zero", "others_are_gaps"],
)
def test_cells_are_read_in_their_format(cells, options, new, expected, command, write):
    y = np.arange(len(cells)) + (cells[0] != "-")
    model = least_squares(cells, y, command, write, *options)
    scored = assert_scored_alike(model, pd.DataFrame({"x": new}), command, write)
    assert scored == pytest.approx(expected, abs=1e-8)


def test_a_gap_has_its_own_term(command, write):
    cells, y = [*DAYS * 3, *[None] * 5], [*DAYS, *[40] * 5]
    model = least_squares(cells, y, command, write, "--impute", "flag")
    new = pd.DataFrame({"x": ["6", ""], "note": "a"})
    assert assert_scored_alike(model, new, command, write) == pytest.approx([2, 40])


def test_the_docs_name_every_key_and_kind_and_the_scorer_stands_alone(write):
    found = set()
    names = "every term", "iterative", "ordinal", "targets", "cox"
    for model in (stored_with_auto(), *(fitted(name, write) for name in names)):
        steps = model["preparation"]
        listed = [*steps["columns"], *steps["terms"], *steps["regressions"]]
        found.update(model, model["target"], *model["target"].get("baselines", ()), steps, *listed)
        found.update(each["kind"] for each in listed if "kind" in each)
    assert {"plain", "power", "indicator", "ordinal", "spline", "product", "date"} <= found
    assert {"missing", "ramp", "text", "origins", "limits", "part"} <= found
    assert not found - set(re.findall(r"`(\w+)`", PAGE))
    assert "regpath" not in Path(scorer.__file__).read_text()


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("plain", {"column": "c"}),
        ("plain", {"kind": "cosine"}),
        ("plain", {"shift": 1}),
        ("power", {"power": 3}),
        ("indicator", {"level": "blue"}),
        ("product", {"factors": ["a_s1", "b"]}),
        ("product", {"factors": ["a_s1", "nothing"]}),
        ("product", {"factors": 3}),
        ("spline", {"knots": [1, 2, 3, 4]}),
        ("spline", {"knots": [1, 1, 3, 4]}),
        ("spline", {"pieces": [[1, 2, 3, 4]]}),
        ("spline", {"column": "colour"}),
    ],
)
def test_terms_that_disagree_with_the_rest_are_refused(kind, change, command, write):
    model = fitted("every term", write)
    next(term for term in model["preparation"]["terms"] if term["kind"] == kind).update(change)
    assert "damaged" in command.error("predict", write(json.dumps(model), "model.json"), "data.csv")


def test_a_model_that_lacks_some_terms_is_refused(command, write):
    model = fitted("every term", write)
    for terms in (None, [], model["preparation"]["terms"][:-1]):
        model["preparation"]["terms"] = terms
        assert "damaged" in command.error("predict", write(json.dumps(model), "m.json"), "data.csv")
