"""The first pass: which rows can be used, and what the training rows' columns hold.

It also finds the columns that only number the rows. In a sorted file these give the target away.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.split_labels import require_labels
from regpath.data.splits import TestSplit
from regpath.errors import RegpathError
from regpath.frozen import frozen
from regpath.names import Matcher, count, is_named_like_a_time, listing
from regpath.prepare.choices import named_columns
from regpath.prepare.hashes import ValueCounts, row_hashes
from regpath.prepare.plan import Column
from regpath.prepare.roles import Roles
from regpath.prepare.survey import Survey
from regpath.prepare.target import complete_column, has_value
from regpath.prepare.totals import Sums, sums_by_file, totals_lines
from regpath.read.source import Source
from regpath.read.table import MISSING, Table
from regpath.read.values import SparseValues
from regpath.wording import option

_FEWEST_ROWS = 30
# Some rows may have been deleted since they were numbered.
_MOST_NUMBERS_PER_ROW = 1.1
_FIRST_ROWS = 8


class RisingColumns(NamedTuple):
    """The columns whose whole numbers rise from each row to the next."""

    rows: int
    ends: dict[int, tuple[float, float]]
    """Each such column's first and last number, by its position."""

    @staticmethod
    @np.errstate(invalid="ignore", over="ignore")
    def of(table: Table) -> "RisingColumns":
        values = table.values
        if isinstance(values, SparseValues) or not len(table):
            return RisingColumns(len(table), {})

        def rise(numbers: np.ndarray) -> np.ndarray:
            return (numbers % 1 == 0).all(axis=-1) & (np.diff(numbers) > 0).all(axis=-1)

        likely = np.flatnonzero(rise(values[:, :_FIRST_ROWS])).tolist()
        ends = {at: (values[at, 0], values[at, -1]) for at in likely if rise(values[at])}
        return RisingColumns(len(table), ends)

    def followed_by(self, other: "RisingColumns") -> "RisingColumns":
        if not (self.rows and other.rows):
            return self if self.rows else other
        ends = {
            at: (first, other.ends[at][1])
            for at, (first, last) in self.ends.items()
            if at in other.ends and other.ends[at][0] > last
        }
        return RisingColumns(self.rows + other.rows, ends)

    @property
    def counting(self) -> list[int]:
        """The positions of the columns that number the rows, from 0 or 1."""
        most = _MOST_NUMBERS_PER_ROW * self.rows if self.rows >= _FEWEST_ROWS else -1
        return [at for at, (first, last) in self.ends.items() if first in (0, 1) and last <= most]


def row_numbers(
    names: Sequence[str], rising: RisingColumns, roles: Roles, wanted: Iterable[str]
) -> frozenset[str]:
    """Names the columns that only number the rows.

    A column is spared if an option or `wanted` names it, or if it may be a time.
    """
    found = {names[at] for at in rising.counting}.intersection(roles.candidates)
    found -= {*roles.requested, *roles.categorical, *named_columns(roles.transformed)}
    matcher = Matcher(list(found))
    found -= {matcher.known[at] for at in map(matcher.find, wanted) if at is not None}
    return frozenset(name for name in found if not is_named_like_a_time(name))


class FilteredRows(NamedTuple):
    """The positions of a chunk's training and test rows, and a count of each kind of row."""

    train: Array
    test: Array
    counts: Counter[str]
    cases: dict[str, Array]
    """Each row's cases in the part "train" or "test", if the split deals out cases."""


@frozen
class RowFilter:
    """Picks a chunk's usable rows, and parts them into training and test rows."""

    required: tuple[str, ...]
    """The columns without which a row has no target."""
    labelled: tuple[str, ...]
    """The target's columns that are read as labels."""
    weights: str | None
    fold_column: str | None = None
    complete: tuple[Column, ...] = ()
    """The columns in which a gap drops the row."""
    test: TestSplit | None = None
    usable_before: tuple[int, ...] = ()
    """For each chunk, the number of rows before it that have a target and a weight."""

    def __call__(self, table: Table, chunk: int) -> FilteredRows:
        present = [has_value(table, name, name in self.labelled) for name in self.required]
        rows = np.flatnonzero(np.all([np.ones(len(table), bool), *present], axis=0))
        counts = Counter(all=len(table), no_target=len(table) - len(rows))
        if self.weights and not self._has_words(table, self.weights, rows):
            is_zero = complete_column(table, self.weights, rows, "weight") == 0
            rows, counts["zero_weight"] = rows[~is_zero], int(is_zero.sum())
        counts["usable"], is_kept = len(rows), self._is_complete(table)[rows]
        by_part = np.array([is_kept, np.zeros(len(rows), bool)])
        if self.test:
            by_part = self.test.parts(self.usable_before[chunk] + np.arange(len(rows))) * is_kept
        train, test = (rows[each > 0] for each in by_part)
        parts = ("train", "test") if self.test and self.test.cases else ()
        cases = {part: each[each > 0].astype(float) for part, each in zip(parts, by_part)}
        counts.update(incomplete=len(rows) - int(is_kept.sum()), train=len(train), test=len(test))
        return FilteredRows(train, test, counts, cases)

    def _has_words(self, table: Table, name: str, rows: Array) -> bool:
        """Whether a column has words. It gets a format, or is refused, once all is seen."""
        labels = table.labels.get(table.positions[name])
        return labels is not None and not labels.number_format and len(labels.word_rows(rows)) > 0

    def _is_complete(self, table: Table) -> Array:
        complete = np.ones(len(table), bool)
        for column in self.complete:
            position = table.positions[column.name]
            if column.missing_level or column.kind == "text":
                continue
            if column.kind != "number":
                complete &= table.labels[position].codes != MISSING
            elif np.isnan(table.sums[position]):
                complete &= has_value(table, column.name, as_labels=False)
        return complete


