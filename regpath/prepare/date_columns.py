"""Reads columns of dates: finds the format that fits all cells, and gives their days and order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.prepare.column import Column
from regpath.prepare.roles import Roles
from regpath.prepare.survey import TextSurvey
from regpath.read.dates import (
    days_of,
    example_date,
    formats_of,
    is_meant_for,
    looks_like_date,
    needs_order,
)
from regpath.read.source import Source
from regpath.read.table import MISSING, Table
from regpath.wording import option

_MOSTLY = 0.8
_PROBES = 20
# Two-digit years that span more than this may belong to other centuries.
_LONGEST_SHORT_SPAN_DAYS = 50 * 365
_NEW_YEAR = re.compile(r"0?1[-/.]0?1[-/.]\d{4}")
_NUMERALS = {
    r"\d\d?\.((19|20)\d\d?|2)": ("%m.%Y",),
    r"(19|20)\d\d\.([1-9]|1[0-2])": ("%Y.%m",),
    r"\d{3,4}(19|20)\d\d": ("%d%m%Y", "%m%d%Y"),
    r"\d\d?(19|20)\d\d": ("%m%Y",),
}
"""The formats of dates that pass for numbers, by their shape."""

CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
"""The formats of a time of day without a date."""
_CLOCK = re.compile(r"\d\d?(:\d\d){1,2}( [AP]M)?", re.IGNORECASE)
_ZONE = re.compile(r":\d\d(?:[.,]\d+)? ?(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?$")


def clock_format(name: str, text: TextSurvey, roles: Roles) -> str | None:
    """The one of the `CLOCK_FORMATS` that a feature's cells are all in, if `auto` can use it.

    Cells that never reach 12:00 are more likely durations.
    """
    is_free = name in roles.candidates and name not in {*roles.in_terms, *roles.transforms}
    cells = [*(text.levels or text.examples)] if roles.is_auto and is_free else []
    if name in roles.numeric or not all(map(_CLOCK.fullmatch, cells)):
        return None
    fitting = (f for f in CLOCK_FORMATS if all(is_meant_for(f, cell) for cell in cells))
    is_time = any(cell[-1].isalpha() or int(cell.split(":")[0]) >= 12 for cell in cells)
    return next(fitting, None) if is_time else None


def _zone_of(cell: str) -> float:
    if not (found := _ZONE.search(cell)):
        return 0
    hours = int(found[2]) + int(found[3] or 0) / 60
    return -hours if found[1] == "-" else hours


def zone_hours(table: Table, name: str, rows: Array) -> float:
    """The hours by which the commonest zone among these dates is ahead of UTC."""
    labels, zones = table.labels[table.positions[name]], Counter[float]()
    for code, n_rows in zip(*np.unique(labels.codes[rows], return_counts=True)):
        if code != MISSING:
            zones[_zone_of(labels.levels[code])] += n_rows
    return float(max(sorted(zones), key=zones.__getitem__, default=0))


def are_dates(examples: Sequence[str], date_format: str | None = None) -> bool:
    """Whether a column with these words is one of dates, of which a few may be mistyped."""
    dates = sum(
        looks_like_date(cell) or bool(date_format and is_meant_for(date_format, cell))
        for cell in examples
    )
    return dates >= _MOSTLY * len(examples)


def _candidate_formats(cells: Sequence[str], given: str | None) -> Sequence[str | None]:
    """The formats that the cells may be in. None stands for ISO."""
    if given and any(is_meant_for(given, cell) for cell in cells):
        return [given]
    others = [cell for cell in cells if days_of(cell, None) is None]
    samples = chain(filter(needs_order, others), others)
    for sample in samples:
        if formats := formats_of(sample):
            return formats
    return [None]


def _numeral_formats(cells: Callable[[], Iterable[str]]) -> Sequence[str]:
    """The date formats that numbers such as 12.2015 could all be in.

    `cells` is lazy, as the first of a million numbers mostly settles it.
    """
    shapes = (s for s in _NUMERALS if all(map(re.compile(s).fullmatch, cells())))
    return _NUMERALS.get(next(shapes, ""), ())


def _days_in_format(cells: Sequence[str], date_format: str | None) -> Array:
    return np.array([days_of(cell, date_format) for cell in cells], float)


def possible_days(cells: Sequence[str], date_format: str | None) -> list[Array]:
    """The cells' days since 1970 in each plausible format, with NaN for a mistyped cell."""
    formats = _candidate_formats(cells, date_format)
    if formats == [None]:
        formats = _numeral_formats(lambda: cells) or formats
    readings = [_days_in_format(cells, each) for each in formats]
    counts = [int(np.isfinite(days).sum()) for days in readings]
    least = max(*counts, _MOSTLY * len(cells), 1)
    return [days for days, count in zip(readings, counts) if count >= least]


