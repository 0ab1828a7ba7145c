"""The functions that are copied into an exported module. They need only the standard library."""

import bisect
import datetime
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from regpath.names import clean
from regpath.prepare.cell_values import LARGEST_VALUE

# A module gets its model's own values of these, as described in `Program`.
GAP_MARKS: list[str] = []
NUMBER_GAP_MARKS: list[str] = []
GAP_NUMBERS: list[float] = []
GAPS_IGNORE_CASE = True


def text_in(row: Mapping[str, Any], name: str) -> str | None:
    """A cell as text, or None for a gap."""
    if name not in row:
        raise ValueError(f"The row lacks the column {name!r}. For a gap, give None.")
    cell = row[name]
    if cell is None or cell != cell:
        return None
    text = clean(str(cell))
    return None if (text.lower() if GAPS_IGNORE_CASE else text) in GAP_MARKS else text


def read_number(row: Mapping[str, Any], name: str, takes_text: bool = True) -> float | None:
    """A cell as a number, or None for a gap."""
    if (text := text_in(row, name)) is None:
        return None
    if isinstance(row[name], str) and not takes_text:
        raise ValueError(f"{name!r} is the text {text!r}. Give a number, in the column's unit.")
    if text in NUMBER_GAP_MARKS:
        return None
    try:
        number = float(row[name])
    except (TypeError, ValueError):
        number = math.nan
    if not abs(number) <= LARGEST_VALUE or "_" in text:
        raise ValueError(f"{name!r} is {text!r}, which is no usable number. Correct it.")
    return None if number in GAP_NUMBERS else number


def read_date(row: Mapping[str, Any], name: str, form: str | None = None) -> float | None:
    """A date as days since 1970, or None for a gap. A time without a zone counts as UTC."""
    if (text := text_in(row, name)) is None:
        return None
    try:
        moment = datetime.datetime.strptime(text, form or "%Y-%m-%d")
    except ValueError:
        try:
            moment = datetime.datetime.fromisoformat(text + "-01" if len(text) == 7 else text)
        except ValueError:
            raise ValueError(f"{name!r} is {text!r}. Give a date such as 2024-12-31.") from None
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() / 86_400


def read_text(row: Mapping[str, Any], name: str) -> str:
    """A cell in lower case. A gap is empty."""
    return (text_in(row, name) or "").lower()


def level_reader(
    name: str, levels: Sequence[str], key: Callable[[str], str], gap: int, unseen: int
) -> Callable[[Mapping[str, Any]], int]:
    """A function that finds a row's position in `levels`. Other spellings match by `key`."""
    exact = {level: code for code, level in enumerate(levels)}
    by_key = {key(level): code for level, code in exact.items()}

    def read(row: Mapping[str, Any]) -> int:
        if (text := text_in(row, name)) is None:
            return gap
        if whole := re.fullmatch(r"(-?\d+)\.0+", text):
            text = whole[1]
        return exact[text] if text in exact else by_key.get(key(text), unseen)

    return read


def transformed(function: Callable[[float], float], x: float | None, name: str) -> float | None:
    try:
        return None if x is None else function(x)
    except ValueError:
        raise ValueError(f"{name!r} is {x:g}, which has no {function.__name__}.") from None


def required(x: float | None, largest: float, name: str) -> float:
    if x is None or abs(x) > largest:
        raise ValueError(f"{name!r} is a gap, or beyond {largest:g} on the log scale. Correct it.")
    return x


def piecewise(x: float, breaks: Sequence[float], pieces: Sequence[Sequence[float]]) -> float:
    """The polynomial of x's interval. A piece is its origin, then the factors of 1, x, x*x..."""
    origin, *factors = pieces[bisect.bisect_right(breaks, x)]
    return sum(factor * (x - origin) ** power for power, factor in enumerate(factors))


def finite(columns: dict[str, Any]) -> dict[str, Any]:
    if any(isinstance(value, float) and not math.isfinite(value) for value in columns.values()):
        raise OverflowError("The prediction is too large to represent. Check the row's values.")
    return columns
