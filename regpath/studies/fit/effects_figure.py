"""The figure of a model's effects: a panel for each column, with its rows and any intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from regpath.arrays import Array
from regpath.model.effect_curves import EffectCurve
from regpath.output.figures import style, ticks
from regpath.output.labels import effect_name, model_name, output_names, outputs_noun, target_name
from regpath.output.shown_features import named_features
from regpath.output.text import distinct_names
from regpath.prepare.calendar_parts import CALENDAR_PARTS
from regpath.runs.outcome import Run
from regpath.solve.inference import LEVEL

_MOST_CURVES, _MOST_OUTPUTS, _MOST_LEVELS = 12, 7, 8
_MOST_MARKED, _MOST_OF_AUTO = 20, 21
# A heading may reach into the gap beside its panel.
_HEADING_ROOM = 1.2
# The rug's greatest height, as a share of a panel's.
_RUG = 0.08

Look = dict[str, Any]


def effects_figure(run: Run, curves: list[EffectCurve], scores: str = "") -> Figure:
    """Draws the named columns and then the most important, with a line for each output.

    `scores` ends the title of a model that is shown by its curves alone, which gets more panels.
    """
    named = np.isin(np.arange(run.plan.n_features), named_features(run))
    shown = sorted(curves, key=lambda curve: not named[curve.features].any())
    shown = shown[: _MOST_OF_AUTO if scores else _MOST_CURVES]
    outputs = distinct_names(output_names(run), 24)[:_MOST_OUTPUTS]
    counts = {
        "columns": (len(shown), len(curves)),
        outputs_noun(run): (len(outputs), len(run.target.outputs)),
    }
    cut = "".join(f", {n} of {of:,} {noun}" for noun, (n, of) in counts.items() if n < of)
    bands = f" with {LEVEL:.0%} intervals" * any(curve.reach is not None for curve in shown)
    labels = outputs if run.target.outputs else []
    title = f"{model_name(run)} for {target_name(run)}: effects{bands}{cut}"
    title += scores and f"; {scores}"
    layout = (
        style.Layout(1.7, 0.7, between=0.8, most_across=3) if len(shown) > _MOST_CURVES else None
    )
    figure, panels = style.output_panels([""] * len(shown), title, labels, alone=1, layout=layout)
    looks = [style.line_style(k) for k in range(len(labels))] or [{"color": style.BLUE}]
    limits = _limits(shown, len(looks))
    for (axes,), curve in zip(panels, shown):
        axes.axhline(0, color=style.GREY, linewidth=0.6)
        (_draw_number if len(curve.values) else _draw_levels)(axes, curve, looks)
        axes.set_ylim(limits)
        axes.set_ylabel(effect_name(run))
    style.label_outer(panels)
    names = distinct_names([curve.label for curve in shown], 28)
    for (axes,), curve, name in zip(panels, shown, names):
        is_cut = len(curve.levels) > _MOST_LEVELS
        which = "strongest" if curve.is_of_words else "commonest"
        heading = name + f" ({_MOST_LEVELS} {which} of {len(curve.levels):,})" * is_cut
        if style.text_width(heading, 9.5) > _HEADING_ROOM * ticks.inches(axes.xaxis):
            heading = name + f" ({_MOST_LEVELS} of {len(curve.levels):,})" * is_cut
        axes.set_title(heading, size=9.5, loc="left", pad=3)
        axes.tick_params(labelleft=bool(axes.get_ylabel()))
    if labels:
        style.legend_below(figure, [Line2D([], [], linewidth=2, **look) for look in looks], labels)
    return figure


def _drawn(curve: EffectCurve) -> Array:
    """The points that are drawn: all of a number's, and a category's commonest levels.

    Of words, they are those that move the predictions most, from the lowest up.
    """
    if curve.is_of_words:
        sizes = (curve.effects**2).max(axis=0) * curve.rows
        strongest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
        return strongest[np.argsort(curve.effects[0, strongest], kind="stable")]
    most = None if len(curve.values) else _MOST_LEVELS
    return np.sort(np.argsort(-curve.rows, kind="stable")[:most])


def _limits(curves: list[EffectCurve], n_outputs: int) -> tuple[float, float]:
    """One scale for all panels, so that a slight curve looks slight, with room for the rug."""
    effects = np.hstack([c.effects[:n_outputs, _drawn(c)] for c in curves])
    reach = np.hstack(
        [(0 * c.effects if c.reach is None else c.reach)[:n_outputs, _drawn(c)] for c in curves]
    )
    # One vast interval must not flatten every curve.
    reach = np.minimum(np.nan_to_num(reach), np.ptp(effects) / 2)
    low, high = (effects - reach).min(), (effects + reach).max()
    height = high - low or 1
    return low - (_RUG + 0.06) * height, high + 0.05 * height


def _draw_rug(axes: Axes, places: Array, rows: Array, width: float) -> None:
    """A tick wherever there are rows, which is taller for more."""
    heights = _RUG * (0.15 + 0.85 * rows / max(rows.max(), 1))
    y = np.column_stack([0 * heights, heights, np.nan * heights])[rows > 0].ravel()
    look: Look = {"color": style.GREY, "linewidth": width, "solid_capstyle": "butt"}
    axes.plot(places[rows > 0].repeat(3), y, transform=axes.get_xaxis_transform(), **look)


def _draw_points(
    axes: Axes, curve: EffectCurve, points: Array, places: Array, looks: list[Look], step: float
) -> None:
    """Draws effects as dots with their intervals. The outputs' dots are `step` apart."""
    for k, look in enumerate(looks):
        x, y = places + step * (k - (len(looks) - 1) / 2), curve.effects[k, points]
        if curve.reach is not None:
            reach = curve.reach[k, points]
            axes.vlines(x, y - reach, y + reach, color=look["color"], linewidth=1.4)
        axes.plot(x, y, "o", color=look["color"], markersize=4)


