"""Hashes of cells and rows, and how often they repeat, in memory that does not grow with rows."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from regpath.arrays import SPLITMIX, Array
from regpath.read.table import Table
from regpath.read.values import SparseValues

_MOST_COUNTED = 65_536
_BLOCK_VALUES = 250_000


def mixed(values: Array) -> Array:
    """Scrambles 64-bit whole numbers with SplitMix64's finaliser."""
    for multiplier in SPLITMIX:
        values = (values ^ (values >> 29)) * multiplier
    return values ^ (values >> 32)


def text_hashes(texts: Iterable[str]) -> Array:
    """A 64-bit hash of each text. Python's own would differ from one process to the next."""
    encoded = (text.encode(errors="replace") for text in texts)
    return np.fromiter((zlib.crc32(b) << 32 | zlib.adler32(b) for b in encoded), np.uint64)


def _bits(numbers: Array) -> Array:
    """The numbers' bits, made the same for 0 and -0, and for every NaN."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)


def cell_keys(table: Table, columns: Array, rows: Array) -> Array:
    """A key for each cell, as (columns, rows), whether its chunk has it as a number or as text."""
    values = table.gather(columns, rows)
    numbers = values.to_array() if isinstance(values, SparseValues) else values
    keys = _bits(numbers)
    for k in np.flatnonzero(np.isin(columns, list(table.labels))):
        labels = table.labels[columns[k]]
        codes = labels.codes[rows]
        words = np.flatnonzero(np.append(labels.is_word, False)[codes])
        used, places = np.unique(codes[words], return_inverse=True)
        keys[k, words] = text_hashes(labels.levels[code] for code in used)[places]
    return keys


def row_hashes(table: Table, names: Sequence[str], rows: Array) -> Array:
    """A hash for each row, equal for rows that agree in these columns."""
    columns = np.fromiter(map(table.positions.__getitem__, names), int)
    salts = mixed(np.arange(1, len(columns) + 1, dtype=np.uint64))
    if isinstance(table.values, SparseValues):
        matrix = table.values.gather(columns, rows).matrix
        parts = mixed(_bits(matrix.data) ^ salts[matrix.indices]) * (matrix.data != 0)
        return np.diff(np.append(np.uint64(0), np.cumsum(parts))[matrix.indptr])
    size, hashes = max(_BLOCK_VALUES // len(columns), 1), np.empty(len(rows), np.uint64)
    for at in range(0, len(rows), size):
        keys = cell_keys(table, columns, rows[at : at + size])
        hashes[at : at + size] = mixed(keys ^ salts[:, None]).sum(axis=0)
    return hashes


class ValueCounts(NamedTuple):
    """How many rows have each hash. Of very many hashes it keeps the least, a fair sample."""

    hashes: Array
    counts: Array

    @staticmethod
    def of(hashes: Array, cases: Array | None = None) -> "ValueCounts":
        """`cases` says how many times each hash counts."""
        if cases is None:
            counted = np.unique(hashes, return_counts=True)
        else:
            distinct, places = np.unique(hashes, return_inverse=True)
            counted = distinct, np.bincount(places, cases).astype(np.int64)
        return ValueCounts(*(each[:_MOST_COUNTED].copy() for each in counted))

    def merged(self, other: "ValueCounts") -> "ValueCounts":
        hashes = np.append(self.hashes, other.hashes)
        # A stable sort merges two sorted runs in one sweep.
        hashes = hashes[order := np.argsort(hashes, kind="stable")]
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)])
        hashes, counts = hashes[starts], np.append(self.counts, other.counts)[order]
        counts = np.add.reduceat(counts, starts) if len(starts) else counts
        return ValueCounts(hashes[:_MOST_COUNTED], counts[:_MOST_COUNTED])

    @property
    def _sampled_share(self) -> float:
        return 1 if len(self.hashes) < _MOST_COUNTED else float(self.hashes[-1]) / 2.0**64

    @property
    def n_values(self) -> int:
        return round(len(self.hashes) / self._sampled_share)

    @property
    def n_pairs(self) -> float:
        """The estimated number of pairs of rows that have the same value."""
        return float((self.counts * (self.counts - 1.0)).sum() / 2 / self._sampled_share)
