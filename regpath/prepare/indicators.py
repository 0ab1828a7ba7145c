"""Builds a plan's features in sparse form, without the zeros of indicators or of sparse rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.prepare.plan import UNSEEN, Inputs, Plan
from regpath.read.values import SparseValues

_MOST_COMBINATIONS, _ROWS_FOR_EACH = 1_024, 100
# With more codes left than this share of the categories, they do not repay their making.
_WORTHWHILE = 0.67


class SplitFeatures(NamedTuple):
    """A plan's features in two blocks, one dense and one sparse."""

    dense: Array
    """(dense features, rows)"""
    sparse: Any
    """(rows, sparse features), as a CSR array: the indicators, and their products."""
    is_dense: Array


class _Entries(NamedTuple):
    """One value of each row among some features: its position there or -1, and the value."""

    width: int
    positions: Array | int
    values: Array | float

    def times(self, other: "_Entries") -> "_Entries":
        is_zero = (np.asarray(self.positions) < 0) | (np.asarray(other.positions) < 0)
        positions = np.where(is_zero, -1, self.positions * other.width + other.positions)
        return _Entries(self.width * other.width, positions, self.values * other.values)


def split_features(plan: Plan, filled: Inputs) -> SplitFeatures:
    """Splits the features of sparse inputs, or of a plan with indicators. It may overwrite them."""
    if isinstance(filled.numbers, SparseValues):
        count, n_rows = filled.numbers.shape
        return SplitFeatures(np.empty((0, n_rows)), filled.numbers.matrix, np.zeros(count, bool))
    dense, is_number = filled.numbers, np.ones(len(plan.columns), bool)
    is_number[plan.categories] = False
    numeric = plan
    if plan.is_expanded and len(dense):
        numeric = replace(plan, columns=tuple(plan.columns[i] for i in plan.numeric))
        dense = numeric.feature_values(filled._replace(codes=filled.codes[:0]))
    factors = {
        i: dense[start : start + (plan.columns[i].spline_df or 1)]
        for i, start in zip(plan.numeric if plan.has_products else (), numeric.starts)
        if not plan.columns[i].is_idle
    }
    sparse = indicators(plan, filled.codes, factors)
    return SplitFeatures(dense, sparse, plan.by_feature(is_number) > 0)


def indicators(plan: Plan, codes: Array, factors: dict[int, Array]) -> Any:
    """Builds `SplitFeatures.sparse`. `factors` are each numeric column's features in products."""
    from scipy.sparse import csr_array

    n_rows, by_column = codes.shape[1], {}
    for own, i in zip(codes, plan.categories):
        width = int(plan.starts[i + 1] - plan.starts[i])
        by_column[i] = [_Entries(width, plan.indicator_places(plan.columns[i], own), 1.0)]
    blocks = list(by_column.values())
    for i, features in factors.items():
        by_column[i] = [_Entries(len(features), k, values) for k, values in enumerate(features)]
    blocks += [
        [first.times(second) for first in by_column[a] for second in by_column[b]]
        for a, b in plan.pairs
        if not (a in factors and b in factors)
    ]
    entries = [each for block in blocks for each in block]
    index = np.int32 if max(n_rows * len(entries), plan.n_features) < 2**31 else np.int64
    positions, values = np.empty((n_rows, len(entries)), index), np.empty((n_rows, len(entries)))
    for k, each in enumerate(entries):
        positions[:, k], values[:, k] = each.positions, each.values
    is_stored, starts = positions >= 0, np.cumsum([0, *(block[0].width for block in blocks)])
    positions += np.repeat(starts[:-1], [len(block) for block in blocks]).astype(index)
    bounds = np.zeros(n_rows + 1, index)
    np.cumsum(is_stored.sum(axis=1), out=bounds[1:])
    return csr_array((values[is_stored], positions[is_stored], bounds), (n_rows, starts[-1]))


class _Joint(NamedTuple):
    codes: Array
    size: int
    members: list[int]


def joint_codes(plan: Plan, codes: Array) -> tuple[Any, Any] | None:
    """Factors the indicators as CSR arrays (rows, combinations) and (combinations, indicators).

    Categories with few levels occur in few combinations. With one code for each, a product reads
    fewer values of each row. None where that would not pay.
    """
    from scipy.sparse import csr_array

    n_rows = codes.shape[1]
    if plan.has_products or not len(codes):
        return None
    joints = _combined(codes, min(_MOST_COMBINATIONS, n_rows // _ROWS_FOR_EACH))
    if len(joints) > _WORTHWHILE * len(codes) or len(joints) * n_rows >= 2**31:
        return None
    starts = np.cumsum([0, *(joint.size for joint in joints)])
    levels = np.full((len(codes), starts[-1]), UNSEEN, np.int32)
    indices = np.empty((n_rows, len(joints)), np.int32)
    for at, (joint, start) in enumerate(zip(joints, starts)):
        indices[:, at] = start + joint.codes
        for member in joint.members:
            levels[member, indices[:, at]] = codes[member]
    bounds = np.arange(0, indices.size + 1, len(joints), dtype=np.int32)
    rows = csr_array((np.ones(indices.size), indices.ravel(), bounds), (n_rows, starts[-1]))
    return rows, indicators(plan, levels, {})


def _combined(codes: Array, most: int) -> list[_Joint]:
    """Merges the categories: each, the largest first, joins the first that stays within `most`."""
    joints: list[_Joint] = []
    for member in np.argsort(-codes.max(axis=1), kind="stable").tolist():
        own = _renumbered(codes[member] - UNSEEN, [member])
        for at, joint in enumerate(joints):
            if max(joint.size, own.size) <= most:
                both = _renumbered(joint.codes * own.size + own.codes, [*joint.members, member])
                if both.size <= most:
                    joints[at] = both
                    break
        else:
            joints.append(own)
    return joints


def _renumbered(codes: Array, members: list[int]) -> _Joint:
    places = np.cumsum(np.bincount(codes) > 0)
    return _Joint(places[codes] - 1, int(places[-1]), members)
