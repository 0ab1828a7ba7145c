"""Some rows as arrays: everything that fitting or scoring needs of them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from regpath.arrays import Array
from regpath.prepare.cells import level_codes
from regpath.prepare.plan import Inputs, Plan
from regpath.prepare.target import Target, complete_column
from regpath.read.table import Table


@dataclass(frozen=True)
class Sample:
    inputs: Inputs
    target: Array
    """On the scale that is fitted."""
    actual: Array
    """The target in its own units."""
    weights: Array | None
    offset: Array | None
    file_rows: Array
    ranks: Array
    """Positions among the training rows, or among the test rows."""
    fold_codes: Array | None
    unseen: Counter[tuple[str, str]]

    def __len__(self) -> int:
        return len(self.target)

    def subset(self, rows: Array) -> "Sample":
        def part(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return Sample(
            Inputs(self.inputs.numbers.take(rows, axis=1), self.inputs.codes.take(rows, axis=1)),
            self.target[rows],
            self.actual[rows],
            part(self.weights),
            part(self.offset),
            self.file_rows[rows],
            self.ranks[rows],
            part(self.fold_codes),
            Counter(),
        )

    def by_label(self, labels: Array) -> "list[tuple[int, Array]]":
        """Each label that occurs, with the positions of its rows."""
        order = np.argsort(labels, kind="stable")
        distinct, starts = np.unique(labels[order], return_index=True)
        return list(zip(distinct.tolist(), np.split(order, starts[1:])))


@dataclass(frozen=True)
class Extractor:
    """Takes a sample from a table. It is sent to workers, so it holds no data."""

    plan: Plan
    target: Target
    weights: str | None
    weight_scale: float
    offset: str | None
    fold_column: str | None = None
    fold_levels: tuple[str, ...] = ()

    def sample(self, table: Table, rows: Array, first_row: int, first_rank: int) -> Sample:
        inputs, weights, offset, fold_codes = self.plan.inputs(table, rows), None, None, None
        if self.weights:
            weights = complete_column(table, self.weights, rows, "weight") * self.weight_scale
        if self.offset:
            offset = self.target.offsets(table, self.offset, rows)
        if self.fold_column:
            fold_codes = level_codes(table, self.fold_column, rows, self.fold_levels, -1)
        return Sample(
            inputs,
            self.target.fitted_scale(table, rows),
            self.target.raw(table, rows),
            weights,
            offset,
            first_row + rows,
            first_rank + np.arange(len(rows)),
            fold_codes,
            self.plan.unseen_levels(table, rows, inputs),
        )
