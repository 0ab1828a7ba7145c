"""Each column's curve and each pair's surface in a few letters: the key `terms` of run.json."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import TIE, Array
from regpath.model.effect_curves import ColumnEffects, EffectCurve, PairSurface
from regpath.output.text import number, sketches

_BARS, _LEAST_GROUPED = 12, 9_999
# The shares of a number's rows at which a surface may be cut, well inside the data.
_CUTS = (0.04, 0.25, 0.5, 0.75, 0.96)
# Beside the tallest shape of its term, a lower one would be flat.
_LEAST_HEIGHT = 0.1


class _Shape(NamedTuple):
    """A curve as one line, or a surface as two."""

    columns: list[str]
    lines: Array
    along: list[str]
    """Where each line runs."""


def sketched_terms(effects: ColumnEffects, output: int) -> list[dict[str, Any]]:
    """The columns and pairs in use for one output, the most important first."""
    shapes = defaultdict(list)
    for curve in effects.curves:
        shapes[curve.column.source].append(_of_curve(curve, output))
    for surface in effects.surfaces:
        shapes[surface.name].append(_of_surface(surface, output))
    sizes = {name: float(own[output]) for name, own in effects.importances.items()}
    rounding = TIE * max(sizes.values(), default=0)
    sizes = {name: size for name, size in sizes.items() if size > rounding}
    # With one output they are in order already, in which rounding decides no tie.
    has_outputs = any(len(own) > 1 for own in effects.importances.values())
    return [
        {
            "term": name,
            "label": effects.label(name),
            "importance": sizes[name],
            "shapes": _sketched(shapes[name]),
        }
        for name in sorted(sizes, key=lambda name: -sizes[name] * has_outputs)
    ]


def _sketched(shapes: list[_Shape]) -> list[dict[str, Any]]:
    """The shapes of one term share a scale. The tallest is first."""
    height = max((np.ptp(shape.lines) for shape in shapes), default=0)
    return [
        {"columns": columns, "bars": sketches(lines, height), "along": along}
        for columns, lines, along in sorted(shapes, key=lambda shape: -np.ptp(shape.lines))
        if np.ptp(lines) >= _LEAST_HEIGHT * height
    ]


def _label(curve: EffectCurve) -> str:
    return curve.label + ": trend" * (curve.column.kind == "date")


def _name(curve: EffectCurve, point: int) -> str:
    if name := curve.point_names[point]:
        return name
    # A year has no comma.
    value = curve.values[point]
    return f"{value:.4g}" if abs(value) < _LEAST_GROUPED else number(value)


def _signed(effect: float) -> str:
    return "+" * bool(effect > 0) + number(effect, 2)


def _span(curve: EffectCurve, points: Array) -> str:
    """Names the first and the last of these points. Levels are in the order of their effects."""
    ends = dict.fromkeys(_name(curve, at) for at in (points[0], points[-1]))
    return (" to " if len(curve.values) else " < ").join(ends)


def _binned(curve: EffectCurve, points: Array, effects: Array) -> Array:
    """Turns (lines, points) into bars. Of many points, each is the mean of a share of the rows."""
    if len(points) > _BARS:
        rows = curve.rows[points] if len(curve.values) else np.ones(len(points))
        ends = np.append(0, np.cumsum(rows))
        cuts = np.linspace(0, ends[-1], _BARS + 1)
        sums = (np.append(0, np.cumsum(line * rows)) for line in effects)
        return np.diff([np.interp(cuts, ends, each) for each in sums]) / cuts[1]
    return effects


def _of_curve(curve: EffectCurve, output: int) -> _Shape:
    effects, n_values = curve.effects[output], len(curve.values)
    points = np.arange(n_values) if n_values else np.argsort(effects, kind="stable")
    along, lines = _span(curve, points), _binned(curve, points, effects[None, points])
    if curve.is_of_words:
        ends = dict.fromkeys([points[0], points[-1]])
        along = ", ".join(f"{_name(curve, at)} {_signed(effects[at])}" for at in ends)
        # A row without any of them has a bar too.
        lines = np.sort(np.append(lines, 0))[None]
    elif n_values and curve.levels and abs(effects[-1]) > TIE * np.abs(effects).max():
        along += f"; gaps {_signed(effects[-1])}"
    return _Shape([_label(curve)], lines, [along])


def _cuts(curve: EffectCurve, points: Array) -> Iterator[tuple[int, int]]:
    """The pairs of places among a column's `points` at which a surface may be cut."""
    places = np.arange(len(points))
    if len(curve.values) > len(_CUTS):
        shares = np.cumsum(curve.rows[points]) / curve.rows[points].sum()
        inner = np.unique(shares.searchsorted(_CUTS))
        places = inner if len(inner) > 1 else np.unique([0, *inner, places[-1]])
    return combinations(places.tolist(), 2) if len(places) > 1 else iter([(0, 0)])


def _of_surface(surface: PairSurface, output: int) -> _Shape:
    """Runs along the first column, at the two values of the second where that differs most."""
    (along, across), (points, others) = surface.curves, surface.points
    effects, rows = surface.effects[output].T, along.rows[points]
    first, second = max(
        _cuts(across, others), key=lambda at: np.subtract(*effects[list(at)]) ** 2 @ rows
    )
    order = np.arange(len(points))
    if not len(along.values):
        order = np.argsort(effects[first] - effects[second], kind="stable")
    lines = _binned(along, points[order], effects[[first, second]][:, order])
    # A number's range stands beside its own curve, but these levels have an order of their own.
    texts = [f"at {_name(across, others[at])}" for at in (first, second)]
    texts[0] += f": {_span(along, points[order])}" * (not len(along.values))
    return _Shape([_label(along), _label(across)], lines, texts)
