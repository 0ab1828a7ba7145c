"""Chooses between a dense and a sparse design for prepared rows. Nothing else chooses."""

import numpy as np

from regpath.arrays import Array
from regpath.prepare.column import UNSEEN
from regpath.prepare.indicators import joint_codes, split_features
from regpath.prepare.plan import Inputs, Plan
from regpath.read.values import SparseValues
from regpath.solve.designs.dense import DenseDesign
from regpath.solve.designs.design import Design

SPARSE_FROM_VALUES = 1_000_000
"""A design of fewer values is dense, as it would not repay importing SciPy's sparse arrays."""
# The most non-zeros, as a share, at which sparse products are quicker. With more features than
# rows, the dense methods factor a matrix of rows by rows, and so stay ahead for longer.
_DENSITY, _WIDE_DENSITY = 0.2, 0.01
# The values in one batch of rows with an unseen level.
_UNSEEN_BATCH_VALUES = 1_000_000
# Rows that come sparse stay so, until an array would take about as little memory.
_GIVEN_DENSITY = 0.5


def _has_density(plan: Plan, density: float) -> bool:
    """Whether at most this share of the features is non-zero in a row."""
    return plan.values_per_row <= (_GIVEN_DENSITY if plan.is_sparse else density) * plan.n_features


def _suits_sparse(plan: Plan, rows: int, density: float) -> bool:
    return plan.n_features * rows >= SPARSE_FROM_VALUES and _has_density(plan, density)


def fits_sparsely(plan: Plan, rows: int) -> bool:
    """Whether a fit of so many rows takes a sparse design."""
    return _suits_sparse(plan, rows, _DENSITY if plan.n_features < rows else _WIDE_DENSITY)


def row_width(plan: Plan) -> int:
    """The 8-byte numbers that a row takes up in a block of many."""
    return 2 * plan.values_per_row if _has_density(plan, _DENSITY) else plan.n_features


def _is_quicker_sparse(plan: Plan, filled: Inputs) -> bool:
    """Whether products are quicker with a sparse design of these rows.

    New rows may be sparse where the training rows were not, and the other way round.
    """
    numbers, rows = filled.numbers, filled.numbers.shape[1]
    if isinstance(numbers, SparseValues):
        size = plan.n_features * rows
        return size >= SPARSE_FROM_VALUES and numbers.matrix.nnz <= _GIVEN_DENSITY * size
    return not plan.is_sparse and _suits_sparse(plan, rows, _DENSITY)


def design_to_fit(
    plan: Plan, filled: Inputs, spare: int, sparse: bool, many_passes: bool
) -> Design:
    """The design of the training rows. For `many_passes`, small categories share a joint code."""
    if not (sparse and many_passes):
        return design_of(plan, filled, spare, sparse)
    from regpath.solve.designs.sparse import SparseDesign

    return SparseDesign.of(*split_features(plan, filled), joint_codes(plan, filled.codes))


def design_of(plan: Plan, filled: Inputs, spare: int = 0, sparse: bool | None = None) -> Design:
    """The design of some rows. It may overwrite the inputs.

    `spare` says how many features will be appended. Without `sparse`, the design is of the kind
    whose products are quickest.
    """
    if _is_quicker_sparse(plan, filled) if sparse is None else sparse:
        from regpath.solve.designs.sparse import SparseDesign

        return SparseDesign.of(*split_features(plan, filled))
    return DenseDesign(plan.feature_values(filled, spare), spare)


def unseen_inputs(plan: Plan, filled: Inputs) -> list[tuple[Array, Inputs]]:
    """Copies of the rows with an unseen level, in batches, if their design would be sparse.

    Such a level has a share of every indicator, for which a sparse design has no room.
    """
    if not _is_quicker_sparse(plan, filled):
        return []
    unseen = np.flatnonzero((filled.codes == UNSEEN).any(axis=0))
    size, batches = max(_UNSEEN_BATCH_VALUES // plan.n_features, 1), []
    for rows in (unseen[at : at + size] for at in range(0, len(unseen), size)):
        gaps = {k: is_gap[rows] for k, is_gap in filled.gaps.items()}
        some = Inputs(filled.numbers.take(rows, -1), filled.codes[:, rows], filled.splines, gaps)
        batches.append((rows, some))
    return batches
