"""Reads a workbook's sheet by writing it out as CSV, so that titles and notes are found alike."""

import csv
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regpath.errors import NoRowsError, RegpathError, UnknownNameError
from regpath.names import LINE_BREAK, Matcher, clean, line_list, listing
from regpath.notes import Notes
from regpath.read.cells import duration_unit, typed_number_text
from regpath.read.dates import half_converted_example
from regpath.read.decimal_mark import given_notation
from regpath.read.delimited import DelimitedFile, TextBlock
from regpath.read.layout import find_header
from regpath.read.lines import blanked, ranges_of
from regpath.read.merged_cells import Merge, MergedSheet
from regpath.read.numbers import LONG_DURATION
from regpath.read.sheet_extent import require_compact
from regpath.settings.options import ReadOptions
from regpath.wording import option

_ROWS_SEARCHED = 20
_ROWS_FOR_HEADER = 300
_ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")
# Excel counts a 29 February 1900, which calamine gives as the 28th.
_TWO_DAYS = date(1900, 2, 28)


class Worksheet(DelimitedFile):
    """One sheet of a workbook as a part of a table."""

    honoured_options = frozenset({"sheet", "skip_rows", "no_header"})
    line_word = "row"

    def __init__(
        self, path: Path, label: str, options: ReadOptions, notes: Notes, scratch: Path
    ) -> None:
        with _reading(label), path.open("rb") as file:
            book = _Book(CalamineWorkbook.from_filelike(file), path, label)
            sheet, rows, merges = book.table(options, notes)
        is_ods = path.suffix.lower() == ".ods"
        stored = list(zip(*rows))
        columns = [_with_durations(column, label, is_ods) for column in stored]
        rows = [list(row) for row in zip(*columns)]
        if merges:
            _unmerge(MergedSheet(rows, merges), label, options, notes)
        with scratch.open("w", encoding="utf-8", newline="") as text:
            _write_csv(rows, text, options)
        super().__init__(scratch, label, replace(options, sep=",", encoding="utf-8"), notes)
        self.stored_at, self.notation = path, replace(self.notation, has_typed_numbers=True)
        self.layout = replace(self.layout, notation=self.notation)
        if options.sheet is None and options.is_data:
            book.require_right_sheet(sheet, self.names, options.named_columns)
        self.duration_units = {
            name: unit
            for name, before, column in zip(self.names, stored, columns)
            if (unit := duration_unit(column) if before == tuple(column) else LONG_DURATION)
            is not None
        }
        self.date_faults = {
            name: f"{label}: in the column '{name}', dates such as '{cell:.60}' are text, and no "
            "date cell has a day above 12, so the spreadsheet has probably swapped their days and "
            "months. Import the original file again, with that column as text."
            for name, column in zip(self.names, columns)
            if (cell := half_converted_example(column[self.lines_above :]))
        }

    def pieces(self, rows: int | None) -> Iterator[TextBlock]:
        # A cluster's workers cannot see the scratch file.
        return (replace(piece, place=None) for piece in super().pieces(rows))


def _write_csv(rows: list[list[Any]], stream: IO[str], options: ReadOptions) -> None:
    decimal = given_notation(options).decimal
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerows([_text(cell, decimal) for cell in row] for row in rows)


def _unmerge(sheet: MergedSheet, label: str, options: ReadOptions, notes: Notes) -> None:
    """Fills the merged cells, and makes one row of names from the tiers of headings."""
    if options.no_header:
        sheet.fill(0)
        return
    skipped, named = options.skip_rows or 0, options.named_columns
    _write_csv(
        sheet.first_rows_filled_across(skipped + _ROWS_FOR_HEADER), text := io.StringIO(), options
    )
    head = blanked(text.getvalue().encode(), 1, ranges_of(options.drop_lines))[0].decode()
    # A model knows only the rows of units that were left once the tiers were joined.
    heads = find_header(head, label, replace(options, sep=",", header_rows=None), Notes()).heads
    tiers = sheet.heading_rows([record.line - 1 for record in heads], skipped, named)
    sheet.fill(tiers.stop)
    sheet.join_headings(tiers, named)
    if len(tiers) > 1:
        rows = line_list([r + 1 for r in tiers], "row")
        notes.notice("header_rows", f"Named the columns of {label} by the headings in {rows}.")


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except (CalamineError, BadZipFile, ParseError, zlib.error) as error:
        raise RegpathError(
            f"Cannot read {label} as a workbook ({error}). Save it again, without a password."
        ) from None


