"""Further passes over some columns, for their tails and their numbers of distinct values."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.first_pass import RowFilter
from regpath.prepare.plan import Column, Plan
from regpath.read.source import Source
from regpath.read.table import Place, Table
from regpath.read.values import SparseValues

_TAIL_VALUES = 16


class Tails(NamedTuple):
    """A column's lowest and highest distinct values, in order."""

    values: Array
    rows: Array
    """The number of rows that have each value."""

    @staticmethod
    def of(values: Array, rows: Array) -> "Tails":
        middle = np.arange(_TAIL_VALUES, len(values) - _TAIL_VALUES)
        return Tails(np.delete(values, middle), np.delete(rows, middle))

    def merged(self, other: "Tails") -> "Tails":
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        return Tails.of(values, np.bincount(places, np.append(self.rows, other.rows)).astype(int))


def _tails(row_filter: RowFilter, columns: Sequence[int], table: Table, chunk: int) -> list[Tails]:
    rows, found = row_filter(table, chunk).train, []
    is_used = np.bincount(rows, minlength=len(table)) > 0
    for at in columns:
        if isinstance(table.values, SparseValues):
            values = table.values.condensed(at, is_used, len(rows))
        else:
            values = table.values[at, rows]
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        # One zero stands for all that sparse values leave out.
        counts[distinct == 0] += len(rows) - len(values)
        found.append(Tails.of(distinct, counts))
    return found


def tails_of(source: Source, row_filter: RowFilter, columns: Sequence[int]) -> list[Tails]:
    """Finds the tails of the columns at these positions, in one pass."""
    if not columns:
        return []
    parts = source.map(partial(_tails, row_filter, columns), "Checking")
    return reduce(lambda these, those: list(map(Tails.merged, these, those)), parts)


def two_valued(source: Source, row_filter: RowFilter, names: Sequence[str]) -> set[str]:
    """Finds which of these columns have exactly two distinct values."""
    positions = {name: position for position, name in enumerate(source.names)}
    tails = tails_of(source, row_filter, [positions[name] for name in names])
    return {name for name, own in zip(names, tails) if len(own.values) == 2}


def _places(
    row_filter: RowFilter, column: int, values: Sequence[float], table: Table, chunk: int
) -> list[Place]:
    rows = row_filter(table, chunk).train
    return list(map(table.where, rows[np.isin(table.values[column, rows], values)]))


def places_of(
    source: Source, row_filter: RowFilter, column: int, values: Sequence[float]
) -> list[Place]:
    """Finds the cells of a column that have any of these values, which should be rare."""
    return [*chain(*source.map(partial(_places, row_filter, column, values), "Checking"))]


def _least_values(
    row_filter: RowFilter, columns: tuple[Column, ...], most: int, table: Table, chunk: int
) -> list[Array]:
    rows, found = row_filter(table, chunk).train, []
    for column in columns:
        values = Plan((column,), "onehot", 1, False, False).reader.inputs(table, rows).numbers[0]
        found.append(np.unique(values[~np.isnan(values)])[:most].copy())
    return found


def count_values(
    source: Source, row_filter: RowFilter, columns: tuple[Column, ...], most: int
) -> list[int]:
    """Counts each numeric column's distinct values, up to `most`."""
    parts = source.map(partial(_least_values, row_filter, columns, most), "Checking")
    return [min(len(np.unique(np.concatenate(own))), most) for own in zip(*parts)]
