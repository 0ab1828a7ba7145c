"""The table of one model's coefficients, from its coefficients.csv."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rich.cells import cell_len

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.output.blocks import Block, Line, Table, paragraph
from regpath.output.labels import across_outputs
from regpath.output.record import RunRecord
from regpath.output.shown_features import (
    Term,
    by_column,
    cut_note,
    cuts_note,
    n_covered,
    sizes_by_column,
)
from regpath.output.text import distinct_names, number, shortened, sketches
from regpath.wording import file

_MOST_TABLES = 3
_COLUMN_GAP = 2
_FILE = "coefficients.csv"
_FEWEST_DIGITS, _MOST_DIGITS = 4, 12
_N_BARS = 8
_LARGEST_EXPONENT = 700


def read_coefficients(record: RunRecord) -> dict[str, Array]:
    """The numbers of coefficients.csv. Each is (outputs, 1 + features), the intercept first."""
    return record.tables.by_feature("coefficients", ["intercept", *record.features], record.outputs)


def coefficient_blocks(record: RunRecord) -> Iterator[Block]:
    values = read_coefficients(record)
    (scaled,) = across_outputs(values["coef_scaled"][None, :, 1:])
    groups = record.get("by_column") or []
    if record.limit(1) is None:
        groups = [group | {"basis": 0} for group in groups]
    lines = by_column(groups, record.listed(sizes_by_column(groups, np.abs(scaled))))
    rows = _Rows(record, values, lines, n_covered(groups, lines))
    if "intervals" in record:
        yield from _with_intervals(record, rows)
    elif record.outputs:
        yield from _side_by_side(record, rows)
    else:
        yield from _with_scaled(record, rows)
    if any(line.curve for line in lines):
        yield Line(f"A curve runs from its column's least value up; see {file('effects.csv')}.")
    if (ratio := record.model.family_kind.ratio_name) and not record.is_brief:
        yield from paragraph(f"Each {ratio} is exp(coefficient), for one more unit of its term.")


@frozen
class _Rows:
    """Makes the columns of a table, each with its header, for the features that are shown."""

    record: RunRecord
    values: dict[str, Array]
    lines: list[Term]
    n_covered: int
    """The features that the lines stand for."""

    @property
    def features(self) -> list[int]:
        return [line.feature for line in self.lines]

    def _sketch(self, column: str, output: int) -> str:
        """A column's curve in a few letters. A pair has none."""
        table = self.record.tables.columns("effects")
        effects = table["effect"].astype(float).reshape(len(self.record.outputs) or 1, -1)[output]
        is_own = (table["column"] == column) & np.isfinite(table["value"].astype(float))
        if not len(effects := effects[is_own[: len(effects)]]):
            return ""
        picked = effects[np.linspace(0, len(effects) - 1, _N_BARS).round().astype(int)]
        return sketches(picked[None])[0]

    def of(self, name: str, output: int) -> Array:
        """A column of the file, for the intercept and the features."""
        return self.values[name][output, [0, *(feature + 1 for feature in self.features)]]

    def column(
        self, header: str, intercept: str, cells: Iterable[str], sketched: int | None = None
    ) -> list[str]:
        """A curve's cell is empty, or else the sketch of its output `sketched`."""
        cells = (
            cell
            if not line.curve
            else ""
            if sketched is None
            else self._sketch(line.curve, sketched)
            for line, cell in zip(self.lines, cells)
        )
        return [header, *[intercept] * self.record.model.family_kind.has_intercept, *cells]

    def terms(self, most: int) -> list[str]:
        names = zip(self.lines, self.record.term_names(self.features, most))
        intercept = ["intercept"] * self.record.model.family_kind.has_intercept
        return ["term", *intercept, *(line.name(own, most) for line, own in names)]

    def numbers(self, header: str, name: str, output: int, digits: int) -> list[str]:
        intercept, *cells = (number(value, digits) for value in self.of(name, output))
        return self.column(header, intercept, cells, output if name == "coef" else None)

    def ratios(self, output: int) -> list[list[str]]:
        """The column of ratios, if the family has them. The intercept has none."""
        name, cells = self.record.model.family_kind.ratio_name, self.of("coef", output)[1:]
        return [self.column(name, "", map(ratio_text, cells))] if name else []

    def with_intervals(self, output: int) -> list[list[str]]:
        ratios, ends = self.ratios(output), (self.of("low", output), self.of("high", output))
        first, *others = map(ratio_interval if ratios else _interval, *ends)
        header = f"{self.record['intervals']['level']:.0%} interval"
        return [
            self.numbers("coef", "coef", output, 4 if ratios else 6),
            self.numbers("se", "se", output, 4),
            *ratios,
            self.column(header, "" if ratios else first, others),
        ]

    def table(self, title: str, columns: list[list[str]]) -> Iterator[Block]:
        room = self.record.room_beside(columns)
        headers, *rows = zip(self.terms(room), *columns)
        yield Table(title, headers, rows, kind="terms")
        yield from self.record.lost_references(self.features, room)