class _Book:
    """An open workbook, from which the sheet is chosen."""

    def __init__(self, book: CalamineWorkbook, path: Path, label: str) -> None:
        self.book, self.path, self.label = book, path, label
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def table(self, options: ReadOptions, notes: Notes) -> tuple[str, list[list[Any]], list[Merge]]:
        """The name of the sheet to read, its rows and its merged cells."""
        wanted, names = options.sheet, self.names
        if wanted is None:
            candidates = self.visible
        elif wanted not in names and wanted.isdecimal() and 0 < int(wanted) <= len(names):
            candidates = [names[int(wanted) - 1]]
        else:
            matcher = Matcher([name.strip() for name in names], "sheet")
            candidates = [names[matcher.position(wanted, option("sheet"))]]
        for name in candidates:
            sheet = self._sheet(name)
            if rows := self._rows(sheet):
                if wanted is None and len(names) > 1:
                    others = listing((other for other in names if other != name), 12)
                    notes.notice(
                        "sheets",
                        f"Read the sheet '{name}' of {self.label}, which also has {others}. "
                        f"{option('sheet')} names another.",
                    )
                return name, *_without_margin(sheet, rows)
        raise NoRowsError(
            f"{self.label} has nothing in {listing(candidates)}. Name a sheet with data."
        )

    def require_right_sheet(self, read: str, columns: list[str], named: frozenset[str]) -> None:
        """Refuses a sheet that lacks a column which an option names, if another has them all."""
        if not (missing := _lacking(columns, named)):
            return
        for name in (name for name in self.visible if name != read):
            try:
                with _reading(self.label):
                    rows = self._rows(self._sheet(name), _ROWS_SEARCHED)
            except RegpathError:
                continue
            if any(not _lacking([clean(_text(v, ".")) for v in row], named) for row in rows):
                raise UnknownNameError(
                    f"The sheet '{read}' of {self.label} has no column {listing(missing)}, but "
                    f"'{name}' has. Give {option('sheet', name)}."
                )

    def _sheet(self, name: str) -> CalamineSheet:
        require_compact(self.path, name, self.label)
        try:
            return self.book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            return self.book.get_sheet_by_name(name, load_merged_cells=False)

    def _rows(self, sheet: CalamineSheet, most: int | None = None) -> list[list[Any]]:
        """The sheet's rows, from row 1 to the last that shows something."""
        rows: list[list[Any]] = []
        if sheet.start is None:
            return rows
        blank = [""] * sheet.width
        try:
            for row in islice(sheet.iter_rows(), most):
                rows.append(blank if row == blank else row)
        except BaseException as error:
            # Rust's panics have no class to import, and are no Exception.
            if type(error).__name__ not in ("OverflowError", "PanicException"):
                raise
            raise RegpathError(
                f"{self.label}, row {len(rows) + 1} of the sheet '{sheet.name}': a cell is "
                "formatted as a date or a duration, but its number is too large for one. Correct "
                "it, or format it as a number."
            ) from None
        while rows and (rows[-1] is blank or not any(str(v).strip() for v in rows[-1])):
            rows.pop()
        return rows


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """calamine reads none from an .ods file."""
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _without_margin(
    sheet: CalamineSheet, rows: list[list[Any]]
) -> tuple[list[list[Any]], list[Merge]]:
    """The rows without their empty columns at the left, and the merges within them."""
    margin = next(at for at, column in enumerate(zip(*rows)) if any(v != "" for v in column))
    rows, start = [row[margin:] for row in rows], (sheet.start or (0, 0))[1] + margin
    merges = [
        Merge(
            range(top, min(bottom + 1, len(rows))),
            range(left - start, min(right + 1 - start, len(rows[0]))),
        )
        for (top, left), (bottom, right) in _merged_ranges(sheet)
        if left >= start
    ]
    return rows, merges


def _lacking(columns: list[str], named: frozenset[str]) -> list[str]:
    matcher = Matcher(columns)
    return sorted(n for n in named if matcher.find(n) is None and not matcher.matches(n))


def _text(value: Any, decimal: str) -> str:
    """A cell's stored value, whatever format it is shown in: 23% is 0.23."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return typed_number_text(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, timedelta):
        return str(value.total_seconds()).removesuffix(".0").replace(".", decimal)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    # A line for each row, so that messages give the sheet's own row numbers.
    return LINE_BREAK.join(str(value).replace("\r\n", "\n").replace("\r", "\n").split("\n"))


def _with_durations(column: Sequence[Any], label: str, is_ods: bool) -> Sequence[Any]:
    """The column with its durations of a day or more as h:mm:ss, as its times are written.

    calamine gives those as dates, or in .ods as ISO text.
    """
    if is_ods:
        return [_from_iso(cell) if isinstance(cell, str) else cell for cell in column]
    kinds = set(map(type, column))
    if kinds.isdisjoint({time, datetime}):
        return column
    # Shown as h:mm, 25 hours are 01:00 on the first day of the workbook's calendar.
    years = {cell.year for cell in column if isinstance(cell, date)}
    if years == {1900} or (time in kinds and years in ({1904}, set())):
        return [_from_date(cell, label) for cell in column]
    return column


def _from_iso(cell: str) -> str:
    if not (match := _ISO_DURATION.fullmatch(cell)):
        return cell
    sign, *parts = match.groups("0")
    seconds = sum(float(part) * size for part, size in zip(parts, (86_400, 3600, 60, 1)))
    return _clock(-seconds if sign else seconds)


def _from_date(cell: Any, label: str) -> Any:
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        if moment.date() == _TWO_DAYS:
            raise RegpathError(
                f"{label} has a duration in a format for times of day, which reads the same for "
                "59 and 60 days. Give its column the format [h]:mm:ss."
            )
        days_before = 0 if moment.year == 1904 else 1 if moment.date() < _TWO_DAYS else 2
        cell = moment - datetime(moment.year, 1, 1) + timedelta(days_before)
    return _clock(cell.total_seconds()) if isinstance(cell, timedelta) else cell


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    clock = f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}"
    return clock.removesuffix(".000000")
