"""The figures of a model by its terms: their importance, and each pair's surface."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from regpath.arrays import Array
from regpath.fitting.tuning.validation import Validation
from regpath.model.effect_curves import ColumnEffects, EffectCurve, PairSurface
from regpath.output.figures import style, ticks
from regpath.output.figures.forest_plot import listed_layout
from regpath.output.labels import effect_name, model_name, output_names, plain_name, target_name
from regpath.output.shown_features import named_terms
from regpath.output.text import distinct_names, number, shortened
from regpath.output.view import FigureMakers
from regpath.runs.outcome import Run
from regpath.scores.score import SCORES
from regpath.studies.fit.effects_figure import effects_figure, mark_number_axis

_MOST_TERMS, _MOST_PAIRS = 25, 12
# A corner without rows may have an effect that would leave all the rest pale.
_COLOURED_ROWS = 0.995
# Beside the strongest surface, one of under this share would be blank.
_FAINT = 0.07
_JITTER = 0.3
_BAR_WIDTH, _BAR_HEIGHT, _BAR_BOTTOM = 3.0, 0.12, 0.5


def term_figures(run: Run, effects: ColumnEffects, validation: Validation) -> FigureMakers:
    """Each title ends in the model's score, and the plain model's on the same folds."""
    plain, used = validation.stages[0], next(each for each in validation.stages if each.is_used)
    scores = (
        f"cv {SCORES[validation.metric].label} {number(used.mean, 3)} "
        f"({plain_name(run.settings.model)} {number(plain.mean, 3)})"
    )
    makers: FigureMakers = {}
    if effects.curves:
        makers["importance"] = partial(_importance_figure, run, effects, scores)
        makers["effects"] = partial(effects_figure, run, effects.curves, scores)
    if effects.surfaces:
        makers["pairs"] = partial(_pairs_figure, run, effects.surfaces, scores)
    return makers


def _importance_figure(run: Run, effects: ColumnEffects, scores: str) -> Figure:
    named, total = named_terms(run), len(effects.importances)
    first = sorted(effects.importances, key=lambda term: term not in named)[:_MOST_TERMS]
    sizes = {term: size for term, size in effects.importances.items() if term in first}
    names = distinct_names([effects.label(term) for term in sizes])
    outputs, title = output_names(run), f"{model_name(run)} for {target_name(run)}: {scores}"
    layout = listed_layout(names, len(outputs) > 1)
    figure, panels = style.output_panels(outputs, title, alone=1, layout=layout)
    values, places = np.array(list(sizes.values())), np.arange(len(names))
    cut = f" ({len(names)} of {total:,} terms)" * (len(names) < total)
    for (axes,), own in zip(panels, values.T):
        axes.barh(places, own, 0.65, color=style.BLUE)
        is_first = axes.get_position().x0 == panels[0][0].get_position().x0
        axes.set_yticks(places if is_first else [], names if is_first else [], size=9)
        axes.tick_params(axis="y", length=0)
        axes.set(xlim=(0, 1.03 * values.max()), ylim=(len(names) - 0.4, -0.6))
        axes.set_xlabel(
            "Importance" + (": the effect's standard deviation" + cut) * (not outputs[0])
        )
    style.label_outer(panels)
    return figure


def _pairs_figure(run: Run, surfaces: Sequence[PairSurface], scores: str) -> Figure:
    """Draws each pair for the output that it moves the most, with some training rows."""
    named, outputs = named_terms(run), distinct_names(output_names(run), 24)
    least = _FAINT * np.linalg.norm(_at_rows(surfaces[0]))
    shown = [s for s in surfaces if s.name in named or np.linalg.norm(_at_rows(s)) >= least]
    shown = sorted(shown, key=lambda surface: surface.name not in named)[:_MOST_PAIRS]
    title = f"{model_name(run)} for {target_name(run)}: "
    title += "pairs" + f", {len(shown)} of {len(surfaces):,} surfaces" * (
        len(shown) < len(surfaces)
    )
    layout = style.Layout(2.3 if len(shown) > 4 else 3, 0.65, 1.3, 0.7, foot=0.75, between=1)
    figure, panels = style.output_panels(
        [""] * len(shown), f"{title}; {scores}", alone=1, layout=layout
    )
    at_rows = [np.abs(_at_rows(surface)) for surface in shown]
    reach = max(np.quantile(each, _COLOURED_ROWS, axis=1).max(initial=0) for each in at_rows)
    look: dict[str, Any] = {"cmap": "RdBu_r", "norm": CenteredNorm(0, reach or 1)}
    for (axes,), surface, sizes in zip(panels, shown, at_rows):
        output = int((sizes**2).sum(axis=1).argmax())
        edges = map(_edges, surface.curves, surface.points)
        mesh = axes.pcolormesh(*edges, surface.effects[output].T, rasterized=True, **look)
        _draw_rows(axes, surface)
        for axis, curve, points in zip((axes.xaxis, axes.yaxis), surface.curves, surface.points):
            _mark_axis(axis, curve, points)
        axes.set_title(outputs[output], size=9.5, loc="left", pad=3)
    width, height = figure.get_size_inches()
    place = 0.5 - _BAR_WIDTH / width / 2, _BAR_BOTTOM / height
    bar = figure.add_axes((*place, _BAR_WIDTH / width, _BAR_HEIGHT / height))
    figure.colorbar(mesh, bar, orientation="horizontal", extend="both", format=ticks.Grouped())
    bar.xaxis.set_major_locator(MaxNLocator(4, symmetric=True, steps=(1, 2, 5, 10)))
    bar.tick_params(labelsize=8.5)
    bar.set_xlabel(f"{effect_name(run)}, beyond the two curves. Dots are training rows.", size=9)
    return figure


def _places(curve: EffectCurve, points: Array, sampled: Array) -> Array:
    """Where rows lie on a column's axis. It is NaN for a gap, or a level that is not drawn."""
    if len(curve.values):
        return sampled
    return np.where(np.isin(sampled, points), points.searchsorted(sampled), np.nan)


