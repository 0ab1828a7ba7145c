"""The ramps and products that a search may take, and how far each would lower the loss.

They are far too many to write out. But each is nearly constant within a column's bins, so the
residuals' sums by bin give all their gradients at once.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeGuard

import numpy as np

from regpath.arrays import Array
from regpath.prepare.column import Ramp, ramp_values

# Knots follow the rows, as a ramp over a few would fit their noise. A pair has fewer, and only a
# category's commonest levels.
_ROWS_BY_KNOT, _MOST_KNOTS, _CURVE_BINS = 20, 512, 1024
_ROWS_BY_PAIR_KNOT, _MOST_PAIR_KNOTS, _PAIR_BINS, _PAIR_LEVELS = 40, 32, 64, 48
_FEWEST_KNOTS = 4
_CURVE_HINGES, _PAIR_HINGES = 16, 4
# Neighbouring ramps are nearly the same. Of the best, a round takes a few that differ.
_EXAMINED, _TAKEN_BY_CURVE, _TAKEN_BY_PAIR, _TOO_ALIKE = 150, 48, 12, 0.97
_CONSTANT = 1e-6
# What a product pays beside any other feature, as there are so many to choose from.
_PRODUCT_FACTOR = 1.5
# Standardised, a product that no training row really reaches would be huge in a new row.
_LEAST_SUM_OF_SQUARES = 0.5


class Side(NamedTuple):
    """A ramp of a number, or the indicator of a category's level, less an origin."""

    column: int
    shape: Ramp | int
    origin: float = 0.0

    def values(self, of_column: Array) -> Array:
        if isinstance(self.shape, Ramp):
            return ramp_values([self.shape], of_column)[0] - self.origin
        return (of_column == self.shape) - self.origin


Candidate = int | tuple[Side, ...]
"""A feature of the plan that the search starts from, or else a ramp or a product of two sides."""


def is_product(candidate: Candidate) -> TypeGuard[tuple[Side, Side]]:
    return not isinstance(candidate, int) and len(candidate) == 2


class Proposal(NamedTuple):
    strength: float
    """The l1 below which it would enter the model."""
    candidate: Candidate
    factor: float
    """Its penalty factor."""


def quantile_knots(x: Array, intervals: int) -> Array:
    """Values of `x` that cut it evenly: all of them, if they are few."""
    ordered = np.sort(x)
    if len(distinct := np.unique(ordered)) <= intervals + 1:
        return distinct
    return np.unique(ordered[np.linspace(0, len(x) - 1, intervals + 1).round().astype(int)])