def _choices(formats: Iterable[str | None]) -> str:
    return " or ".join(option("date_format", each) for each in formats)


def _unreadable(place: object, cell: str, name: str, date_format: str | None) -> RegpathError:
    where, form = f"{place}: '{cell:.60}' in the column '{name}'", f"{date_format}, or "
    if date_format in CLOCK_FORMATS:
        return RegpathError(
            f"{where} is not a time of day. Correct it; or if the column holds durations, fit the "
            f"model with {option('numeric', [name])}."
        )
    return RegpathError(
        f"{where} is not a date in the form {form * bool(date_format)}2024-12-31. Correct it, list "
        f"it with {option('na')}, or name the column's form with {option('date_format')}."
    )


def _require_century(name: str, cell: str, date_format: str | None, span: float) -> None:
    if date_format and "%y" in date_format and span > _LONGEST_SHORT_SPAN_DAYS:
        raise RegpathError(
            f"The dates in '{name}', such as '{cell}', have years of two digits, which leave their "
            "century in doubt. Save them in the form 2024-12-31; or if they lie between 1969 and "
            f"2068, give {_choices([date_format])}."
        )


def date_order(
    cells: list[str], name: str, where: Callable[[int], object], given: str | None = None
) -> Array:
    """The rank of each of a time column's distinct cells, on which all formats must agree."""
    formats = _candidate_formats(cells, given)
    if formats == [None]:
        formats = _numeral_formats(lambda: cells) or formats
    readings = {each: _days_in_format(cells, each) for each in formats}
    complete = {each: days for each, days in readings.items() if not np.isnan(days).any()}
    if not complete:
        first_bad = {each: int(np.isnan(days).argmax()) for each, days in readings.items()}
        best = max(first_bad, key=first_bad.__getitem__)
        raise _unreadable(where(first_bad[best]), cells[first_bad[best]], name, best)
    order, *others = (np.unique(days, return_inverse=True)[1] for days in complete.values())
    if any((other != order).any() for other in others):
        raise RegpathError(
            f"The dates in '{name}', such as '{cells[0]}', can be read in several ways, which put "
            f"them in different orders. Give {_choices(complete)}."
        )
    for each in complete.keys() - {given}:
        _require_century(name, cells[0], each, np.ptp(complete[each]))
    return order


def require_no_dates(times: Array, name: str) -> None:
    """Refuses a time column's ascending numbers if, like 12.2015 and 1.2016, they fall as dates."""

    def cells() -> Iterable[str]:
        return (f"{time:.15g}" for time in times)

    readings = {each: _days_in_format([*cells()], each) for each in _numeral_formats(cells)}
    complete = {each: days for each, days in readings.items() if not np.isnan(days).any()}
    if any((np.diff(days) < 0).any() for days in complete.values()):
        raise RegpathError(
            f"The times in '{name}', such as {times[-1]:.15g}, look like dates, and as numbers "
            f"they are in another order. Give {_choices(complete)}; or if they are no dates, "
            "number them 1, 2, 3 and so on."
        )


def days_in_order(cells: list[str], periods: Array, given: str | None) -> Array:
    """The days since 1970 of cells that passed `date_order`. Later `periods` have later dates.

    Of several readings, that with the shortest pause is taken.
    """
    distinct, codes = np.unique(cells, return_inverse=True)

    def doubt(days: Array) -> tuple[bool, float]:
        order = np.argsort(days)
        return bool((np.diff(periods[order]) < 0).any()), np.diff(days[order]).max(initial=0)

    return min((days[codes] for days in possible_days(distinct.tolist(), given)), key=doubt)


