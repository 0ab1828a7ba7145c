"""The test rows' scores: their intervals and predictions, the cut-off, and Cox's scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

import regpath
from regpath.output.text import apart_from, percentage, with_interval
from tests.tables import ROOT, read

PLAIN = {"target": "y", "features": ["x"], "penalty": "none", "allow": "all"}


def rows(n, seed=0):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, n))
    return pd.DataFrame({"x": x, "y": x + noise, "g": np.arange(n)})


def width(result, name):
    ends = result.to_dict()["score_intervals"][name]
    return ends["high"] - ends["low"]


def test_an_interval_follows_the_independent_units():
    model, new = regpath.fit(rows(500), **PLAIN).model, rows(400, 1)
    # A normal sample's root mean square has a standard error of 1 / sqrt(2n).
    expected = 2 * 1.96 / np.sqrt(800)
    copies, counted = new.loc[new.index.repeat(9)], new.assign(w=9)
    for table, options, factor in (
        (new, {}, 1),
        (copies, {"group_column": "g"}, 1),
        (copies, {"time_column": "g"}, 1),
        (counted, {"weights": "w", "weight_kind": "relative"}, 1),
        (counted, {"weights": "w", "weight_kind": "frequency"}, 1 / 3),
    ):
        found = width(regpath.score(model, table, **options), "rmse")
        assert found == pytest.approx(factor * expected, rel=0.4), options
    few = regpath.score(model, new.assign(g=new.g % 4), group_column="g").to_dict()
    assert np.isnan(np.array(few["score_intervals"]["rmse"]["low"], float))


def test_streamed_test_rows_have_the_same_intervals_and_predictions(command):
    (table := rows(300)).to_csv("rows.csv", index=False)
    options = ["rows.csv", "--target=y", "--drop=g", "--alpha=0.1", "--test-size=0.3", "--no-plot"]
    command("fit", *options, "--out=held", "--jobs=1")
    command("fit", *options, "--out=streamed", "--jobs=2", "--chunk-rows=70")
    command("diff", "held", "streamed", "--only=metrics")
    found = read("streamed/test_predictions.csv")
    tested = table.iloc[found.row - 1]
    assert len(found) == 90 and found.actual.to_numpy() == pytest.approx(tested.y.to_numpy())
    predicted = np.ravel(regpath.load_model("held").predict(tested))
    assert found.prediction.to_numpy() == pytest.approx(predicted)


def test_classes_are_scored_at_the_cut_off():
    table = rows(300).assign(y=lambda t: (t.y > 1) * 1)
    fitted = regpath.fit(table, cut_off=0.2, **PLAIN)
    risk = fitted.model.predict(table).probability
    for cut_off, options in ((0.2, {}), (0.6, {"cut_off": 0.6})):
        found, said = regpath.score(fitted, table, **options).metrics["test"], (risk >= cut_off) * 1
        assert found["accuracy"] == pytest.approx(np.mean(said == table.y))
        assert found["sensitivity"] == pytest.approx(recall_score(table.y, said))
        assert found["specificity"] == pytest.approx(recall_score(table.y, said, pos_label=0))
        assert found["precision"] == pytest.approx(precision_score(table.y, said))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1.06210575808, 0.163355109101, 0.167054147472]),
        ({"strata": "trt", "weights": "w"}, [1.11902575162, 0.166949011163, 0.180588581866]),
    ],
)
def test_cox_scores_equal_those_from_r(options, expected):
    """The values are from coxph, its predict and rttright, in R's package survival."""
    table = pd.read_csv(ROOT / "data/veteran.csv").assign(w=1 + np.arange(1, 138) % 3 / 2)
    cox = {"family": "cox", "target": "time", "event": "status", "features": ["karno", "age"]}
    cox |= {"penalty": "none", "ties": "breslow", "at": [87, 200], **options}
    found = regpath.fit(table[::2], test=table[1::2], **cox).metrics["test"]
    names = ("calibration_slope", "brier_87", "brier_200")
    assert [found[name] for name in names] == pytest.approx(expected, rel=1e-8)
    with pytest.raises(regpath.RegpathError, match="rows enter later"):
        regpath.fit(table.assign(entry=0.5), start="entry", **cox)


def test_digits_tell_a_share_or_a_ratio_from_its_mark():
    assert [*map(percentage, (0, 0.0003, 0.5, 0.997, 1))] == ["0%", "0.03%", "50%", "99.7%", "100%"]
    assert apart_from(1, 1.000003) == "1.000003"
    assert with_interval(109.234, 96.2, 122.4) == ["109", "96", "122"]
    assert with_interval(0.95, 0.7, 0.99996) == ["0.950", "0.700", "0.99996"]


def test_a_new_level_in_a_large_sparse_design_gets_the_average_effect():
    random = np.random.default_rng(0)
    shop, year = random.integers(600, size=8000), random.uniform(2000, 2020, 8000)
    table = pd.DataFrame({"year": year, "shop": [f"s{k}" for k in shop], "y": year + shop % 2})
    train, test = table[:4000], table[4000:].copy()
    test.loc[test.index[:5], "shop"] = "new"
    with pytest.warns(regpath.RegpathWarning, match="shop=new"):
        run = regpath.fit(train, penalty="l2", alpha=1e-3, test=test)
        predicted = run.predict(test).prediction
    expected = test.year[:5].to_numpy() + (shop[:4000] % 2).mean()
    np.testing.assert_allclose(run.test_predictions.prediction[:5], expected, atol=0.01)
    np.testing.assert_allclose(predicted[:5], expected, atol=0.01)
