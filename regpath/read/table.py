"""A table as it was read. Which columns count as numbers is decided later, on training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regpath.arrays import Array

MISSING = -1


@dataclass(frozen=True)
class Labels:
    """A column's cells as text: a code a row into `levels`, or MISSING."""

    codes: Array
    levels: list[str]
    is_word: Array
    """By level: neither a number nor a mark that stands for a missing number."""

    def cell(self, row: int) -> str:
        return "" if self.codes[row] == MISSING else self.levels[self.codes[row]]

    def word_rows(self, rows: Array) -> Array:
        return rows[np.append(self.is_word, False)[self.codes[rows]]]


@dataclass(frozen=True)
class Table:
    names: Sequence[str]
    values: Array
    """Columns by rows, with NaN where a cell is no number."""
    labels: dict[int, Labels]
    """Only for columns that hold a word, or were asked for as text."""
    lines: Array
    parts: Sequence[tuple[int, str]]
    """The first row of each file in the table, and its place in messages ('a.csv, line')."""
    bare_rows: int = 0
    """The rows of separators alone, which were skipped."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def sums(self) -> Array:
        """By column; finite only where every cell is a finite number."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self.values.sum(axis=1)

    def where(self, row: int) -> str:
        origin = [origin for first, origin in self.parts if first <= row][-1]
        return f"{origin} {self.lines[row]}"

    def gather(self, columns: Array, rows: Array) -> Array:
        """A fresh (columns, rows) array. `rows` must ascend."""
        gathered = np.empty((len(columns), len(rows)))
        if not gathered.size:
            return gathered
        span = slice(rows[0], rows[-1] + 1)
        whole_span = len(rows) == span.stop - span.start
        breaks = (np.flatnonzero(np.diff(columns) != 1) + 1).tolist()
        for start, stop in zip([0, *breaks], [*breaks, len(columns)]):
            run = self.values[columns[start] : columns[stop - 1] + 1]
            if whole_span:
                gathered[start:stop] = run[:, span]
            else:
                run.take(rows, axis=1, out=gathered[start:stop], mode="clip")
        return gathered

    def in_order(self, names: Sequence[str]) -> "Table":
        if self.names == names:
            return self
        order = [self.positions[name] for name in names]
        labels = {new: self.labels[old] for new, old in enumerate(order) if old in self.labels}
        return replace(self, names=names, values=self.values[order], labels=labels)


def joined(tables: Sequence[Table]) -> Table:
    """One table from consecutive ones that hold labels for the same columns."""
    if len(tables) == 1:
        return tables[0]
    labels = {}
    for column in tables[0].labels:
        is_word: dict[str, bool] = {}
        for table in tables:
            is_word.update(zip(table.labels[column].levels, table.labels[column].is_word))
        code_of = {level: code for code, level in enumerate(is_word)}
        codes = [
            np.array([*map(code_of.get, own.levels), MISSING], np.int32)[own.codes]
            for own in (table.labels[column] for table in tables)
        ]
        labels[column] = Labels(
            np.concatenate(codes), list(is_word), np.array(list(is_word.values()), bool)
        )
    parts: list[tuple[int, str]] = []
    first_row = 0
    for table in tables:
        if not parts or parts[-1][1] != table.parts[0][1]:
            parts.append((first_row, table.parts[0][1]))
        first_row += len(table)
    values = np.concatenate([table.values for table in tables], axis=1)
    lines = np.concatenate([table.lines for table in tables])
    return Table(tables[0].names, values, labels, lines, parts, sum(t.bare_rows for t in tables))
