"""Features that cover each likely term evenly, and so carry its broad shape.

A search finds a few sharp features, but misses an effect that is spread thinly over many. Here a
curve is a random walk over its column's quantiles, and a surface the product of two such walks.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from regpath.arrays import TINY, Array
from regpath.fitting.auto.candidates import Candidate, Side, curve_intervals, quantile_knots
from regpath.fitting.auto.searched_columns import SearchedColumns
from regpath.prepare.column import Ramp

_MOST_INTERVALS, _PAIR_INTERVALS, _EVEN_LEVELS, _EVEN_PAIRS = 24, 4, 24, 48
# The features of single columns and of pairs, as shares of the most that a search may hold.
_SINGLES_SHARE, _PRODUCTS_SHARE = 0.33, 0.45
# A step of a walk follows its share of the rows and, this far, its share of the range.
_BY_RANGE = 0.3
# The power of a column's importance, beside a feature's share of its block, in what is kept.
_SINGLES_POWER, _PRODUCTS_POWER = 0.5, 0.35


class Block(NamedTuple):
    """Features that have one prior variance between them: a term, or a number's line or ramps."""

    kind: str
    """line, basis (levels or a spline), curve or pair. The blocks of a kind should be alike."""
    columns: tuple[int, ...]


class EvenBasis(NamedTuple):
    """Some features, each with its block and its share of that block's prior variance."""

    candidates: Sequence[Candidate]
    blocks: Sequence[Block]
    shares: Array
    values: Array
    """Standardised, as (features, rows)."""


class _Feature(NamedTuple):
    candidate: Candidate
    block: Block
    share: float
    variance: float
    """That of its values, if the sides of a product were independent."""


class _Step(NamedTuple):
    """A centred ramp or level, with its share of the column's walk and its values' variance."""

    side: Side
    share: float
    variance: float


def even_basis(
    columns: SearchedColumns,
    curved: Sequence[int],
    paired: Sequence[int],
    importance: Array,
    most: int,
) -> EvenBasis:
    """The likeliest of the plan's own features, the ramps of the `curved`, and products."""

    def likeliest(features: Iterator[_Feature], power: float, share: float) -> list[_Feature]:
        weights = (importance**power).tolist()
        return sorted(
            features, key=lambda f: -f.share * math.prod(weights[i] for i in f.block.columns)
        )[: int(share * most)]

    features = likeliest(_singles(columns, curved), _SINGLES_POWER, _SINGLES_SHARE)
    features += likeliest(_products(columns, paired, importance), _PRODUCTS_POWER, _PRODUCTS_SHARE)
    candidates = [each.candidate for each in features]
    values = columns.features(candidates)
    values -= (values @ columns.shares)[:, None]
    variances = np.einsum("ij,ij,j->i", values, values, columns.shares) + TINY
    values /= np.sqrt(variances)[:, None]
    # A product of two sides that seldom meet has less than its share.
    shares = variances * [each.share / each.variance for each in features]
    return EvenBasis(candidates, [f.block for f in features], shares, values.astype(np.float32))


def _singles(columns: SearchedColumns, curved: Sequence[int]) -> Iterator[_Feature]:
    plan, deviations = columns.plan, columns.deviations
    for i in columns.values:
        own = [k for k in range(plan.starts[i], plan.starts[i + 1]) if deviations[k]]
        # A rare level is expected to differ as much as a common one, and so to explain less.
        sizes = np.ones(len(own)) if plan.columns[i].is_numeric else deviations[own] ** 2
        block = Block("basis" if len(own) > 2 else "line", (i,))
        yield from (_Feature(k, block, size, 1) for k, size in zip(own, sizes / sizes.sum()))
    for i in curved:
        intervals = min(curve_intervals(len(columns.shares)), _MOST_INTERVALS)
        # A lone step would be the line.
        if len(steps := _random_walk(columns, i, intervals)) > 1:
            for side, share, variance in steps:
                yield _Feature((Side(i, side.shape),), Block("curve", (i,)), share, variance)


def _products(
    columns: SearchedColumns, paired: Sequence[int], importance: Array
) -> Iterator[_Feature]:
    """The plan's own, and those of the important columns, which interact most (Chipman, 1996)."""
    plan = columns.plan
    for group, pair in enumerate(plan.given_pairs, len(plan.columns)):
        own = [k for k in range(plan.n_features)[plan.features_of(group)] if columns.deviations[k]]
        yield from (_Feature(k, Block("pair", pair), 1 / len(own), 1) for k in own)
    pairs = [pair for pair in combinations(paired, 2) if columns.may_pair(*pair)]
    pairs = sorted(pairs, key=lambda pair: -importance[[*pair]].prod())[:_EVEN_PAIRS]
    steps = {i: _pair_steps(columns, i) for i in {i for pair in pairs for i in pair}}
    for pair in pairs:
        for a, b in product(*map(steps.__getitem__, pair)):
            share, variance = a.share * b.share, a.variance * b.variance
            yield _Feature((a.side, b.side), Block("pair", pair), share, variance)


def _pair_steps(columns: SearchedColumns, i: int) -> list[_Step]:
    """A number's quartiles, or a category's commonest levels."""
    searched = {side.shape: side for side in columns.sides(i).sides}
    if columns.plan.columns[i].is_numeric:
        steps = _random_walk(columns, i, _PAIR_INTERVALS)
    else:
        steps = _steps(columns, [Side(i, level) for level in searched][:_EVEN_LEVELS], 1)
    # With the search's own origins, a product that it found is not added twice.
    return [step._replace(side=searched.get(step.side.shape, step.side)) for step in steps]


def _random_walk(columns: SearchedColumns, i: int, intervals: int) -> list[_Step]:
    """The ramps between a number's neighbouring knots."""
    x = np.sort(columns.values[i])
    if len(knots := quantile_knots(x, intervals)) == 2:
        # Nearly all rows are tied, as at 0. One step would be the line, led by its long tail.
        knots = quantile_knots(np.unique(x), intervals)
    ranks = (x.searchsorted(knots) + x.searchsorted(knots, "right")) / (2 * len(x))
    lengths = (1 - _BY_RANGE) * np.diff(ranks) + _BY_RANGE * np.diff(knots) / np.ptp(knots)
    return _steps(columns, [Side(i, Ramp(*ends)) for ends in pairwise(knots.tolist())], lengths)


def _steps(columns: SearchedColumns, sides: list[Side], priors: Array | float) -> list[_Step]:
    """Centres some sides. `priors` are the relative variances of their coefficients."""
    values = columns.features([(side,) for side in sides])
    means = values @ columns.shares
    variances = (values - means[:, None]) ** 2 @ columns.shares
    shares = priors * variances / (np.sum(priors * variances) + TINY)
    each = zip(sides, means.tolist(), shares.tolist(), variances.tolist())
    return [_Step(s._replace(origin=mean), share, own) for s, mean, share, own in each if share]