@dataclass
class FirstPass:
    """What the first pass found, in one chunk or in all."""

    survey: Survey
    has_fractional_weights: bool
    sums: list[Sums]
    """The columns' sums in each file, by which rows of totals are found."""
    rising: RisingColumns
    key_counts: ValueCounts | None
    """How often each combination of the key columns occurs in the training rows."""
    chunks: list[Counter[str]] = field(default_factory=list)
    """For each chunk, its number of rows of each kind, such as "train" or "no_target"."""

    def total(self, kind: str) -> int:
        return sum(counts[kind] for counts in self.chunks)

    def before(self, kind: str) -> tuple[int, ...]:
        """Counts the rows of a kind before each chunk, and last in all chunks."""
        return tuple(np.cumsum([0, *(counts[kind] for counts in self.chunks)]).tolist())


def _count_chunk(
    row_filter: RowFilter, watched: list[int], key: tuple[str, ...], table: Table, chunk: int
) -> FirstPass:
    train, test, counts, cases = row_filter(table, chunk)
    weights = (
        table.values[table.positions[row_filter.weights], train] if row_filter.weights else None
    )
    weights = None if weights is None else cases.get("train", np.nan_to_num(weights, nan=1))
    if row_filter.fold_column:
        require_labels(table, row_filter.fold_column, train)
    used = np.zeros(len(table), bool)
    used[train] = used[test] = True
    fractional = weights is not None and bool((weights % 1).any())
    survey = Survey.of(table, train, weights, watched)
    key_counts = ValueCounts.of(row_hashes(table, key, train)) if key else None
    sums, rising = list(sums_by_file(table, used)), RisingColumns.of(table)
    return FirstPass(survey, fractional, sums, rising, key_counts, [counts])


def run_first_pass(
    source: Source, row_filter: RowFilter, watched: list[int], key: tuple[str, ...] = ()
) -> FirstPass:
    """Surveys the training rows. It starts again on finding totals, or text late in a column.

    `watched` are the columns that may be identifiers, and `key` those in which ties are counted.
    """
    whole: FirstPass | None = None
    by_file: dict[str, Sums] = {}
    for part in source.map(partial(_count_chunk, row_filter, watched, key), "Surveying"):
        for sums in part.sums:
            earlier = by_file.get(sums.origin)
            by_file[sums.origin] = earlier.followed_by(sums) if earlier else sums
        if whole is None:
            whole = part
            continue
        whole.survey.absorb(part.survey)
        whole.has_fractional_weights |= part.has_fractional_weights
        whole.rising = whole.rising.followed_by(part.rising)
        if whole.key_counts and part.key_counts:
            whole.key_counts = whole.key_counts.merged(part.key_counts)
        whole.chunks += part.chunks
    assert whole is not None
    if totals := {
        origin: lines for origin, sums in by_file.items() if (lines := totals_lines(sums))
    }:
        for origin, lines in totals.items():
            source.skip_totals(origin, lines)
        return run_first_pass(source, row_filter, watched, key)
    survey = whole.survey
    partly_text = [c for c, text in survey.texts.items() if text.rows < survey.rows]
    if late := [source.names[column] for column in partly_text if survey.is_text(column)]:
        source.keep_text(late)
        return run_first_pass(source, row_filter, watched, key)
    return whole


def require_rows(
    first_pass: FirstPass, source: Source, roles: Roles, least: int = 2, may_impute: bool = True
) -> FirstPass:
    """Refuses too few training rows, and names the commonest reason why rows were lost."""
    if (rows := first_pass.total("train")) >= least:
        return first_pass
    for_gaps = option("impute", "mean") if may_impute else option("drop")
    reasons = {
        "no_target": (
            f"no value for the target {listing(roles.required)}. Name another with "
            f"{roles.target_option}"
        ),
        "zero_weight": "weight 0. Correct the weights",
        "incomplete": f"a gap. Use {for_gaps}, or a lower {option('max_missing')}",
        "test": f"been held out. Use a smaller {option('test_size')}",
    }
    cause = max(reasons, key=first_pass.total)
    why = f"Of its rows, {first_pass.total(cause):,} have {reasons[cause]}"
    raise RegpathError(
        f"{source.label} has {count(rows, 'usable row')}, and at least {least} are needed. "
        f"{why if first_pass.total(cause) else 'Add rows'}."
    )
