"""What a pass over the training rows adds up, to describe a model by its columns.

Its size depends on the columns in use, and not on the rows.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.prepare.cell_values import TRANSFORMS
from regpath.prepare.column import Inputs
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Plan
from regpath.read.values import SparseValues, Values

POINTS = 101
_FEW_VALUES, _FEW_WHOLE_VALUES = 20, 100
# Beyond so many plain numbers in use, they are tallied all at once, at a few points each.
_MANY_LINES, _POINTS_OF_MANY = 100, 5
_HOURS = 24

Span = tuple[float, float]


class Spread(NamedTuple):
    """How a number's rows lie over its values, after any transform."""

    values: Array
    rows: Array
    is_rounded: bool
    """Whether it has many values, so that each was moved to the nearest point of a grid."""
    gap_rows: int
    gap_weight: float
    gap_features: Array
    """The weighted sum of the column's features, over the rows with a gap."""


class ColumnTally(NamedTuple):
    """The sums of some rows."""

    weight: float
    squares: Array
    """The weighted sum of the squared effects, as (outputs, groups in use)."""
    level_rows: dict[int, Array]
    spreads: dict[int, Spread]
    line_rows: Array
    """The rows nearest to each of `Tallier.line_points`."""
    joint_squares: dict[str, Array]
    """As `squares`, for each of the `Tallier.terms` that has several groups."""
    sampled: dict[int, Array]
    """For each column of a pair, its numbers or codes in an even sample of the rows."""


class _Block(NamedTuple):
    codes: Array
    features: Callable[[int], Array]
    """Gives those of a numeric column, which its pairs ask for again."""


