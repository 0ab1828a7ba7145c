"""How well `cv --auto` predicts beside boosting, and how its time grows."""

import json
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import gmean

import regpath
from benchmarks.measure import PEERS, REGPATH, ROOT, Measured, header, row, run
from benchmarks.prediction_tables import PublicTable, public_tables
from regpath.output.figures import style

_PEERS = {"boosting": ("skrub",), "ebm": ("skrub", "interpret")}
_LOOKS = {
    "plain": ("regpath cv", "x", "#888888"),
    "boosting": ("gradient boosting", "s", style.ORANGE),
    "auto": ("regpath cv --auto", "o", style.BLUE),
}
_TICKS = (0.5, 0.7, 1, 1.5, 2, 3)


class Outcome(NamedTuple):
    """One table's losses, and what the runs took, by model. `cv` is our cross-validated loss."""

    table: PublicTable
    losses: dict[str, float]
    costs: dict[str, Measured]


_GROUPS: dict[str, Callable[[PublicTable], bool]] = {
    "the main 30": lambda t: t.set == "main",
    "the same without births": lambda t: t.set == "main" and t.name != "births",
    "the 10 of those not tuned on": lambda t: t.set == "main" and t.tuned_on == "no",
    "10 further tables, not tuned on": lambda t: t.set == "further",
    "19 fresh tables, not tuned on": lambda t: t.set == "fresh",
    "all 39 not tuned on": lambda t: t.tuned_on == "no",
}


def prediction(folder: Path) -> None:
    """Test loss and CPU time of `regpath cv --auto`, the plain lasso, boosting and EBM."""
    peers = [name for name, needs in _PEERS.items() if all(map(find_spec, needs))]
    if skipped := [name for name in _PEERS if name not in peers]:
        print(f"Not installed, so skipped: {', '.join(skipped)}\n")
    else:
        print(f"skrub {version('skrub')}, interpret {version('interpret-core')}\n")
    models = ["cv", "auto", "plain", *peers]
    header("table", "tuned on", *models, *(f"{m} CPU s" for m in ("auto", *peers)), "auto MB")
    outcomes = []
    for table in public_tables():
        outcomes.append(own := _measured(table, peers, folder))
        seconds = (cost.cpu_seconds for cost in own.costs.values())
        losses, peak = map(own.losses.get, models), round(own.costs["auto"].megabytes)
        row(table.name, table.tuned_on, *losses, *seconds, peak)
    _summarise(outcomes, peers)
    if not skipped:
        _plot(outcomes, ROOT / "regpath-out" / "prediction.png")


def _measured(table: PublicTable, peers: list[str], folder: Path) -> Outcome:
    train, test = table.write(folder)
    known, new = (pd.read_csv(file)[table.target].to_numpy() for file in (train, test))
    column = "probability" if table.has_classes else "prediction"
    # The test rows are drawn at random, whatever a check says of their times or their units.
    options = {"target": table.target, "family": table.family, "allow": "all"}
    options |= {"categorical": table.categorical.replace(" ", ",")} if table.categorical else {}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    command = [REGPATH, "cv", train, *flags, "--auto", "--test", test, "--no-plot", "--out", "run"]
    costs = {"auto": run(command, folder)}
    predicted = {"auto": pd.read_csv(folder / "run/test_predictions.csv")[column].to_numpy()}
    try:
        with warnings.catch_warnings(action="ignore", category=regpath.RegpathWarning):
            plain = regpath.cv(train, test=test, **options)  # type: ignore[arg-type]
        predicted["plain"] = plain.test_predictions[column].to_numpy()  # type: ignore[index]
    except regpath.RegpathError:
        # A table of dates alone has no feature.
        predicted["plain"] = np.full(len(new), known.mean())
    for peer in peers:
        arguments = peer, train, test, table.target, table.family, "peer.txt"
        costs[peer] = run([sys.executable, PEERS / "boosted_models.py", *arguments], folder)
        predicted[peer] = np.loadtxt(folder / "peer.txt")
    losses = {name: table.loss(known, new, values) for name, values in predicted.items()}
    folds = pd.read_csv(folder / "run/cv_predictions.csv")
    losses["cv"] = table.loss(known, folds.actual.to_numpy(), folds[column].to_numpy())
    return Outcome(table, losses, {name: cost for name, cost in costs.items() if cost})


