"""A model by column: how much each column in use matters, and its effect at each value or level."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.frozen import cached_property, frozen
from regpath.model.column_tally import POINTS, ColumnTally, Spread, Tallier, rows_nearest
from regpath.prepare.calendar_parts import CALENDAR_PARTS
from regpath.prepare.cell_values import TRANSFORMS
from regpath.prepare.column import Column, Part
from regpath.prepare.feature_names import GAP_LEVEL
from regpath.prepare.plan import Plan
from regpath.prepare.words import WORD

_MOST_SURFACES, _MOST_SURFACE_LEVELS = 100, 8


@frozen
class EffectCurve:
    """One column's partial dependence (Friedman, 2001), at some points.

    The points are its `values` and then its `levels`. A number's only level is that of its gaps.
    """

    column: Column
    features: slice
    values: Array
    """In the column's own units; for a date, days since 1970."""
    levels: list[str]
    rows: Array
    """The training rows at each point, or nearest to it."""
    effects: Array
    """The contributions as (outputs, points), with a mean of 0 over the training rows."""
    centred: Array | None
    """The features less their means, as (features, points). None for very many levels."""
    is_binned: bool = False
    """Whether the values are a grid, and not those that occur."""
    reach: Array | None = None
    """The half-widths of the effects' intervals."""

    @property
    def times(self) -> Array:
        """The values of a date, to the second."""
        return np.rint(self.values * 86_400).astype("datetime64[s]")

    @property
    def part(self) -> str:
        """The kind of its column, if that is derived: a part of a date, or a word."""
        return self.column.part.kind if self.column.part else ""

    @property
    def label(self) -> str:
        """Its column's name, with any part: date: weekday."""
        return self.column.part.label if self.column.part else self.column.name

    @property
    def is_of_words(self) -> bool:
        return self.column.kind == "text"

    @cached_property
    def point_names(self) -> list[str]:
        """What each point is called: a level, an ISO date, a weekday. A plain number has none."""
        values, names = self.values, [""] * len(self.values)
        if self.part in CALENDAR_PARTS:
            names = list(map(CALENDAR_PARTS[self.part].name, values.tolist()))
        elif self.part:
            names = ["yes" if value else "no" for value in values]
        elif self.column.kind == "date":
            unit: Any = "D" if not (values % 1).any() or np.ptp(values) >= len(values) else "s"
            names = np.datetime_as_string(self.times, unit).tolist()
        return names + self.levels


@frozen
class GroupEffect:
    """The features of a column or pair that is in use, and how much they matter."""

    name: str
    features: slice
    importance: Array
    """For each output, the weighted standard deviation of their part of the linear predictor."""
    n_basis: int
    """How many of the first features are those of a curve, and mean little one by one."""


@frozen
class PairSurface:
    """What a pair adds to the curves of its two columns, at some of their points.

    The column with more values comes first.
    """

    name: str
    """That of its term, as in `ColumnEffects.importances`."""
    curves: tuple[EffectCurve, EffectCurve]
    points: tuple[Array, Array]
    """The positions among each curve's points: its values, or its commonest levels."""
    effects: Array
    """As (outputs, first's points, second's points)."""
    sampled: tuple[Array, Array]
    """Some training rows: each column's values, or the positions of its levels."""


@frozen
class ColumnEffects:
    """The groups and the curves of the columns in use, each with the most important first."""

    groups: list[GroupEffect]
    curves: list[EffectCurve]
    importances: dict[str, Array]
    """By column of the table and by pair of them. Derived columns count as their source."""
    surfaces: list[PairSurface]

    def label(self, term: str) -> str:
        """What people call one of the `importances`: Age, Age × Income."""
        is_column = any(curve.column.source == term for curve in self.curves)
        return term if is_column else term.replace("*", " × ")

    @property
    def layout(self) -> list[dict[str, Any]]:
        """Where each group's features are, as run.json has it."""
        return [
            {
                "column": g.name,
                "start": g.features.start,
                "stop": g.features.stop,
                "basis": g.n_basis,
            }
            for g in self.groups
        ]