@frozen
class Tallier:
    """Tallies blocks of rows for one model. It is sent to workers, so it holds no data.

    A group of features is that of a column or of a pair, as in `Plan.groups`.
    """

    plan: Plan
    imputer: Imputer
    means: Array
    coefs: Array
    """As (outputs, features)."""
    spans: Mapping[str, Span | None]
    """Each column's least and greatest value, where they are known."""

    @cached_property
    def slopes(self) -> Array:
        return self.plan.slopes_at_means(self.coefs, self.means)

    @cached_property
    def groups(self) -> list[int]:
        """The groups in use: those with a coefficient, and the columns of such pairs."""
        active = np.unique(self.plan.groups[self.coefs.any(axis=0)]).tolist()
        return sorted({*active, *(i for group in active for i in self.plan.columns_of(group))})

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The table's columns and pairs in use, each with its positions among the `groups`."""
        found = defaultdict(list)
        for at, group in enumerate(self.groups):
            found[self.plan.term_of(group)].append(at)
        return found

    @cached_property
    def _joint_terms(self) -> dict[int, str]:
        """The term of each group that shares one, as a date's trend and weekday do."""
        is_derived = any(column.part for column in self.plan.columns)
        shared = self.terms.items() if is_derived else ()
        return {at: name for name, places in shared if len(places) > 1 for at in places}

    @cached_property
    def paired_columns(self) -> list[int]:
        """The columns of the pairs in use."""
        pairs = (group for group in self.groups if group >= len(self.plan.columns))
        return sorted({i for group in pairs for i in self.plan.columns_of(group)})

    @cached_property
    def lines(self) -> list[int]:
        """The columns in use that are their own one feature, if there are many."""
        plan = self.plan
        columns = ((i, plan.columns[i]) for i in self.groups if i < len(plan.columns))
        found = [
            i
            for i, c in columns
            if c.kind == "number"
            and self.spans.get(c.name)
            and plan.starts[i + 1] - plan.starts[i] == 1
            if not (c.transform or c.has_gaps or c.spline_df)
        ]
        return found if len(found) > _MANY_LINES else []

    @cached_property
    def line_points(self) -> Array:
        spans = np.array([self.spans[self.plan.columns[i].name] for i in self.lines], float)
        low, high = spans.reshape(-1, 2).T
        return np.linspace(low, high, _POINTS_OF_MANY, axis=1)

    @cached_property
    def _others(self) -> list[tuple[int, int]]:
        lines = set(self.lines)
        return [(at, group) for at, group in enumerate(self.groups) if group not in lines]

    @np.errstate(all="ignore")
    def grid(self, i: int) -> Array | None:
        """Even points over a number's transformed range, if that is known, and its ramps' knots."""
        column, limits = self.plan.columns[i], self.imputer.limits
        forward = TRANSFORMS[column.transform][0] if column.transform else np.asarray
        if limits is not None:
            ends = limits[:, self.plan.input_rows[i]]
        elif column.spline_df:
            ends = self.imputer.splines[column.name].knots[[0, -1]]
        elif (span := self.spans[column.name]) is None:
            return None
        elif not np.isfinite(ends := forward(span)).all():
            # A row that was dropped for its gaps may lie where the transform is undefined.
            inside = forward(np.linspace(*span, POINTS))
            ends = inside[np.isfinite(inside)][[0, -1]]
        points = np.linspace(ends[0], ends[1], POINTS)
        return np.union1d(points, column.ramps) if column.ramps else points

    def number_features(self, i: int, values: Array, is_gap: Array | None = None) -> Array:
        """The features of the numeric column `i`, as (features, values)."""
        plan = self.plan
        if plan.starts[i + 1] - plan.starts[i] == 1 and not plan.columns[i].spline_df:
            return values[None]
        alone = replace(plan.without_products(), columns=(plan.columns[i],))
        gaps, codes = {} if is_gap is None else {0: is_gap}, np.empty((0, len(values)), int)
        return alone.feature_values(Inputs(values[None], codes, self.imputer.splines, gaps))

    def _is_category(self, i: int) -> bool:
        return self.plan.columns[i].kind == "category"

    def _codes(self, i: int, block: _Block) -> Array:
        return block.codes[self.plan.input_rows[i]]

    def _values(self, filled: Inputs, i: int) -> Array:
        k = self.plan.input_rows[i]
        return self.number_features(i, filled.numbers[k], filled.gaps.get(k))

    def _times(self, coefs: Array, i: int, block: _Block) -> Array:
        """Multiplies coefficients by a column's first features, without writing out indicators."""
        if self._is_category(i):
            return self.plan.by_level(self.plan.columns[i], coefs)[..., self._codes(i, block)]
        return coefs @ block.features(i)[: coefs.shape[-1]]

    def _of_pair(self, group: int, block: _Block) -> Array:
        """The products of the centred factors times their coefficients, with a mean of 0."""
        plan, (a, b) = self.plan, self.plan.columns_of(group)
        of_a, of_b = (self.means[plan.factors(i)] for i in (a, b))
        coefs = plan.pair_matrix(group, own := self.coefs[:, plan.features_of(group)])
        moved = self._times(coefs @ of_b, a, block) + self._times(of_a @ coefs, b, block)
        shift = of_a @ coefs @ of_b - own @ plan.covariances(group, self.means)
        return self._of_products(coefs, a, b, block) - moved + shift[:, None]

    def _of_products(self, coefs: Array, a: int, b: int, block: _Block) -> Array:
        if self._is_category(a) and self._is_category(b):
            plan = self.plan
            by_second = plan.by_level(plan.columns[b], coefs).swapaxes(1, 2)
            table = plan.by_level(plan.columns[a], by_second)
            return table[:, self._codes(b, block), self._codes(a, block)]
        if self._is_category(a):
            a, b, coefs = b, a, coefs.swapaxes(1, 2)
        factors = block.features(a)[: coefs.shape[1]]
        return (self._times(coefs, b, block) * factors).sum(axis=1)

    def __call__(self, inputs: Inputs, weights: Array | None, sampled: Array) -> ColumnTally:
        """Tallies a block, and leaves it as it is. Of the `sampled` rows, it keeps the pairs."""
        numbers = inputs.numbers
        n_rows, filled, rows = numbers.shape[1], inputs, self.plan.input_rows
        if self.plan.gap_columns or self.plan.is_expanded:
            copied = numbers.take(np.arange(n_rows), -1)
            filled = self.imputer.apply(Inputs(copied, inputs.codes))
        features = partial(self._values, filled)
        block = _Block(filled.codes, cache(features) if self.paired_columns else features)
        weights = np.ones(n_rows) if weights is None else weights
        squares, line_rows = np.zeros((len(self.coefs), len(self.groups))), np.zeros(0, int)
        level_rows, spreads, joint = {}, {}, defaultdict[str, Any](float)
        for at, group in self._others:
            own = self.plan.features_of(group)
            coefs = self.slopes[:, own]
            if group >= len(self.plan.columns):
                effects = self._of_pair(group, block)
            else:
                effects = self._times(coefs, group, block) - (coefs @ self.means[own])[:, None]
                if self._is_category(group):
                    n_levels = len(self.plan.columns[group].all_levels)
                    codes = self._codes(group, block)
                    level_rows[group] = np.bincount(codes[codes >= 0], minlength=n_levels)
                else:
                    spreads[group] = self._spread(group, numbers, filled, weights)
            squares[:, at] = effects**2 @ weights
            if at in self._joint_terms:
                joint[self._joint_terms[at]] += effects
        if self.lines:
            of_features, line_rows = self._of_lines(numbers, weights)
            slopes = self.slopes[:, self.plan.starts[self.lines]]
            squares[:, np.searchsorted(self.groups, self.lines)] = slopes**2 * of_features
        joint_squares = {name: effects**2 @ weights for name, effects in joint.items()}
        kept = {
            i: (self._codes(i, block) if self._is_category(i) else numbers[rows[i]])[sampled]
            for i in (self.paired_columns if len(sampled) else ())
        }
        weight = float(weights.sum())
        return ColumnTally(weight, squares, level_rows, spreads, line_rows, joint_squares, kept)

    def _of_lines(self, numbers: Values, weights: Array) -> tuple[Array, Array]:
        """The lines' centred squares, and their rows by point. Sparse zeros count all at once."""
        places, n_lines = [self.plan.input_rows[i] for i in self.lines], len(self.lines)
        means, low = self.means[self.plan.starts[self.lines]], self.line_points[:, 0]
        steps = self.line_points[:, 1] - low
        steps[steps == 0] = 1

        def cells(lines: Array, values: Array) -> Array:
            nearest = np.rint((values - low[lines]) / steps[lines]).clip(0, _POINTS_OF_MANY - 1)
            return (lines * _POINTS_OF_MANY + nearest.astype(int)).ravel()

        every, size = np.arange(n_lines), n_lines * _POINTS_OF_MANY
        if not isinstance(numbers, SparseValues):
            values = numbers[places]
            rows = np.bincount(cells(every[:, None], values), minlength=size)
            return (values - means[:, None]) ** 2 @ weights, rows
        stored = numbers.matrix[:, places].tocoo()
        lines, own = stored.col, weights[stored.row]
        rows = np.bincount(cells(lines, stored.data), minlength=size)
        rows[cells(every, np.zeros(n_lines))] += len(weights) - np.bincount(lines, None, n_lines)
        on_zeros = np.maximum(weights.sum() - np.bincount(lines, own, n_lines), 0)
        squares = np.bincount(lines, own * (stored.data - means[lines]) ** 2, n_lines)
        return squares + on_zeros * means**2, rows

    def _spread(self, i: int, numbers: Values, filled: Inputs, weights: Array) -> Spread:
        values = numbers[self.plan.input_rows[i]]
        is_gap = np.isnan(values)
        known, fills = values[~is_gap], filled.numbers[self.plan.input_rows[i]][is_gap]
        features = np.zeros(self.plan.starts[i + 1] - self.plan.starts[i])
        if len(fills):
            features = self.number_features(i, fills, np.ones(len(fills), bool)) @ weights[is_gap]
        # The first rows usually show that there are many values, which spares a sort.
        is_many = not _are_few(np.unique(known[: 4 * _FEW_WHOLE_VALUES]))
        counted = self._counted(i, known, None, is_many)
        return Spread(*counted, len(fills), weights[is_gap].sum(), features)

    def _counted(
        self, i: int, values: Array, rows: Array | None, is_rounded: bool
    ) -> tuple[Array, Array, bool]:
        if not is_rounded and _are_few(distinct := np.unique(values)):
            return distinct, np.bincount(distinct.searchsorted(values), rows).astype(int), False
        if (grid := self.grid(i)) is not None:
            return grid, rows_nearest(grid, values, rows), True
        # Only dates have no known range.
        hours, places = np.unique(np.rint(values * _HOURS), return_inverse=True)
        return hours / _HOURS, np.bincount(places, rows).astype(int), True

    def merged(self, a: ColumnTally, b: ColumnTally) -> ColumnTally:
        spreads = {}
        for i, one in a.spreads.items():
            other = b.spreads[i]
            values, rows = np.append(one.values, other.values), np.append(one.rows, other.rows)
            spreads[i] = Spread(
                *self._counted(i, values, rows, one.is_rounded or other.is_rounded),
                one.gap_rows + other.gap_rows,
                one.gap_weight + other.gap_weight,
                one.gap_features + other.gap_features,
            )
        level_rows = {i: rows + b.level_rows[i] for i, rows in a.level_rows.items()}
        line_rows = a.line_rows + b.line_rows
        joint = {name: own + b.joint_squares[name] for name, own in a.joint_squares.items()}
        kept = a.sampled | {
            i: np.append(a.sampled.get(i, own[:0]), own) for i, own in b.sampled.items()
        }
        weight, squares = a.weight + b.weight, a.squares + b.squares
        return ColumnTally(weight, squares, level_rows, spreads, line_rows, joint, kept)


def _are_few(distinct: Array) -> bool:
    """Whether each value is listed. A rating table needs every age, and none between."""
    return len(distinct) <= (_FEW_VALUES if (distinct % 1).any() else _FEW_WHOLE_VALUES)


def rows_nearest(grid: Array, values: Array, rows: Array | None) -> Array:
    """Counts the rows that are nearest to each point of an ascending grid."""
    nearest = np.searchsorted(grid[:-1] + np.diff(grid) / 2, values)
    return np.bincount(nearest, rows, len(grid)).astype(int)