def _summarise(outcomes: list[Outcome], peers: list[str]) -> None:
    others = [*peers[::-1], "plain"]
    print()
    cpu = [f"CPU over {peer}'s" for peer in peers[::-1]]
    header("tables", *(f"over {name}" for name in others), "worst over plain", "cv over test", *cpu)
    for name, has in _GROUPS.items():
        own = [each for each in outcomes if has(each.table)]
        losses = pd.DataFrame([each.losses for each in own])
        seconds = pd.DataFrame([{k: c.cpu_seconds for k, c in each.costs.items()} for each in own])
        ratios = [gmean(losses.auto / losses[other]) for other in others]
        ratios += [(losses.auto / losses.plain).max(), gmean(losses.cv / losses.auto)]
        ratios += [seconds.auto.sum() / seconds[peer].sum() for peer in peers[::-1]]
        row(name, *(f"{ratio:.3f}" for ratio in ratios))


def _plot(outcomes: list[Outcome], file: Path) -> None:
    """Each model's loss over EBM's. One beyond the axis is drawn at its end, as an arrowhead."""
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    n_tuned = sum(each.table.tuned_on == "yes" for each in outcomes)
    panels = figure.subplots(1, 2, sharey=True, width_ratios=[n_tuned, len(outcomes) - n_tuned])
    for axes, tuned_on in zip(panels, ("yes", "no")):
        own = [each for each in outcomes if each.table.tuned_on == tuned_on]
        losses = pd.DataFrame({each.table.name: each.losses for each in own}).T
        ratios = losses.div(losses.ebm, axis=0).sort_values("auto")
        axes.axhline(1, color=style.BLACK, linewidth=1, label="explainable boosting machine")
        for name, (label, marker, colour) in _LOOKS.items():
            values, places = ratios[name].to_numpy(), np.arange(len(own))
            drawn = values.clip(_TICKS[0], _TICKS[-1])
            for shape, is_so in (
                (marker, values == drawn),
                ("v", values < drawn),
                ("^", values > drawn),
            ):
                named = label if shape == marker else None
                axes.plot(places[is_so], drawn[is_so], shape, color=colour, ms=5, label=named)
        axes.set_title(
            f"{len(own)} tables that it was {'not ' * (tuned_on == 'no')}tuned on", size=10
        )
        axes.set_xticks(
            places, ratios.index, rotation=60, ha="right", rotation_mode="anchor", size=8.5
        )
        axes.set_yscale("log")
        axes.set_yticks(_TICKS, map(str, _TICKS))
        axes.minorticks_off()
        axes.grid(axis="x", color="#EEEEEE")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Test loss over EBM's\n(lower is better)")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles[::-1], labels[::-1], loc="outside upper center", ncols=4, frameon=False)
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file, dpi=130)
    print(f"\nPlotted in {file.relative_to(ROOT)}")


def auto_growth(folder: Path) -> None:
    """`regpath cv --auto` on made-up tables with curves, two pairs, and noise of deviation 1."""
    header("rows", "columns", "seconds", "CPU seconds", "peak MB", "cv RMSE")
    for rows, columns in ((10_000, 30), (100_000, 30), (1_000_000, 30), (2_000, 3_000)):
        random = np.random.default_rng(0)
        x = random.normal(size=(columns, rows))
        y = np.sin(2 * x[0]) + np.abs(x[1]) + x[2] * x[3] + (x[4] > 0) * x[5]
        y += np.linspace(0.5, 0.02, 14) @ x[6:20] + 0.3 * np.tanh(2 * x[20:25]).sum(axis=0)
        table = pd.DataFrame(x.T).add_prefix("x").assign(y=y + random.normal(size=rows))
        table.round(4).to_csv(folder / "table.csv", index=False)
        ran = run([REGPATH, "cv", "table.csv", "--auto", "--json", "--out", "run"], folder)
        assert ran
        rmse = json.loads(ran.output)["metrics"]["cv"]["rmse"]
        row(f"{rows:,}", f"{columns:,}", ran.seconds, ran.cpu_seconds, round(ran.megabytes), rmse)
