"""Reads a plan's columns from a table, as numbers and level codes."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.prepare import cell_values, date_columns
from regpath.prepare.column import UNSEEN, Column, Inputs, Part
from regpath.prepare.derived_columns import derived_values
from regpath.read.table import MISSING, Table
from regpath.read.values import SparseValues, Values, as_array


@frozen
class InputReader:
    """Gives the `Inputs` of any rows. Its fields are those of a plan."""

    columns: tuple[Column, ...]
    unread: frozenset[str]
    keeps_sparse: bool
    fills_categories: bool

    @cached_property
    def _numeric(self) -> list[Column]:
        return [column for column in self.columns if column.is_numeric]

    @cached_property
    def _categories(self) -> list[Column]:
        return [column for column in self.columns if column.kind == "category"]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _plain_numbers(self) -> dict[int, str]:
        """The columns that are read as they are, by their row in `Inputs`."""
        numeric = enumerate(self._numeric)
        return {
            k: c.name
            for k, c in numeric
            if c.kind == "number" and not c.part and c.name not in self.unread
        }

    @cached_property
    def _derived(self) -> dict[str, dict[int, Part]]:
        """By their source, the derived columns that are read, each by its row in `Inputs`."""
        found: dict[str, dict[int, Part]] = defaultdict(dict)
        for k, column in enumerate(self._numeric):
            if (part := column.part) and part.source not in self.unread:
                found[part.source][k] = part
        return found

    @cached_property
    def _special_numbers(self) -> list[tuple[int, Column]]:
        numeric = enumerate(self._numeric)
        return [
            (k, c)
            for k, c in numeric
            if (c.transform or c.kind == "date") and c.name not in self.unread
        ]

    def inputs(self, table: Table, rows: Array) -> Inputs:
        """Reads the columns in these rows as numbers and level codes, with their gaps."""
        plain = self._plain_numbers
        positions = np.fromiter(map(table.positions.__getitem__, plain.values()), int)
        numbers = cell_values.numbers(table, positions, rows)
        if not self.keeps_sparse:
            numbers = as_array(numbers)
        if len(plain) < len(self._numeric):
            numbers = self._among_unread(numbers)
        for k, column in self._special_numbers:
            if column.kind == "date":
                numbers[k] = date_columns.days(table, column, rows)
            if column.transform:
                numbers[k] = cell_values.transformed(
                    numbers[k], column.transform, column.name, table, rows
                )
        for name, parts in self._derived.items():
            source = self._by_name[name]
            for k, values in zip(parts, derived_values(source, [*parts.values()], table, rows)):
                numbers[k] = values
        codes = np.empty((len(self._categories), len(rows)), np.int32)
        for k, column in enumerate(self._categories):
            if column.name in self.unread:
                codes[k] = MISSING
                continue
            codes[k] = cell_values.level_codes(
                table, column.name, rows, column.levels, UNSEEN, column.matching
            )
            if column.missing_level or not self.fills_categories:
                codes[k, codes[k] == MISSING] = (
                    len(column.levels) if column.missing_level else UNSEEN
                )
        return Inputs(numbers, codes)

    def _among_unread(self, read: Values) -> Values:
        places = np.fromiter(self._plain_numbers, int)
        if isinstance(read, SparseValues):
            return read.spread(places, len(self._numeric))
        numbers = np.full((len(self._numeric), read.shape[1]), np.nan)
        numbers[places] = read
        return numbers

    def unseen_levels(
        self, table: Table, rows: Array, by_column: Array
    ) -> Counter[tuple[str, str]]:
        """Counts the rows of each unseen (column, level), from the codes of `inputs`."""
        found: Counter[tuple[str, str]] = Counter()
        for codes, column in zip(by_column, self._categories):
            if column.name in self.unread:
                continue
            labels = table.labels[table.positions[column.name]]
            found.update(
                (column.name, labels.cell(row) or "missing") for row in rows[codes == UNSEEN]
            )
        return found
