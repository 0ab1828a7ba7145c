"""The figure of a cross-validation: the mean score against alpha."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from regpath.arrays import Array
from regpath.fitting.path import Path
from regpath.fitting.tuning.search import Curve
from regpath.fitting.tuning.validation import Validation
from regpath.output.figures import style, ticks
from regpath.output.labels import model_name, null_name, plain_name, target_name
from regpath.output.text import number
from regpath.runs.outcome import Run
from regpath.scores.score import SCORES

_OTHER_COLOURS = (style.ORANGE, style.PURPLE, style.SKY, style.BLACK, style.GREY)
_MOST_NAMED_CURVES = 2 * len(_OTHER_COLOURS)
# In heights of the curve.
_WIDEST_BAND = 1
_FLAT = 1e-9
_PLAIN_LOOK: dict[str, Any] = {"color": style.ORANGE, "linestyle": "-.", "linewidth": 1.2}


def cv_figure(run: Run, validation: Validation, path: Path) -> Figure:
    """Draws each curve of scores. `path` is of all the training rows, along the winning one."""
    s, winner, null = run.settings, validation.curve, validation.null_score
    (low, high), has_band = _score_range(validation)
    others = [curve for curve in validation.curves if curve is not winner]
    spread = " ± se" if has_band else f" (se {number(winner.se[validation.best], 3)})"
    spread = "" if validation.within_one_se is None else spread
    best_look: dict[str, Any] = {"color": style.BLUE, "linewidth": 2, "zorder": 3}
    looks = [((_curve_name(run, winner) or "mean") + spread, best_look), *_looks(run, others)]
    marks: dict[str, tuple[float, dict[str, Any]]] = {
        f"best: {number(validation.alpha_min)}": (validation.alpha_min, {"color": style.GREEN})
    }
    if (cautious := validation.alpha_1se) is not None:
        marks[f"within one se: {number(cautious)}"] = (
            cautious,
            {"color": style.RED, "linestyle": "--"},
        )
    null_look: dict[str, Any] = {"color": "#777777", "linestyle": ":" * bool(low <= null <= high)}
    plain = {
        f"{plain_name(s.model)}: {number(stage.mean)}": (stage.mean, _PLAIN_LOOK)
        for stage in validation.stages[:1]
    }
    legend = {
        **dict(looks),
        **{name: look for name, (_, look) in (marks | plain).items()},
        null_name(s.model) + ("" if low <= null <= high else f": {number(null)}"): null_look,
    }

    title = f"{model_name(run)} for {target_name(run)}: {_folds_name(run, validation)}"
    figure, (axes,) = style.panels(1, title, list(legend), style.Layout(top=0.95))
    place = style.AlphaAxis(
        axes, np.concatenate([c.alphas for c in validation.curves]), s.model.convention
    )
    for curve, (_, look) in zip([winner, *others], looks):
        points = style.thinned(curve.alphas)
        axes.plot(
            place(curve.alphas[points]),
            curve.mean[points],
            marker=("o" if len(points) <= 20 else ""),
            **look,
        )
    points = style.thinned(winner.alphas)
    x, mean, se = place(winner.alphas[points]), winner.mean[points], winner.se[points]
    if has_band and len(points) <= 20:
        axes.errorbar(x, mean, se, fmt="none", color=style.BLUE, capsize=3)
    elif has_band:
        axes.fill_between(x, mean - se, mean + se, color=style.BLUE, alpha=0.2, linewidth=0)
    for alpha, look in marks.values():
        axes.axvline(float(place(alpha)), linewidth=1.2, **look)
    for score, look in [(null, null_look), *plain.values()]:
        axes.axhline(score, **look)
    axes.set(ylabel=SCORES[validation.metric].label, ylim=(low, high))
    # Ridge keeps every feature, so their count would say nothing.
    if winner.ratio == 0:
        _sizes_on_top(axes, x, path.stats["df"][points], "effective degrees of freedom")
    else:
        counts = validation.n_nonzero[validation.winner]
        _sizes_on_top(axes, x, counts[points], "non-zero coefficients")
    style.legend_below(figure, [Line2D([], [], **look) for look in legend.values()], list(legend))
    return figure


def _curve_name(run: Run, curve: Curve) -> str:
    model = run.settings.model
    ratio = [f"L1 ratio {curve.ratio:g}"] if len(model.ratios) > 1 else []
    return ", ".join(ratio + ([f"blend {curve.blend:g}"] if model.relax else []))


def _looks(run: Run, others: list[Curve]) -> list[tuple[str, dict[str, Any]]]:
    """The label and the look of each losing curve. Too many to tell apart are all grey."""
    if len(others) > _MOST_NAMED_CURVES:
        return [(f"{len(others)} others", {"color": style.GREY, "linewidth": 0.8})] * len(others)
    dashes_and_colours = product(("-", "--"), _OTHER_COLOURS)
    return [
        (_curve_name(run, curve), {"color": colour, "linewidth": 1.1, "linestyle": dashes})
        for curve, (dashes, colour) in zip(others, dashes_and_colours)
    ]


def _folds_name(run: Run, validation: Validation) -> str:
    if run.settings.columns.time_column:
        return f"{validation.n_folds:,} time-ordered folds"
    folds = "leave-one-out" if validation.n_folds == run.n_rows else f"{validation.n_folds:,}-fold"
    return f"{folds} cross-validation"


def _score_range(validation: Validation) -> tuple[tuple[float, float], bool]:
    """The ends of the axis, and whether the standard errors can be drawn without flattening it."""
    winner, null = validation.curve, validation.null_score
    best, se = winner.mean[validation.best], np.nan_to_num(winner.se[validation.best])
    # An overfitted end can be so bad that it would flatten the part that matters.
    reach = 3 * max(abs(null - best), se) or np.inf

    def ends(*values: Any) -> tuple[float, float]:
        joined = np.hstack(values)
        finite = joined[np.isfinite(joined)].clip(best - reach, best + reach)
        return (finite.min(), finite.max()) if len(finite) else (0, 1)

    low, high = ends(*(curve.mean for curve in validation.curves))
    has_band = bool(se <= _WIDEST_BAND * (high - low) or np.isclose(low, high, _FLAT, 0))
    if has_band:
        low, high = ends(low, high, winner.mean - winner.se, winner.mean + winner.se)
    low, high = ends(low, high, *(stage.mean for stage in validation.stages[:1]))
    if abs(null - np.clip(null, low, high)) <= (high - low) / 2:
        low, high = ends(low, high, null)
    margin = 0.05 * (high - low or abs(high) or 1)
    return (low - margin, high + margin), has_band


def _sizes_on_top(axes: Axes, x: Array, sizes: Array, name: str) -> None:
    most = np.clip(2 * ticks.inches(axes.xaxis), 2, 11)
    shown = _apart(np.log(x), np.ptp(np.log(axes.get_xlim())) / most)
    top = axes.secondary_xaxis("top")
    top.set_ticks(x[shown], [number(round(float(size), 2), 3) for size in sizes[shown]])
    top.xaxis.set_minor_locator(NullLocator())
    top.set_xlabel(name)


def _apart(places: Any, gap: float) -> list[int]:
    kept = [0]
    for position, place in enumerate(places):
        if abs(place - places[kept[-1]]) >= gap:
            kept.append(position)
    return kept
