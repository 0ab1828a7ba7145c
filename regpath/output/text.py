"""Users' text and numbers, made fit to show."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from regpath.arrays import TIE, Array
from regpath.names import harmless, room_for_name

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_WORD_START, _WORD_REST = re.compile(r"(?<=[\W_])[^\W_]"), re.compile(r"[^\W_]{0,4}")
_LEAST_ROOM, _SHORT_WORD = 8, 5
_BARS = "▁▂▃▄▅▆▇█"
_MOST_DECIMALS, _LEAST_WITH_EXPONENT = 7, 1e8


def shortened(text: str, most: int = 36) -> str:
    """Shortens a name by cutting its middle, as names that share a column differ at the end."""
    return _without_middle(harmless(text), room_for_name(most))


def _without_middle(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


def distinct_names(names: Sequence[str], most: int = 36) -> list[str]:
    """As `shortened`, but names that would then look alike keep the part in which they differ.

    To show a few names of many, give them all and pick from the result.
    """
    names = [name if name.isprintable() else harmless(name) for name in names]
    short = _short_forms(names, room_for_name(most))
    taken, clashes = {name for name in names if name not in short}, Counter[str]()
    for name, form in short.items():
        # Names that differ in more places than there is room for are numbered.
        while short[name] in taken:
            clashes[form] += 1
            mark = f"#{clashes[form] + 1}"
            short[name] = form[: max(most - len(mark), 0)] + mark
        taken.add(short[name])
    return [short.get(name, name) for name in names]


def _short_forms(names: Sequence[str], most: int) -> dict[str, str]:
    """Gives a short form for each name that is too long."""
    short = {name: _without_middle(name, most) for name in names if len(name) > most}
    # Telling close relatives apart cuts their ends, which can make more distant ones look alike.
    for end in (most // 2 - 1, most // 6) if most >= _LEAST_ROOM else ():
        uses, relatives = Counter(short.values()), defaultdict(list)
        if len(uses) == len(short):
            break
        for name in short:
            relatives[name[:end], name[-end:]].append(name)
        for group in relatives.values():
            if any(uses[short[name]] > 1 for name in group):
                short.update(zip(group, _around_differences(group, most)))
    return short


def _around_differences(names: list[str], most: int) -> list[str]:
    """Cuts the start and the end that all share, but for the words next to the differences."""
    head = _shared_start(names)
    tail = _shared_start([name[len(head) :][::-1] for name in names])[::-1]
    word = _WORD_START.search(head, max(len(head) - max(most // 5, _SHORT_WORD), 0))
    head = head[: word.start()] if word else head[: -(most // 8) or None]
    tail = _WORD_REST.sub("", tail, count=1)
    middles = [name[len(head) : len(name) - len(tail)] for name in names]
    least = most // 6 + 1
    short = _short_forms(middles, most - max(min(len(head), least) + min(len(tail), least), 1))
    middles = [short.get(middle, middle) for middle in middles]
    spare = most - max(map(len, middles))
    before = min(len(head), max(spare - len(tail), min(2 * spare // 3, spare - least)))
    head = head if len(head) <= before else f"{head[: before - 1]}…"
    tail = tail if len(tail) <= spare - before else f"…{tail[len(tail) - spare + before + 1 :]}"
    return [head + middle + tail for middle in middles]


def _shared_start(names: list[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071 (they are no paths)


def number(value: float | None, digits: int = 4) -> str:
    """Writes a number with so many significant digits, or "-" if it is undefined."""
    if value is None or math.isnan(value):
        return "-"
    if 10 ** (digits - 1) <= abs(value) < 1e8:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def apart_from(mark: float, value: float | None, digits: int = 4) -> str:
    """As `number`, with as many more digits as tell the value from `mark`, such as 1 or 100."""
    if value is None or value == mark or number(value, digits) != number(mark, digits):
        return number(value, digits)
    return f"{value:.{-math.floor(math.log10(abs(value - mark)))}f}"


def percentage(share: float) -> str:
    """Writes a share in percent. It is "0%" or "100%" only if it is exactly that."""
    return f"{apart_from(100, 100 * share, 2)}%"


def with_interval(value: float, low: float, high: float, digits: int = 5) -> list[str]:
    """Writes a value and its interval's ends, to two digits of the nearer end's distance.

    None is rounded to 0 or 1, which are the bounds of shares and the mark of ratios.
    """
    margin = min(filter(None, (abs(value - low), abs(high - value))), default=0)
    if not 0 < margin < math.inf:
        return [number(each, digits) for each in (value, low, high)]
    decimals = 1 - math.floor(math.log10(margin))

    def written(each: float) -> str:
        rounded = round(each, decimals) + 0.0
        if rounded in (0, 1) and rounded != each:
            return apart_from(1, each, 1)
        if decimals > _MOST_DECIMALS or abs(rounded) >= _LEAST_WITH_EXPONENT:
            return f"{rounded:.{digits}g}"
        return f"{rounded:,.{max(decimals, 0)}f}"

    return [*map(written, (value, low, high))]


def sketches(lines: Array, height: float = 0) -> list[str]:
    """Draws each line of values as bars, all on one scale that spans at least `height`."""
    height = max(height, np.ptp(lines))
    # What differs by rounding alone is flat.
    height = height if height > TIE * np.abs(lines).max() else np.inf
    steps = np.rint((lines - lines.min()) / height * (len(_BARS) - 1)).astype(int)
    return ["".join(_BARS[step] for step in line) for line in steps]


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPTS)
