"""Numbers as people write them.

    cell     = [text mark] [bracket] [sign] [currency] [sign] amount [minus] [unit] [bracket]
    amount   = digits, with grouping and a decimal mark | duration
    duration = [N days] h:mm:ss | mm:ss | 9:27 AM | 1h 21m

`split_number` takes a cell apart. Its value then follows from its column's `NumberFormat`.
"""

import re
from typing import NamedTuple

from regpath.names import FULL_WIDTH

_SIGNS = r"[A-Z]{0,2}[$€£¥₹₩₽¢]|USD|EUR|GBP|CHF|JPY|INR|kr\.?|zł"
_CURRENCY_WORDS = (
    r"[₠-₿฿元円]|Rs\.?|Rp\.?|RM|R(?= )|Fr\.|Kč|Ft"
    r"|AUD|BRL|CAD|CNY|CZK|DKK|HKD|IDR|KRW|MXN|NOK|NZD|PKR|PLN|RUB|SEK|SGD|TRY|ZAR"
)
_SIGN, _CURRENCY = re.compile(_SIGNS), re.compile(f"{_SIGNS}|{_CURRENCY_WORDS}")
_TEXT_MARK = re.compile(r"'(.*?)'?" + r'|="(.*?)"?|"(.*)"')
_BRACKETS = re.compile(r"([^\d()]*)\(([^()]*)\)([^\d()]*)")
_CELL = re.compile(
    rf"""
    (?P<bound>[<>≤≥~≈]=?)?\ *
    (?P<sign>[+-])?\ *(?P<currency>(?-x:{_CURRENCY.pattern}))?\ *(?P<late_sign>[+-])?
    (?:
        (?:(?P<days>\d+)\ days?,?\ )?(?P<clock>\d+(?::[0-5]\d){{1,2}}(?:\.\d+)?)
      | (?P<digits>[.,]?\d(?:\d|[.,'\ ](?=\d))*(?:[eE][+-]?\d+)?)
        (?:[.,]--?|(?P<minus>-)|(?P<or_more>\+))?\ *
        (?P<unit>[^\d\s.,:()+/-][^\d()]{{0,19}}[23]?|/\ ?[^\d()]{{1,19}})?
      | (?<=.)(?P<nil>-)
    )
    """,
    re.VERBOSE | re.ASCII,
)
_SCALING_UNIT = re.compile(
    r"[%‰]|\b([kKmMbBT]|[bm]n|[mM]{2}|Mio|Mrd|[Cc]r|(?i:thousand|[mb]illion|lakh|crore)s?)\b(?!/)"
)
_FOLDED = FULL_WIDTH | str.maketrans(
    "\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\u00a0\u202f\u2009’", "---   '"
)
DASHES = frozenset("-\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}")
_DASH_AND_CURRENCY = re.compile(rf"- *({_CURRENCY.pattern})")
_MULTIPLIERS = {"": 0, "k": 3, "K": 3, "m": 6, "M": 6, "mn": 6, "B": 9, "bn": 9}
_MONEY = re.compile(rf"({_CURRENCY.pattern}) ?({'|'.join(_MULTIPLIERS)})")
_AMOUNTS = {
    decimal: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<mark>[{marks}])(?:\d{{3}}(?P=mark)|\d\d(?P=mark))*\d{{3}})"
        rf"(?:[{decimal}](?P<part>\d+))?(?P<exponent>[eE].*)?"
    )
    for decimal, marks in ((".", ",' "), (",", ".' "))
}
_MONTH = re.compile("Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec")
_TIME_OF_DAY = re.compile(r"(\d\d?)(:\d\d)(:\d\d)? ?([ap])\.?m\.?", re.I | re.ASCII)
_SPAN = re.compile(
    r"(?:(\d+) ?d ?)?(?:(\d+) ?h(?:rs?)? ?)?(?:(\d+) ?m(?:ins?)? ?)?(?:(\d+) ?s)?", re.ASCII
)
_SECONDS = {"d": 86_400, "h": 3600, "hr": 3600, "m": 60, "min": 60, "s": 1}
LONG_DURATION, SHORT_DURATION = "h:mm:ss", "mm:ss"
DURATION_UNITS = (*_SECONDS, SHORT_DURATION, LONG_DURATION)


class NumberParts(NamedTuple):
    """A number's parts, before the decimal mark is known."""

    is_negative: bool
    amount: str
    unit: str
    """The currency and the unit, or the form of a duration. Empty for none."""
    is_money: bool
    groups_by_comma: bool
    """Whether it is written as in countries where 1,200 is twelve hundred: $1,200 or (1,200)."""
    is_unmistakable: bool
    """Whether it has only signs that no label would have."""
    is_bound: bool
    """Whether it is such as <0.05, which has no one value."""

    def value(self, decimal: str) -> float | None:
        """The number, or None if the digits do not fit this mark. A clock counts its last unit."""
        if self.unit in (LONG_DURATION, SHORT_DURATION):
            size = sum(60**k * float(part) for k, part in enumerate(self.amount.split(":")[::-1]))
        elif match := _AMOUNTS[decimal].fullmatch(self.amount):
            whole = match["whole"].replace(match["mark"] or " ", "")
            size = float(f"{whole}.{match['part'] or 0}{match['exponent'] or ''}")
        else:
            return None
        return -size if self.is_negative else size

    @property
    def is_zero(self) -> bool:
        """Whether it is zero, which is the same in any unit."""
        return not self.amount.strip("0.,:")