def term_importances(tallier: Tallier, tally: ColumnTally) -> dict[str, Array]:
    """The standard deviation of the effect of each column or pair in use, for each output."""
    squares = {name: tally.squares[:, places[0]] for name, places in tallier.terms.items()}
    return {k: np.sqrt(own / tally.weight) for k, own in (squares | tally.joint_squares).items()}


def column_effects(tallier: Tallier, tally: ColumnTally, most_centred: int) -> ColumnEffects:
    """`most_centred` is the most levels of a category whose centred features are written out."""
    importances, by_term = np.sqrt(tally.squares / tally.weight), term_importances(tallier, tally)
    names = np.array(list(by_term), object)[_ranks(np.array(list(by_term.values())).T)].tolist()
    group_ranks = np.argsort(_ranks(importances))
    order = [at for name in names for at in sorted(tallier.terms[name], key=group_ranks.item)]
    curves = dict(_curves(tallier, tally, most_centred))
    ranked = [tallier.groups[at] for at in order]
    by_size = (tallier.groups[at] for at in np.argsort(group_ranks))
    pairs = [group for group in by_size if group not in curves and tally.sampled]
    return ColumnEffects(
        [_group(tallier, group, importances[:, at]) for at, group in zip(order, ranked)],
        list(_with_words_joined(tallier.plan, [curves[g] for g in ranked if g in curves])),
        {name: by_term[name] for name in names},
        [_surface(tallier, tally, group, curves) for group in pairs[:_MOST_SURFACES]],
    )


def _ranks(importances: Array) -> Array:
    """Orders (outputs, items) from the largest down. Rounding must not decide a tie."""
    shares = np.atleast_2d(importances).max(axis=0) / (importances.max(initial=0) or 1)
    return np.argsort(-shares.astype(np.float32), kind="stable")


def _with_words_joined(plan: Plan, curves: list[EffectCurve]) -> Iterator[EffectCurve]:
    """Gives a text one curve. Its levels are its words, and an effect is what a word adds."""
    by_text = defaultdict(list)
    for curve in curves:
        if curve.part == WORD:
            by_text[curve.column.source].append(curve)
    for curve in curves:
        if curve.part != WORD:
            yield curve
        if curve.part != WORD or curve is not (own := by_text[curve.column.source])[0]:
            continue
        source = plan.source_of(curve.column)
        # Beside a category's own curve, its words need a name.
        part = Part(source.name, WORD) if source.levels else None
        starts = [curve.features.start for curve in own]
        yield EffectCurve(
            Column(source.name, "text", part=part),
            slice(min(starts), max(starts) + 1),
            np.empty(0),
            [curve.column.part.word for curve in own if curve.column.part],
            np.array([curve.rows[-1] for curve in own]),
            np.column_stack([curve.effects[:, -1] - curve.effects[:, 0] for curve in own]),
            None,
        )


def _surface(
    tallier: Tallier, tally: ColumnTally, group: int, curves: dict[int, EffectCurve]
) -> PairSurface:
    plan, means, (a, b) = tallier.plan, tallier.means, tallier.plan.columns_of(group)
    own = tallier.coefs[:, plan.features_of(group)]
    effects, points, sampled = plan.pair_matrix(group, own), {}, {}
    for i in (b, a):
        curve, column, of_column = curves[i], plan.columns[i], means[plan.factors(i)]
        if curve.centred is not None and column.is_numeric:
            points[i] = np.arange(len(curve.values))
            effects = effects @ curve.centred[: len(of_column), points[i]]
        else:
            points[i] = np.sort(np.argsort(-curve.rows, kind="stable")[:_MOST_SURFACE_LEVELS])
            by_level = plan.by_level(column, effects)[..., points[i]]
            effects = by_level - (effects @ of_column)[..., None]
        effects = effects.swapaxes(1, 2)
        sampled[i] = _in_own_units(column, tally.sampled[i])
    effects = effects - (own @ plan.covariances(group, means))[:, None, None] + 0.0
    if len(curves[b].values) > len(curves[a].values):
        a, b, effects = b, a, effects.swapaxes(1, 2)
    name, both = plan.term_of(group), (curves[a], curves[b])
    return PairSurface(name, both, (points[a], points[b]), effects, (sampled[a], sampled[b]))