def dates_among_numbers(source: Source, roles: Roles) -> list[str]:
    """The columns whose numbers are dates in a given format such as %Y%m%d."""
    given, time = roles.date_format, roles.special.get("time_column")
    if not (given and re.fullmatch(r"\d+(\.\d+)?", example_date(given))):
        return []
    suspects = set(roles.requested)
    # Any number of four digits fits %Y, but few columns fit a month by chance.
    if re.search("%[mj]", given) and not source.is_sparse:
        suspects |= set(roles.candidates).difference(roles.transforms)
        if "event" in roles.special:
            suspects |= {roles.target, roles.special.get("start", roles.target)}
    names = sorted(suspects.difference(roles.categorical, source.number_formats, [time]))
    counts = source.map(partial(_count_dates, names, given), "Surveying") if names else ()
    fitting, filled = sum(counts, np.zeros((2, len(names))))
    found = [name for name, fits in zip(names, fitting > _MOSTLY * filled) if fits]
    return [time, *found] if time else found


def _count_dates(names: list[str], date_format: str, table: Table, chunk: int) -> Array:
    """Counts, as (2, columns), the numbers that are dates in the format, and all numbers."""

    def fits(number: float) -> bool:
        return is_meant_for(date_format, f"{number:.15g}")

    counts = np.zeros((2, len(names)))
    for k, column in enumerate(table.values[table.positions[name]] for name in names):
        numbers = column[~np.isnan(column)]
        counts[1, k] = len(numbers)
        # A few cells clear most columns, which spares a wide table a call for each number.
        if any(map(fits, numbers[:: len(numbers) // _PROBES + 1])):
            distinct, rows = np.unique(numbers, return_counts=True)
            counts[0, k] = sum(compress(rows, map(fits, distinct)))
    return counts


def with_date_formats(columns: tuple[Column, ...], source: Source) -> tuple[Column, ...]:
    """The columns, each one of dates with the format that its cells are in."""
    dates = [column.name for column in columns if column.kind == "date" and not column.date_format]
    source.require_sound_dates(dates)
    return tuple(
        replace(c, date_format=_column_format(c.name, source)) if c.name in dates else c
        for c in columns
    )


def _column_format(name: str, source: Source) -> str | None:
    """The format that fits most cells, or None for ISO. Other cells are refused when used."""
    given, sample = source.date_format, ""
    read: dict[str | None, tuple[int, float, float]] = {}
    are_new_years = True
    for cells in source.map_labels([name], partial(_distinct_cells, name, given)):
        if not read and (formats := _candidate_formats(cells, given)) != [None]:
            read, sample = dict.fromkeys(formats, (0, np.inf, -np.inf)), cells[0]
        for each, (count, low, high) in read.items():
            found = _days_in_format(cells, each)
            found = found[~np.isnan(found)]
            read[each] = count + len(found), found.min(initial=low), found.max(initial=high)
        are_new_years &= all(_NEW_YEAR.fullmatch(c) and c[:-4] == sample[:-4] for c in cells)
    if not read or given in read:
        return given if read else None
    most = max(count for count, _, _ in read.values())
    best, *others = (each for each, (count, _, _) in read.items() if count == most)
    if are_new_years:
        # Both readings agree, but neither is known to hold for new rows.
        return f"{sample[:-4]}%Y"
    if others:
        raise RegpathError(
            f"The dates in '{name}', such as '{sample}', can be read in several ways. Give "
            f"{_choices([best, *others])}."
        )
    _require_century(name, sample, best, read[best][2] - read[best][1])
    return best


def _distinct_cells(name: str, given: str | None, table: Table) -> list[str]:
    """The distinct cells that can show the column's format, which those in ISO form cannot."""
    labels = table.labels[table.positions[name]]
    cells = (labels.levels[code] for code in np.unique(labels.codes) if code != MISSING)
    return [cell for cell in cells if given or days_of(cell, None) is None]


def days(table: Table, column: Column, rows: Array) -> Array:
    """A column's dates as days since 1970.

    A format that was given for this table outranks the column's own, in the cells that have its
    shape.
    """
    labels, given = table.labels[table.positions[column.name]], table.date_format
    given = None if given == column.date_format else given
    by_level = np.full(len(labels.levels) + 1, np.nan)
    codes, firsts = np.unique(labels.codes[rows], return_index=True)
    for code, first in zip(codes[codes != MISSING], firsts[codes != MISSING]):
        cell = labels.levels[code]
        date_format = given if given and is_meant_for(given, cell) else column.date_format
        if date_format in CLOCK_FORMATS:
            date_format = next((f for f in CLOCK_FORMATS if is_meant_for(f, cell)), date_format)
        if (found := days_of(cell, date_format)) is None:
            raise _unreadable(table.where(rows[first]), cell, column.name, date_format)
        by_level[code] = found
    return by_level[labels.codes[rows]]