def split_number(cell: str) -> NumberParts | None:
    """Takes a cell apart into sign, digits and unit. None for a cell that is no number."""
    cell = cell if cell.isascii() else cell.translate(_FOLDED)
    is_quoted = cell.startswith('"')
    if marked := _TEXT_MARK.fullmatch(cell):
        cell = marked[marked.lastindex or 0]
    if nil := _DASH_AND_CURRENCY.fullmatch(cell):
        cell = f"{nil[1]}-"
    cell = _as_clock(cell)
    if bracketed := _BRACKETS.fullmatch(cell):
        cell = "".join(bracketed.groups())
    if not (match := _CELL.fullmatch(cell.strip())) or (match["nil"] and not match["currency"]):
        return None
    signs = [sign for sign in (match["sign"], match["late_sign"], match["minus"]) if sign]
    if len(signs) + bool(bracketed) > 1:
        return None
    is_negative, is_bound = (
        bool(bracketed) or signs == ["-"],
        bool(match["bound"] or match["or_more"]),
    )
    if clock := match["clock"]:
        hours, rest = clock.split(":", 1)
        if match["currency"] or (match["days"] and ":" not in rest):
            return None
        amount = f"{24 * int(match['days'] or 0) + int(hours)}:{rest}"
        form = LONG_DURATION if ":" in rest else SHORT_DURATION
        return NumberParts(is_negative, amount, form, False, False, False, is_bound)
    words = [word.strip() for word in (match["currency"], match["unit"]) if word]
    if words and _MONTH.fullmatch(words[-1]):
        return None
    unit = " ".join(map(_singular, words))
    is_money = bool(bracketed) or any(map(_CURRENCY.fullmatch, words))
    has_plain_sign = not words or (len(words) == 1 and (unit == "%" or _SIGN.fullmatch(words[0])))
    # A spreadsheet's accounting format writes zero as a currency sign and a dash.
    amount = match["digits"] or "0"
    return NumberParts(
        is_negative,
        amount,
        unit,
        is_money,
        bool(bracketed or match["currency"]),
        bool(has_plain_sign) and not (is_quoted or is_bound),
        is_bound,
    )


def split_amount(cell: str) -> NumberParts | None:
    """Takes a cell apart as `split_number` does, but only if its digits fit some decimal mark."""
    number = split_number(cell)
    return number if number and any(number.value(mark) is not None for mark in ".,") else None


def has_am_or_pm(cell: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(cell))


def _as_clock(cell: str) -> str:
    """Rewrites 9:27 PM and 1h 21m as h:mm:ss, and leaves any other cell as it is."""
    if time := _TIME_OF_DAY.fullmatch(cell):
        hours = int(time[1]) % 12 + (12 if time[4] in "pP" else 0)
        return f"{hours}{time[2]}{time[3] or ':00'}"
    if (span := _SPAN.fullmatch(cell)) and span.groups().count(None) < 3:
        seconds = sum(int(part or 0) * _SECONDS[unit] for part, unit in zip(span.groups(), "dhms"))
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return cell


def _singular(unit: str) -> str:
    unit = unit.removesuffix(".")
    return unit.removesuffix("s") if re.fullmatch(r"[a-z]{3,}|[A-Z][a-z]{3,}", unit) else unit


class NumberFormat(NamedTuple):
    """How one column writes its numbers. They are taken in its unit: 23% is 23, and so is €23K."""

    unit: str = ""
    decimal: str | None = None
    """The decimal mark; None where the column has none, so that a file's own will do."""
    dash_is_zero: bool = False
    """Whether a lone dash is 0, as in accounts. Otherwise it is a gap."""
    others_are_gaps: bool = False
    """Whether a cell that does not fit is a gap. Otherwise it is refused."""
    bare_are_gaps: bool = False
    """Whether that goes for a number without the unit too, as for 1.21 beside 81p."""
    is_time_of_day: bool = False
    """Whether it has AM or PM, so that 19:30 is in hours and minutes."""

    @property
    def needs_unit(self) -> bool:
        """Whether a bare number could be meant on another scale, as 0.23 beside 23%."""
        return self.bare_are_gaps or bool(_SCALING_UNIT.search(self.unit))

    def value(self, cell: str) -> float | None:
        """The cell's number in this format's unit. None for a cell that does not fit it."""
        if (number := split_number(cell)) is None or number.is_bound:
            return None
        decimal = self.decimal or "."
        if self.unit == LONG_DURATION and number.unit in (*_SECONDS, SHORT_DURATION):
            value = number.value(decimal)
            unit = "m" if self.is_time_of_day and number.unit == SHORT_DURATION else number.unit
            return value and value * _SECONDS.get(unit, 1)
        own, usual = _MONEY.fullmatch(number.unit), _MONEY.fullmatch(self.unit)
        if own and usual and own[1] == usual[1] and (value := number.value(decimal)) is not None:
            return value * 10.0 ** (_MULTIPLIERS[own[2]] - _MULTIPLIERS[usual[2]])
        fits = number.unit == self.unit or not (number.unit or self.needs_unit) or number.is_zero
        return number.value(decimal) if fits else None