def curve_intervals(n_rows: int) -> int:
    return int(np.clip(n_rows // _ROWS_BY_KNOT, _FEWEST_KNOTS, _MOST_KNOTS))


def _bins(x: Array, most: int) -> tuple[Array, Array]:
    """Each row's bin, and each bin's mean."""
    knots = quantile_knots(x, most)
    bins = np.searchsorted(knots[:-1] + np.diff(knots) / 2, x)
    return bins, knots + np.bincount(bins, x - knots[bins], len(knots)) / np.maximum(
        np.bincount(bins, minlength=len(knots)), 1
    )


def _ramps(knots: Array, n_hinges: int) -> Array:
    """Ramps of every scale, as (ramps, 2). The first spans the whole range, and so is the line.

    They rise over a half of the knots, a quarter and so on, or from a knot to an end. Wide ones
    make a smooth curve cheap, and narrow ones a step.
    """

    def cuts(parts: int) -> list[int]:
        return np.linspace(0, last, min(parts, last) + 1).round().astype(int).tolist()

    last = len(knots) - 1
    ends = [(0, last), *(each for k in cuts(n_hinges)[1:-1] for each in ((0, k), (k, last)))]
    for scale in range(1, (last - 1).bit_length() + 1):
        own = cuts(2**scale)
        ends += [*pairwise(own), *zip(own, own[2:])]
    return knots[np.array(list(dict.fromkeys(ends)))]


def _likeness(vectors: Array) -> Array:
    """The size of the cosine between each two vectors."""
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _CONSTANT)
    return np.abs(units @ units.T)


def _distinct(likeness: Array, most: int) -> Iterator[int]:
    """Picks from candidates, the best first, a few that differ from those picked before."""
    is_open, differs = np.ones(len(likeness), bool), likeness < _TOO_ALIKE
    for _ in range(most):
        if not is_open.any():
            return
        yield (best := int(is_open.argmax()))
        is_open &= differs[best]
        is_open[best] = False


def _strongest(strengths: Array, l1: float) -> Array:
    above = np.flatnonzero(strengths > l1)
    return above[np.argsort(-strengths[above], kind="stable")[:_EXAMINED]]


class CurveCandidates:
    """The ramps of one number."""

    def __init__(self, column: int, x: Array, shares: Array, factor: float) -> None:
        self._column, self._factor = column, factor
        self._ramps = _ramps(quantile_knots(x, curve_intervals(len(x))), _CURVE_HINGES)[1:]
        self._bins, means = _bins(x, _CURVE_BINS)
        weights = np.bincount(self._bins, shares, len(means))
        values = ramp_values(self._ramps, means)
        values -= (values @ weights)[:, None]
        values /= np.maximum(np.sqrt(values**2 @ weights), _CONSTANT)[:, None]
        self._values = values.astype(np.float32)

    def proposals(self, residuals: Array, l1: float) -> Iterator[Proposal]:
        """`residuals` are weighted, as (outputs, rows)."""
        sums = [np.bincount(self._bins, each, self._values.shape[1]) for each in residuals]
        gradients = np.array(sums, np.float32) @ self._values.T
        strengths = np.abs(gradients).max(axis=0) / self._factor
        best = _strongest(strengths, l1)
        for k in best[list(_distinct(_likeness(self._values[best]), _TAKEN_BY_CURVE))].tolist():
            side = Side(self._column, Ramp(*self._ramps[k].tolist()))
            yield Proposal(strengths[k], (side,), self._factor)


class Sides(NamedTuple):
    """What one column offers to its pairs."""

    sides: list[Side]
    bins: Array
    values: Array
    """As (sides, bins)."""
    likeness: Array

    @staticmethod
    def of_number(column: int, x: Array, shares: Array) -> "Sides":
        bins, means = _bins(x, _PAIR_BINS)
        intervals = int(np.clip(len(x) // _ROWS_BY_PAIR_KNOT, _FEWEST_KNOTS, _MOST_PAIR_KNOTS))
        ramps = _ramps(quantile_knots(x, intervals), _PAIR_HINGES)
        shapes = list(map(Ramp._make, ramps.tolist()))
        return Sides._centred(column, shapes, bins, ramp_values(ramps, means), shares)

    @staticmethod
    def of_category(column: int, codes: Array, shares: Array, coded: Array) -> "Sides":
        """`coded` are the levels that may have an indicator."""
        weights = np.bincount(codes, shares, coded.max() + 1)
        levels = coded[np.argsort(-weights[coded], kind="stable")[:_PAIR_LEVELS]]
        levels = levels[weights[levels] > 0][: 1 if np.count_nonzero(weights) == 2 else None]
        places = np.full(len(weights), len(levels))
        places[levels] = np.arange(len(levels))
        values = np.eye(len(levels), len(levels) + 1)
        return Sides._centred(column, levels.tolist(), places[codes], values, shares)

    @staticmethod
    def _centred(
        column: int, shapes: Sequence[Ramp | int], bins: Array, values: Array, shares: Array
    ) -> "Sides":
        """Takes each shape from its mean, so that a product adds little to the two curves."""
        means = values @ np.bincount(bins, shares, values.shape[1])
        sides = [Side(column, shape, mean) for shape, mean in zip(shapes, means.tolist())]
        values = values - means[:, None]
        return Sides(sides, bins, values, _likeness(values))


class PairCandidates:
    """The products of one pair of columns."""

    def __init__(self, first: Sides, second: Sides, shares: Array, factor: float) -> None:
        self._first, self._second, self._factor = first, second, factor * _PRODUCT_FACTOR
        self._cells = first.bins * second.values.shape[1] + second.bins
        a, b, weights = first.values, second.values, self._by_cell(shares)
        variances = a**2 @ weights @ b.T**2 - (a @ weights @ b.T) ** 2
        self._deviations = np.where(
            variances * len(shares) > _LEAST_SUM_OF_SQUARES, np.abs(variances) ** 0.5, np.inf
        )

    def _by_cell(self, values: Array) -> Array:
        shape = self._first.values.shape[1], self._second.values.shape[1]
        return np.bincount(self._cells, values, shape[0] * shape[1]).reshape(shape)

    def proposals(self, residuals: Array, l1: float) -> Iterator[Proposal]:
        a, b = self._first.values, self._second.values
        gradients = np.array([a @ self._by_cell(each) @ b.T for each in residuals])
        strengths = (np.abs(gradients).max(axis=0) / self._deviations).ravel() / self._factor
        best = _strongest(strengths, l1)
        of_a, of_b = np.divmod(best, len(b))
        of_first, of_second = self._first.likeness[of_a], self._second.likeness[of_b]
        for k in _distinct(of_first[:, of_a] * of_second[:, of_b], _TAKEN_BY_PAIR):
            sides = self._first.sides[of_a[k]], self._second.sides[of_b[k]]
            yield Proposal(strengths[best[k]], sides, self._factor)