def _digits(difference: float, size: float) -> int:
    """The digits that are needed to show two of a difference from a number of this size."""
    if not (difference and size and math.isfinite(size / difference)):
        return _FEWEST_DIGITS
    return int(
        np.clip(math.ceil(math.log10(abs(size / difference))) + 2, _FEWEST_DIGITS, _MOST_DIGITS)
    )


def _exp(coef: float) -> float:
    return math.inf if coef > _LARGEST_EXPONENT else math.exp(coef)


def ratio_text(coef: float) -> str:
    """Writes exp(coef), with more digits where it is near 1."""
    return number(_exp(coef), _digits(coef, 1))


def _interval(low: float, high: float) -> str:
    if math.isnan(low):
        return "-"
    digits = _digits(high - low, max(-low, high))
    return f"{number(low, digits)} to {number(high, digits)}"


def ratio_interval(low: float, high: float) -> str:
    return _interval(_exp(low), _exp(high))


def _with_scaled(record: RunRecord, rows: _Rows) -> Iterator[Block]:
    header = "standardised" if record.options["scale"] == "standard" else "as fitted"
    columns = [
        rows.numbers("original units", "coef", 0, 6),
        rows.column(header, "", (number(value, 6) for value in rows.of("coef_scaled", 0)[1:])),
        *rows.ratios(0),
    ]
    cut = cut_note(rows.n_covered, len(record.features), _FILE)
    return rows.table(f"Coefficients{cut}", columns)


def _cut_of_outputs(record: RunRecord, rows: _Rows, n_outputs: int) -> str:
    counts = {
        record.outputs_noun: (n_outputs, len(record.outputs)),
        "features": (rows.n_covered, len(record.features)),
    }
    return cuts_note(counts, _FILE)


def _side_by_side(record: RunRecord, rows: _Rows) -> Iterator[Block]:
    """Tables with a column for each output."""
    room = record.width * 3 // 10
    names, terms = distinct_names(record.output_names, record.width // 5), rows.terms(room)
    columns = [rows.numbers(name, "coef", k, 4) for k, name in enumerate(names)]
    groups = _fitting_groups(columns, record.width - max(map(cell_len, terms)))
    groups = groups[: record.limit(_MOST_TABLES)]
    title = f"Coefficients in original units{_cut_of_outputs(record, rows, groups[-1][-1] + 1)}"
    for group in groups:
        headers, *cells = zip(terms, *(columns[k] for k in group))
        yield Table(title if group is groups[0] else "", headers, cells, kind="terms")
    yield from record.lost_references(rows.features, room)


def _fitting_groups(columns: Sequence[Sequence[str]], room: int) -> list[list[int]]:
    """Divides the columns into groups that are each no wider than `room`."""
    widths, groups = [max(map(cell_len, column)) + _COLUMN_GAP for column in columns], [[0]]
    for column in range(1, len(columns)):
        if sum(widths[k] for k in groups[-1]) + widths[column] > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _with_intervals(record: RunRecord, rows: _Rows) -> Iterator[Block]:
    """A table for each output, and a sentence on how the intervals were made."""
    names, intervals = distinct_names(record.output_names), record["intervals"]
    names = names[: record.limit(_MOST_TABLES)]
    cut = cut_note(rows.n_covered, len(record.features), _FILE)
    cut = _cut_of_outputs(record, rows, len(names)) if record.outputs else cut
    for k, name in enumerate(names):
        title = f"Coefficients{name and f' for {name}'}{'' if k else cut}"
        yield from rows.table(title, rows.with_intervals(k))
    groups = shortened(record.options.get("group-column", ""), 16)
    errors = {
        "model": "",
        "robust": ", with sandwich errors",
        "clustered": f", clustered by {groups} ({intervals['n_groups'] or 0:,} groups)",
    }
    yield from paragraph(f"Wald intervals by {_quantile(record)}{errors[intervals['errors']]}.")


def _quantile(record: RunRecord) -> str:
    """Names the distribution of the intervals: the normal, or Student's with its range of df."""
    intervals = record["intervals"]
    dfs = [intervals["df"]]
    if own := intervals.get("df_by_feature"):
        dfs = [df for each in (own.values() if record.outputs else [own]) for df in each.values()]
    if not (finite := [df for df in dfs if df is not None and math.isfinite(df)]):
        return "z"
    ends = (f"{round(df, 1 if df < 100 else 0):,.10g}" for df in (min(finite), max(finite)))
    return f"t with {' to '.join(dict.fromkeys(ends))} df"
