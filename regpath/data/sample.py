"""Some rows as arrays: everything that fitting or scoring needs of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.families.family import Family
from regpath.frozen import frozen
from regpath.prepare.cell_values import level_codes
from regpath.prepare.plan import Inputs, Plan
from regpath.prepare.target import Offset, Target, complete_column
from regpath.read.table import Table
from regpath.read.values import SparseValues


@frozen
class Sample:
    """A block of rows as arrays, each of which has the rows on its last axis."""

    inputs: Inputs
    target: Array
    """The target on the scale that is fitted, as (*Target.shape, rows)."""
    actual: Array
    """The target in its own units."""
    weights: Array | None
    offset: Array | None
    file_rows: Array
    """The rows' positions in the data."""
    ranks: Array
    """The rows' positions among the training rows, or among the test rows."""
    fold_codes: Array | None
    unseen: Counter[tuple[str, str]]
    """The number of cells with each (column, level) that the training rows lack."""

    def __len__(self) -> int:
        return len(self.ranks)

    @staticmethod
    def joined(parts: Sequence["Sample"]) -> "Sample":
        """The rows of these samples, one after another."""

        def join(each: list[Any]) -> Any:
            is_sparse = isinstance(each[0], SparseValues)
            return SparseValues.stacked(each) if is_sparse else np.concatenate(each, axis=-1)

        names = (name for name, v in vars(parts[0]).items() if isinstance(v, np.ndarray))
        by_row: Any = {name: join([getattr(part, name) for part in parts]) for name in names}
        numbers, codes = [p.inputs.numbers for p in parts], [p.inputs.codes for p in parts]
        unseen = sum((part.unseen for part in parts), Counter[tuple[str, str]]())
        inputs = Inputs(join(numbers), join(codes))
        return replace(parts[0], **by_row, inputs=inputs, unseen=unseen)

    def by_label(self, labels: Array, copy: bool = False) -> "Iterator[tuple[int, Sample]]":
        """Yields each label with its rows. Sorting once beats picking out each label's."""
        order = np.argsort(labels, kind="stable")
        distinct, starts = np.unique(labels[order], return_index=True)
        is_whole = len(distinct) == 1 and not copy
        ordered = self if is_whole else self._each(lambda array: array.take(order, -1))
        for label, start, stop in zip(distinct.tolist(), starts, [*starts[1:], len(self)]):
            yield label, ordered._each(itemgetter((..., slice(start, stop))))

    def subset(self, is_kept: Array) -> "Sample":
        """Copies the rows where `is_kept` is true."""
        return self.taken(np.flatnonzero(is_kept))

    def taken(self, rows: Array) -> "Sample":
        """Copies the rows at these positions."""
        return self._each(lambda array: array.take(rows, -1))

    def _each(self, pick: Callable[[Any], Any]) -> "Sample":
        by_row = {k: pick(v) for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        inputs = Inputs(pick(self.inputs.numbers), pick(self.inputs.codes))
        changed: Any = by_row | {"inputs": inputs, "unseen": Counter()}
        return replace(self, **changed)


@frozen
class SampleReader:
    """Takes a sample from a table. It is sent to workers, so it holds no data."""

    plan: Plan
    family: Family
    target: Target
    weights: str | None
    weight_scale: float
    offset: Offset | None
    fold_column: str | None = None
    fold_levels: tuple[str, ...] = ()

    def actual(self, table: Table, rows: Array) -> Array:
        values = self.target.raw(table, rows)
        self.family.require_in_range(self.target, values, table, rows)
        return values

    def row_weights(self, table: Table, rows: Array) -> Array:
        if not self.weights:
            return np.ones(len(rows))
        return complete_column(table, self.weights, rows, "weight") * self.weight_scale

    def sample(self, table: Table, rows: Array, first_row: int, first_rank: int) -> Sample:
        inputs, weights, offset, fold_codes = self.plan.reader.inputs(table, rows), None, None, None
        if self.weights:
            weights = self.row_weights(table, rows)
        if self.offset:
            offset = self.offset.values(table, rows)
        if self.fold_column:
            fold_codes = level_codes(table, self.fold_column, rows, self.fold_levels, -1)
        actual = self.actual(table, rows)
        return Sample(
            inputs,
            self.target.fitted_scale(table, rows),
            actual,
            weights,
            offset,
            first_row + rows,
            first_rank + np.arange(len(rows)),
            fold_codes,
            self.plan.reader.unseen_levels(table, rows, inputs.codes),
        )
