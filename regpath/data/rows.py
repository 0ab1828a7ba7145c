"""Training or test rows, held in memory or streamed, as blocks that work is mapped over."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from regpath.arrays import Array
from regpath.data.first_pass import FirstPass, RowFilter
from regpath.data.sample import Sample, SampleReader
from regpath.data.split_labels import ByChunk, compact
from regpath.data.splits import Folds
from regpath.frozen import frozen
from regpath.parallel import ordered_map, single_blas_thread
from regpath.prepare.cell_values import level_codes
from regpath.prepare.plan import Plan
from regpath.read.source import Source
from regpath.read.table import Table

Outcome = TypeVar("Outcome")
Work = Callable[[Sample], Outcome]
"""A function of a block of rows as arrays."""
CellWork = Callable[[Table, Array], Outcome]
"""A function of a table as it was read, and of the positions of some of its rows."""

_BLOCK_VALUES = 1_000_000


def block_rows(width: int) -> int:
    """Gives the rows in a block. The workers play no part, so sums keep their order."""
    return max(_BLOCK_VALUES // width, 1)


@frozen
class HeldRows:
    """Some rows of a table in memory."""

    reader: SampleReader
    table: Table
    rows: Array
    """Their positions in the table."""
    jobs: int | None
    weights: Array | None = None
    """Weights in place of the table's, as in a resample, or a fold with part of a row's cases."""
    already_read: Sample | None = None
    """These rows and perhaps others, in the table's order. Subsets copy from it, which is quick."""

    def __len__(self) -> int:
        return len(self.rows)

    def sample(self, start: int = 0, size: int | None = None) -> Sample:
        part = slice(start, size and start + size)
        if (read := self.already_read) is None:
            sample = self.reader.sample(self.table, self.rows[part], 0, start)
        else:
            sample = read.taken(np.searchsorted(read.file_rows, self.rows[part]))
            sample = replace(sample, ranks=start + np.arange(len(sample)))
        if self.weights is None:
            return sample
        return replace(sample, weights=self.weights[part].astype(float))

    def row_weights(self) -> Array:
        """Gives each row's weight, which is 1 if there are none."""
        if self.weights is not None:
            return self.weights
        return self.reader.row_weights(self.table, self.rows)

    def with_plan(self, plan: Plan) -> "HeldRows":
        """Gives the rows with another plan that reads the same columns."""
        return replace(self, reader=replace(self.reader, plan=plan))

    def reweighted(self, weights: Array) -> "HeldRows":
        """Gives the rows with these weights, leaving out those of weight 0."""
        return replace(self, weights=weights).subset(weights > 0)

    def training_for(self, folds: Folds, fold: int, among: Array | bool = True) -> "HeldRows":
        """Gives the rows that a fold trains on. `among` is as in `Folds.training`."""
        trains = folds.training(fold, among)
        if folds.leaves_one_case:
            weights = self.row_weights() * trains
            weights[fold] = self.row_weights()[fold] - 1
            return self.reweighted(weights)
        return self.reweighted(trains) if folds.cases else self.subset(trains)

    @property
    def chunk_starts(self) -> tuple[int, ...]:
        return ()

    def scan(self, work: CellWork[Outcome]) -> Iterator[Outcome]:
        """Applies `work` to the raw cells of the rows."""
        return iter([work(self.table, self.rows)])

    def subset(self, keep: Array, jobs: int | None = 1) -> "HeldRows":
        weights = None if self.weights is None else self.weights[keep]
        return replace(self, rows=self.rows[keep], jobs=jobs, weights=weights)

    def map(self, work: Work[Outcome], size: int, label: str) -> Iterator[Outcome]:
        """Applies `work` to each block of `size` rows, in order. `label` names the progress."""

        def on_block(start: int) -> Outcome:
            with single_blas_thread():
                return work(self.sample(start, size))

        with single_blas_thread():
            yield from ordered_map(on_block, range(0, len(self), size), self.jobs)


@frozen
class _ChunkReader:
    """Cuts a chunk's rows into blocks and applies some work to each, on any worker."""

    reader: SampleReader
    row_filter: RowFilter
    part: str
    rows_before: tuple[int, ...]
    ranks_before: tuple[int, ...]

    def __call__(self, work: Work[Outcome], size: int, table: Table, chunk: int) -> list[Outcome]:
        filtered = self.row_filter(table, chunk)
        rows, cases = getattr(filtered, self.part), filtered.cases.get(self.part)
        first_row, first_rank = self.rows_before[chunk], self.ranks_before[chunk]

        def block(at: int) -> Sample:
            sample = self.reader.sample(table, rows[at : at + size], first_row, first_rank + at)
            return sample if cases is None else replace(sample, weights=cases[at : at + size])

        with single_blas_thread():
            return [work(block(at)) for at in range(0, len(rows), size)]


def _on_part(
    row_filter: RowFilter, part: str, work: CellWork[Outcome], table: Table, chunk: int
) -> Outcome:
    return work(table, getattr(row_filter(table, chunk), part))


def scan_source(
    source: Source, row_filter: RowFilter, part: str, work: CellWork[Outcome]
) -> Iterator[Outcome]:
    """Applies `work` to the raw cells of each chunk's "train" or "test" rows."""
    return source.map(partial(_on_part, row_filter, part, work), "Splitting")


def chunk_weights(row_filter: RowFilter, part: str, table: Table, chunk: int) -> Array:
    assert row_filter.weights
    filtered = row_filter(table, chunk)
    written = table.values[table.positions[row_filter.weights], getattr(filtered, part)]
    return filtered.cases.get(part, written)


def weights_of(source: Source, row_filter: RowFilter, part: str) -> Array:
    """Reads the weights of the "train" or "test" rows, in one pass."""
    return np.concatenate([*source.map(partial(chunk_weights, row_filter, part), "Splitting")])


@frozen
class StreamedRows:
    """Rows that each pass reads anew from their source. The methods are as in `HeldRows`."""

    reader: SampleReader
    source: Source
    row_filter: RowFilter
    first_pass: FirstPass
    part: str
    """Which rows these are: "train" or "test"."""

    def __len__(self) -> int:
        return self.first_pass.total(self.part)

    @property
    def chunk_starts(self) -> tuple[int, ...]:
        return self.first_pass.before(self.part)

    def scan(self, work: CellWork[Outcome]) -> Iterator[Outcome]:
        return scan_source(self.source, self.row_filter, self.part, work)

    def row_weights(self) -> Array:
        """Reads each row's weight. There must be a column of weights."""
        return weights_of(self.source, self.row_filter, self.part) * self.reader.weight_scale

    def map(self, work: Work[Outcome], size: int, label: str) -> Iterator[Outcome]:
        before = ByChunk(self.first_pass.before("all")), ByChunk(self.chunk_starts)
        on_chunk = _ChunkReader(self.reader, self.row_filter, self.part, *before)
        return chain.from_iterable(self.source.map(partial(on_chunk, work, size), label))


RowSet = HeldRows | StreamedRows


def _fold_levels(column: str, levels: tuple[str, ...], table: Table, rows: Array) -> Array:
    return compact(level_codes(table, column, rows, levels, -1))


def given_folds(rows: RowSet) -> tuple[list[str], Array]:
    """Reads the fold column: the levels that occur, and each row's position among them."""
    column, levels = rows.reader.fold_column, rows.reader.fold_levels
    assert column
    codes = np.concatenate([*rows.scan(partial(_fold_levels, column, levels))])
    present = np.unique(codes)
    return [levels[code] for code in present], compact(np.searchsorted(present, codes))