def _edges(curve: EffectCurve, points: Array) -> Array:
    x = curve.values if len(curve.values) else np.arange(len(points), dtype=float)
    halves = np.diff(x) / 2 if len(x) > 1 else np.array([0.5])
    return np.concatenate([x[:1] - halves[0], x[:-1] + halves[: len(x) - 1], x[-1:] + halves[-1]])


def _at_rows(surface: PairSurface) -> Array:
    """The effects in the cells that hold the sampled rows, as (outputs, rows)."""
    places = np.array(list(map(_places, surface.curves, surface.points, surface.sampled)))
    edges = map(_edges, surface.curves, surface.points)
    known = places[:, ~np.isnan(places).any(axis=0)]
    if not known.size:
        return surface.effects.reshape(len(surface.effects), -1)
    first, second = (own[1:-1].searchsorted(each) for own, each in zip(edges, known))
    return surface.effects[:, first, second]


def _draw_rows(axes: Axes, surface: PairSurface) -> None:
    """Rows that share a value or a level are spread over its cell."""
    random, places = np.random.default_rng(0), []
    for curve, points, sampled in zip(surface.curves, surface.points, surface.sampled):
        width = 0 if curve.is_binned else np.diff(_edges(curve, points)).min()
        jitter = random.uniform(-_JITTER, _JITTER, len(sampled)) * width
        places.append(_places(curve, points, sampled) + jitter)
    axes.plot(
        *places, ".", color=style.BLACK, markersize=1.5, alpha=0.4, scalex=False, scaley=False
    )


def _mark_axis(axis: Axis, curve: EffectCurve, points: Array) -> None:
    axis.set_label_text(shortened(curve.label, 28), size=9.5)
    axis.set_tick_params(labelsize=8.5)
    if len(curve.values):
        mark_number_axis(axis, curve)
    else:
        style.mark_levels(axis, [curve.levels[at] for at in points])