def _draw_levels(axes: Axes, curve: EffectCurve, looks: list[Look]) -> None:
    points = _drawn(curve)
    places = np.arange(len(points))
    _draw_points(axes, curve, points, places, looks, 0.5 / len(looks))
    _draw_rug(axes, places, curve.rows[points], 6)
    style.mark_levels(axes.xaxis, [curve.levels[at] for at in points])
    axes.set_xlim(-0.6, len(points) - 0.4)


def mark_number_axis(axis: Axis, curve: EffectCurve) -> None:
    """A date's days since 1970 are matplotlib's own numbers for dates."""
    x, part = curve.values, CALENDAR_PARTS.get(curve.part)
    if part and (marks := [at for at in part.marks if x[0] <= at <= x[-1]])[1:]:
        axis.set_ticks(marks, list(map(part.name, marks)))
    elif curve.column.kind == "date":
        locator = AutoDateLocator(minticks=2, maxticks=5)
        axis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    elif len(x) <= 2:
        axis.set_ticks(x, curve.point_names[: len(x)] if curve.part else None)
    else:
        axis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10), integer=not (x % 1).any()))


def _draw_number(axes: Axes, curve: EffectCurve, looks: list[Look]) -> None:
    x, n = curve.values, len(curve.values)
    if n <= 2:
        # Nothing lies between the two values of a flag, so no line joins them.
        _draw_points(axes, curve, np.arange(n), x, looks, 0.2 * np.ptp(x) / len(looks))
        axes.margins(x=0.4)
    for k, look in enumerate(looks if n > 2 else ()):
        y = curve.effects[k, :n]
        axes.plot(x, y, linewidth=2, marker="o" if n <= _MOST_MARKED else "", markersize=4, **look)
        if curve.reach is not None:
            reach = curve.reach[k, :n]
            axes.fill_between(x, y - reach, y + reach, color=look["color"], alpha=0.18, linewidth=0)
    _draw_rug(axes, x, curve.rows[:n], 3 if n <= _MOST_MARKED else 1.2)
    mark_number_axis(axes.xaxis, curve)
    if curve.levels:
        width = np.ptp(x) or 1
        place = x[-1] + 0.16 * width
        _draw_points(axes, curve, np.array([n]), np.array([place]), looks, 0.1 * width / len(looks))
        axes.axvline(x[-1] + 0.05 * width, color=style.GREY, linewidth=0.6, linestyle=":")
        where = axes.get_xaxis_transform()
        axes.text(place, 0.02, "gaps", transform=where, ha="center", size=8, color=style.GREY)
        axes.set_xticks([at for at in axes.get_xticks() if at <= x[-1] + 0.05 * width])
        axes.set_xlim(x[0] - 0.05 * width, place + 0.11 * width)
