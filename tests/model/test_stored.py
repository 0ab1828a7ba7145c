"""What earlier versions stored still opens, whole. The folders in stored/ are never regenerated."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import regpath
from regpath.model.migrations import FORMAT
from regpath.output.gates import leaves
from tests.tables import ROOT, read

RUNS = sorted(path.parent for path in (ROOT / "tests/stored").glob("*/*/run.json"))
# A transformed target is now scored by its mean, and was by its median.
RESCORED = {
    "format-1/numbers": {
        f"metrics.{rows}.{score}"
        for rows in ("train", "test", "cv")
        for score in ("r2", "rmse", "mae")
    }
}
"""By run, the keys of run.json in which a repeat rightly differs."""
pytestmark = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")


def test_a_stored_model_predicts_the_same(run, command):
    predicted = read(io.StringIO(command("predict", run, run.parent / "new.csv").out))
    pd.testing.assert_frame_equal(predicted, read(run / "expected.csv"), rtol=1e-12)


def test_a_stored_model_loses_nothing(run):
    regpath.load_model(run).save("again.json")
    stored, again = (
        dict(leaves(json.loads(Path(f).read_text()))) for f in (run / "model.json", "again.json")
    )
    assert again.pop("format") == FORMAT >= stored.pop("format")
    assert {key: again[key] for key in stored} == stored
    new = run.parent / "new.csv"
    assert (
        regpath.load_model("again.json").predict(new).equals(regpath.load_model(run).predict(new))
    )


def stored_split(run):
    """The data, and the options that split it as this run did.

    Frequency weights are now dealt case by case, so the same seed would give other folds.
    """
    data = run.parent / "train.csv"
    if not (run / "folds.csv").exists() or "test" not in {*read(run / "folds.csv").fold}:
        return [data]
    table = pd.read_csv(data, dtype=str).assign(fold=read(run / "folds.csv").fold)
    table[table.fold != "test"].to_csv("train.csv", index=False)
    table[table.fold == "test"].to_csv("test.csv", index=False)
    return ["train.csv", "--test", "test.csv", "--fold-column", "fold"]


def test_a_stored_run_has_a_report(run, command):
    stored = shutil.copytree(run, "stored")
    assert command("report", stored, "--json").json["files"] == ["report.html"]


def test_a_stored_run_repeats(run, command):
    name = json.loads((run / "run.json").read_text())["command"]
    command(name, *stored_split(run), "--config", run / "run.toml", "--no-plot", "--out", "again")
    if (stored := json.loads((run / "run.json").read_text()))["options"].get("auto"):
        # Its search is in single precision, and may choose other features on another machine.
        again = json.loads(Path("again/run.json").read_text())
        assert again["best_score"] == pytest.approx(stored["best_score"], rel=0.25)
        return
    expected = RESCORED.get(f"{run.parent.name}/{run.name}", set())
    diff = ["diff", run, "again", "--atol", 1e-9, "--json"]
    found = command(*diff, status=int(bool(expected))).json
    differing = {each["file"]: each["differing"] for each in found["comparisons"]}
    differing.pop("folds.csv", None)  # It numbers the rows of another file.
    assert differing.pop("run.json") == len(expected) and not any(differing.values())
    old, new = (dict(leaves(json.loads(Path(f, "run.json").read_text()))) for f in (run, "again"))
    assert all(new[key] != pytest.approx(old[key], rel=1e-5) for key in expected)
    assert found["options"].keys() <= {"data", "test", "test-size", "folds", "fold-column"}


def test_a_changed_model_still_differs_from_a_stored_one(run, command):
    document = json.loads((run / "run.json").read_text())
    arguments = ["--config", run / "run.toml", "--no-plot", "--out", "again"]
    command(document["command"], run.parent / "train.csv", *arguments, "--drop-lines", 5)
    found = command("diff", run, "again", "--json", status=1).json["comparisons"]
    (model,) = (each for each in found if each["file"] == "model.json")
    stored = dict(leaves(json.loads((run / "model.json").read_text())))
    assert model["differing"] and stored.keys().isdisjoint(model["only_in_newer"])


def test_a_stored_model_equals_its_migrated_copy(run, command):
    """The copy claims the present format, so what the stored one lacks is only listed."""
    regpath.load_model(run).save(Path(shutil.copytree(run, "copy"), "model.json"))
    command("diff", run, "copy", "--only", "model", "--rtol", 0, "--atol", 0)
