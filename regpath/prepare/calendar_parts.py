"""The hour, the weekday and the day of the year, as formulas of the days since 1970."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.prepare.column import Column
from regpath.prepare.formula import Cell, Node, Piecewise, call, evaluate

# Not the locale's, as files hold them.
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_SECONDS, _HOURS, _FOUR_YEARS = 86_400.0, 24.0, 1461.0
# 1970 began on a Thursday, two years into the cycle that starts with the leap year 1968.
_FIRST_WEEKDAY, _DAYS_SINCE_1968 = 3.0, 731.0
# Within a cycle, the days on which the count starts again or skips 29 February, and its new value.
_RESTARTS = (
    (0, 1),
    *((366 + 365 * year + day, n) for year in range(3) for day, n in ((0, 1), (59, 61))),
)


def _remainder(x: Node, period: float) -> Node:
    return call("minus", x, call("product", period, call("floor", call("over", x, period))))


def _seconds(days: Node) -> Node:
    """Whole seconds, so that rounding cannot move midnight into the day before."""
    return call("floor", call("sum", call("product", days, _SECONDS), 0.5))


def _whole_days(days: Node, more: float) -> Node:
    return call("sum", call("floor", call("over", _seconds(days), _SECONDS)), more)


def _hour(days: Node) -> Node:
    return call("over", _remainder(_seconds(days), _SECONDS), _SECONDS / _HOURS)


def _weekday(days: Node) -> Node:
    """From 0 for Monday."""
    return _remainder(_whole_days(days, _FIRST_WEEKDAY), float(len(_WEEKDAYS)))


def _day_of_year(days: Node) -> Node:
    """As in a leap year, so that a holiday has one number. It is exact from 1901 to 2099."""
    in_cycle = _remainder(_whole_days(days, _DAYS_SINCE_1968), _FOUR_YEARS)
    pieces = [(float(start), float(first), 1.0) for start, first in _RESTARTS]
    return Piecewise(in_cycle, [start for start, *_ in pieces[1:]], pieces)


class CalendarPart(NamedTuple):
    formula: Callable[[Node], Node]
    shortest_span: int
    """The days that the dates must span. In fewer, the part would only repeat the trend."""
    name: Callable[[float], str]
    """What people call one of its values."""
    marks: Sequence[int]
    """The values that an axis names."""


def _clock_name(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(hour * 60), 60))


def _weekday_name(weekday: float) -> str:
    return _WEEKDAYS[round(weekday)]


def _day_name(day_of_year: float) -> str:
    day = date(1968, 1, 1) + timedelta(round(day_of_year) - 1)
    return f"{day.day} {_MONTHS[day.month - 1]}"


CALENDAR_PARTS = {
    "hour": CalendarPart(_hour, 0, _clock_name, range(0, 24, 6)),
    "weekday": CalendarPart(_weekday, 7, _weekday_name, range(0, 7, 2)),
    "day of year": CalendarPart(_day_of_year, 366, _day_name, (1, 92, 183, 275)),
}


def calendar_formula(part: str, days: Node, zone: float) -> Node:
    """One of the `CALENDAR_PARTS`, where the clocks are `zone` hours ahead of UTC."""
    return CALENDAR_PARTS[part].formula(call("sum", days, zone / _HOURS) if zone else days)


def calendar_values(part: str, days: Array, zone: float = 0) -> Array:
    """Computes a `calendar_formula`. A gap stays one."""
    formula = calendar_formula(part, Cell(Column("", "date")), zone)
    return evaluate([formula], lambda _: days)[0]


def varying_parts(days: Array, zone: float) -> list[str]:
    """The parts that vary among these dates."""
    days = np.unique(days[~np.isnan(days)])
    return [
        name
        for name, part in CALENDAR_PARTS.items()
        if len(days) and np.ptp(days) >= part.shortest_span
        if np.ptp(calendar_values(name, days, zone))
    ]
