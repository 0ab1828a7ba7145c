"""How `auto` reads dates, times of day, phrases and tags."""

import numpy as np
import pandas as pd
import pytest

import regpath
from regpath.prepare.calendar_parts import calendar_values

pytestmark = pytest.mark.filterwarnings("ignore::regpath.RegpathWarning")
TOWNS = ["Cork", "Sligo", "Galway", "Ennis"]


def tuned(cells, truth, **options):
    noise = np.random.default_rng(0).normal(0, 0.1, len(cells))
    table = pd.DataFrame({"x": cells, "y": np.asarray(truth) + noise})
    return regpath.cv(table, auto=True, folds=3, allow="all", **options)


def predicted(run, cells):
    return run.predict(pd.DataFrame({"x": cells})).prediction.tolist()


def reason(cells, **options):
    table = pd.DataFrame({"x": cells, "y": np.sin(np.arange(len(cells)))})
    return regpath.inspect(table, auto=True, **options).columns.reason[0]


def test_the_calendar_is_that_of_pandas():
    seconds = np.random.default_rng(0).integers(-2.1e9, 4.1e9, 20_000)
    seconds[::2] -= seconds[::2] % 86_400
    times, days = pd.to_datetime(seconds, unit="s"), seconds / 86_400
    np.testing.assert_allclose(calendar_values("hour", days), seconds % 86_400 / 3600)
    np.testing.assert_array_equal(calendar_values("weekday", days), times.day_of_week)
    in_leap_year = times.day_of_year + (~times.is_leap_year & (times.month > 2))
    np.testing.assert_array_equal(calendar_values("day of year", days), in_leap_year)


@pytest.mark.parametrize("zone", ["+09:00", "-03:30"])
def test_the_weekday_is_local(zone):
    days = pd.date_range("2021-01-01", periods=210)
    hour = "00" if zone[0] == "+" else "23"
    run = tuned(days.strftime(f"%Y-%m-%dT{hour}:00{zone}"), days.day_of_week >= 5)
    weekdays = run.effects.query("part == 'weekday'")
    assert weekdays.value[weekdays.effect > 0].tolist() == [5, 6]


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%I:%M %p"])
@pytest.mark.parametrize("step", ["15min", "7min"])
def test_a_time_of_day_gives_its_hour_in_any_form(form, step):
    times = pd.date_range("2021-01-01", periods=500, freq=step)
    run = tuned(times.strftime(form), times.hour >= 18)
    assert set(run.effects.part) == {"hour"}
    new = ["9:30", "21:30", "21:30:00", "09:30 PM"]
    assert predicted(run, new) == pytest.approx([0, 1, 1, 1], abs=0.1)


def test_without_auto_a_model_of_am_and_pm_takes_24_hours():
    times = pd.date_range("2021-01-01", periods=200, freq="7min")
    table = pd.DataFrame({"x": times.strftime("%I:%M %p"), "y": times.hour + times.minute / 60})
    regpath.fit(table, alpha=0).model.save("model.json")
    new = ["07:30 PM", "19:30", "19:30:00"]
    assert predicted(regpath.load_model("model.json"), new) == pytest.approx([19.5] * 3)


def test_durations_and_scores_are_no_times_of_day():
    assert "seconds" in reason([f"{k % 9}:{k % 59:02}" for k in range(200)])
    assert reason([f"{k % 14}:{k % 3}" for k in range(200)]) == "an indicator a level"
    assert "seconds" in reason([f"{k % 23}:{k % 59:02}" for k in range(200)], numeric="x")


def test_a_time_of_day_in_a_users_term_is_read_as_without_auto():
    times = pd.date_range("2021-01-01", periods=200, freq="7min")
    run = tuned(times.strftime("%H:%M"), times.hour, spline={"x": 3})
    assert run.features == ["x_s1", "x_s2", "x_s3"]


def test_phrases_that_repeat_keep_their_levels():
    a, b = np.random.default_rng(0).integers(4, size=(2, 400))
    cells = [f"{TOWNS[i]} to {TOWNS[j]}" for i, j in zip(a, b)]
    run = tuned(cells, a - b)
    assert predicted(run, ["Cork to Ennis", "Ennis to Cork"]) == pytest.approx([-3, 3], abs=0.15)
    plain = tuned(cells, a - b, categorical="x").to_dict()["stages"]["plain"]
    assert run.to_dict()["stages"]["plain"] == plain


@pytest.mark.parametrize("write", [";".join, " | ".join, ", ".join, str], ids=list(";|,["))
def test_a_tag_counts_however_its_list_is_written(write):
    random, known = np.random.default_rng(0), [*TOWNS, "C++", "C#", "New Ross"]
    lists = [random.choice(known, random.integers(1, 4), False).tolist() for _ in range(400)]
    run = tuned(list(map(write, lists)), [2 * ("C++" in each) for each in lists])
    new = [write(each) for each in (["c++"], ["C#", "Cork"], ["unknown", "C++"])]
    assert predicted(run, new) == pytest.approx([2, 0, 2], abs=0.1)
    (shape,) = run.to_dict()["terms"][0]["shapes"]
    assert "C++ +2" in shape["along"][0] and shape["bars"][0].endswith("▁█")


def test_sentences_with_commas_are_no_tags():
    words = np.random.default_rng(0).choice([*TOWNS, *"abcdefgh"], (400, 5))
    assert reason(["{}, {} {} {} {}".format(*each) for each in words]) == "12 words"


def test_a_column_named_like_a_pair_stays_apart_from_it():
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    table = pd.DataFrame({"a": a, "b": b, "a*b": c, "y": 3 * a * b + c})
    sizes = regpath.fit(table, alpha=0, interact="a:b").importance.set_index("column").importance
    assert sizes[["a*b_2", "a*b"]].tolist() == pytest.approx([3, 1], rel=0.15)
