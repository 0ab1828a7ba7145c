"""The solvers alone: 100 alphas on standardised data in memory, each in a process of its own."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

from benchmarks import problems
from benchmarks.measure import (
    ADELIE_PYTHON,
    PEERS,
    ROOT,
    RSCRIPT,
    TIME_LIMIT,
    header,
    peer_version,
    row,
    run,
)
from regpath.arrays import Array
from regpath.output.figures.style import line_style

_LEAST_SQUARES = ("ames", "meats", *problems.SYNTHETIC)


class Result(NamedTuple):
    seconds: float
    kkt: float


def lasso(folder: Path) -> None:
    """Lasso paths. The peers run at their defaults."""
    solvers = ["regpath", "glmnet", "adelie", "lasso_path", "lars_path"]
    _head()
    results = {
        name: _race(folder, name, *problems.least_squares(name), "gaussian", 1.0, solvers)
        for name in _LEAST_SQUARES
    }
    _plot(results, solvers, ROOT / "regpath-out" / "benchmark.png")


def elastic_net(folder: Path) -> None:
    """Elastic-net paths, with L1 ratio 0.5."""
    solvers = ["regpath", "glmnet", "adelie", "enet_path"]
    _head()
    for name in _LEAST_SQUARES:
        _race(folder, name, *problems.least_squares(name), "gaussian", 0.5, solvers)


def logistic(folder: Path) -> None:
    """Logistic lasso paths."""
    _head()
    for rows, features in ((20_000, 200), (500, 5_000)):
        name, data = f"{rows:,} x {features:,}", problems.two_classes(rows, features)
        _race(folder, name, *data, "binomial", 1.0, ["regpath", "glmnet"])


def _head() -> None:
    header("problem", "solver", "seconds", "over regpath's", "peak MB", "kkt", "alphas solved")


def _race(
    folder: Path, name: str, x: Array, y: Array, family: str, ratio: float, solvers: list[str]
) -> dict[str, Result]:
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    # With a target of deviation 1, glmnet's lambda and scikit-learn's alpha are the same.
    y = (y - y.mean()) / y.std() if family == "gaussian" else y
    (rows, features), top = x.shape, np.abs((y - y.mean()) @ x).max() / len(y) / ratio
    alphas = np.geomspace(top, top * (1e-2 if features > rows else 1e-4), 100)
    for file, values in (("x", x.T), ("y", y), ("alphas", alphas)):
        values.tofile(folder / file)
    results: dict[str, Result] = {}
    for solver in solvers:
        if solver in ("glmnet", "adelie") and not peer_version(solver):
            continue
        program = {
            "glmnet": [RSCRIPT, PEERS / "glmnet_path.R"],
            "adelie": [ADELIE_PYTHON, PEERS / "python_paths.py", solver],
        }.get(solver, [sys.executable, PEERS / "python_paths.py", solver])
        measured = run([*program, family, ratio], folder, TIME_LIMIT)
        if measured is None:
            row(name, solver, f"over {TIME_LIMIT}", "", "", "", "")
            continue
        path = np.fromfile(folder / "path").reshape(-1, features + 1)
        seconds, kkt = float(measured.output), _kkt(x, y, path, alphas[: len(path)], family, ratio)
        results[solver] = Result(seconds, kkt)
        times = seconds / results["regpath"].seconds
        row(name, solver, seconds, times, round(measured.megabytes), f"{kkt:.0e}", len(path))
    return results


def _kkt(x: Array, y: Array, path: Array, alphas: Array, family: str, ratio: float) -> float:
    """From the rows, by one formula for every solver. The intercept comes first in `path`."""
    coefs, l1, l2 = path[:, 1:], alphas[:, None] * ratio, alphas[:, None] * (1 - ratio)
    eta = path[:, :1] + coefs @ x.T
    pull = (y - (expit(eta) if family == "binomial" else eta)) @ x / len(y)
    balance = np.abs(pull - l1 * np.sign(coefs) - l2 * coefs)
    worst = np.where(coefs == 0, np.abs(pull) - l1, balance).max()
    return float(worst / np.abs((y - y.mean()) @ x / len(y)).max())


def _plot(results: dict[str, dict[str, Result]], solvers: list[str], file: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    labels = ["Seconds for 100 lasso alphas", "Largest violation of optimality (kkt)"]
    for field, (axes, label) in enumerate(zip(panels, labels)):
        for k, (solver, marker) in enumerate(zip(solvers, "os^vD")):
            values = [
                found[solver][field] if solver in found else np.nan for found in results.values()
            ]
            places = np.arange(len(results)) + 0.1 * (k - 2)
            axes.plot(values, places, marker, color=line_style(k)["color"], label=solver)
        axes.set(xscale="log", xlabel=label, yticks=range(len(results)), yticklabels=list(results))
        axes.hlines(np.arange(len(results) - 1) + 0.5, *axes.get_xlim(), "0.88")
    panels[0].invert_yaxis()
    figure.legend(handles=panels[0].lines, loc="outside upper center", ncols=5, frameon=False)
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file, dpi=130)
    print(f"\nPlotted in {file.relative_to(ROOT)}")