def _in_own_units(column: Column, values: Array) -> Array:
    return TRANSFORMS[column.transform][1](values) if column.transform else values


def _group(tallier: Tallier, group: int, importance: Array) -> GroupEffect:
    columns = [tallier.plan.columns[i] for i in tallier.plan.columns_of(group)]
    own = tallier.plan.features_of(group)
    n_basis = (
        own.stop - own.start - columns[0].has_flag if columns[0].ramps else columns[0].spline_df
    )
    if len(columns) > 1:
        n_basis = (own.stop - own.start) * any(c.spline_df or c.ramps for c in columns)
    return GroupEffect("*".join(column.name for column in columns), own, importance, n_basis)


def _curves(
    tallier: Tallier, tally: ColumnTally, most_centred: int
) -> Iterator[tuple[int, EffectCurve]]:
    plan, means = tallier.plan, tallier.means
    slopes = tallier.slopes
    for i, rows in tally.level_rows.items():
        column, own, centred = plan.columns[i], plan.features_of(i), None
        levels = [*column.levels, *[GAP_LEVEL] * column.missing_level]
        effects = plan.by_level(column, slopes[:, own]) - (slopes[:, own] @ means[own])[:, None]
        if len(levels) <= most_centred:
            centred = plan.by_level(column, np.eye(own.stop - own.start)) - means[own, None]
        yield i, EffectCurve(column, own, np.empty(0), levels, rows, effects + 0.0, centred)
    for i, spread in tally.spreads.items():
        yield i, _of_number(tallier, i, spread, slopes)
    line_rows = tally.line_rows.reshape(tallier.line_points.shape)
    for i, points, rows in zip(tallier.lines, tallier.line_points, line_rows):
        own, values = plan.features_of(i), points[rows > 0]
        centred = values[None] - means[own]
        effects = slopes[:, own] @ centred + 0.0
        yield i, EffectCurve(plan.columns[i], own, values, [], rows[rows > 0], effects, centred)


def _of_number(tallier: Tallier, i: int, spread: Spread, slopes: Array) -> EffectCurve:
    column, own = tallier.plan.columns[i], tallier.plan.features_of(i)
    points, rows, levels = spread.values, spread.rows, []
    if spread.is_rounded and tallier.grid(i) is None:
        points = np.linspace(points[0], points[-1], POINTS)
        rows = rows_nearest(points, spread.values, rows)
    features = tallier.number_features(i, points)
    if spread.gap_weight:
        features = np.column_stack([features, spread.gap_features / spread.gap_weight])
        rows, levels = np.append(rows, spread.gap_rows), [GAP_LEVEL]
    values = _in_own_units(column, points)
    centred = features - tallier.means[own, None]
    effects = slopes[:, own] @ centred + 0.0
    return EffectCurve(column, own, values, levels, rows, effects, centred, spread.is_rounded)


def combinations(plan: Plan, means: Array, curve: EffectCurve) -> Array:
    """The weights of the coefficients in each of a curve's effects, as (points, features)."""
    assert curve.centred is not None
    found = np.zeros((curve.centred.shape[1], plan.n_features))
    found[:, curve.features] = curve.centred.T
    for own, other in (plan.products, plan.products[::-1]):
        found[:, plan.starts[-1] :] += found[:, own] * means[other]
    return found
