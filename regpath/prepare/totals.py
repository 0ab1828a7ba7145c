"""Catches the totals row that a spreadsheet has under its data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.read.table import Table

_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totaal|totale|sum|summe|gesamt|average|mean):?", re.I
)


@dataclass(frozen=True)
class Ending:
    """The end of one file's rows in a chunk."""

    origin: str
    line: int
    rows: int
    sums: Array
    last: Array
    label: str | None
    is_used: bool


def endings(table: Table, used: Array) -> list[Ending]:
    found = []
    for (start, origin), stop in zip(table.parts, [*(s for s, _ in table.parts[1:]), len(table)]):
        if stop == start:
            continue
        with np.errstate(invalid="ignore", over="ignore"):
            sums = (
                table.sums.copy() if len(table.parts) == 1 else table.values[:, start:stop].sum(1)
            )
            for column in np.flatnonzero(np.isnan(sums)):
                sums[column] = np.nansum(table.values[column, start:stop])
        named = [
            labels.cell(stop - 1)
            for labels in table.labels.values()
            if _LABEL.fullmatch(labels.cell(stop - 1))
        ]
        last = table.values[:, stop - 1].copy()
        line, label = int(table.lines[stop - 1]), next(iter(named), None)
        found.append(Ending(origin, line, stop - start, sums, last, label, bool(used[stop - 1])))
    return found


def keep_last(by_file: dict[str, Ending], found: Iterable[Ending]) -> None:
    for new in found:
        if old := by_file.get(new.origin):
            with np.errstate(invalid="ignore"):
                sums = old.sums + new.sums
            new = Ending(
                new.origin, new.line, old.rows + new.rows, sums, new.last, new.label, new.is_used
            )
        by_file[new.origin] = new


def refuse_totals(ending: Ending) -> None:
    filled = np.isfinite(ending.last) & np.isfinite(ending.sums) & (ending.last != 0)
    if not ending.is_used or not filled.any() or ending.rows < 3:
        return
    last, above = ending.last[filled], (ending.sums - ending.last)[filled]
    is_sum = np.isclose(last, above, rtol=1e-4, atol=0)
    if ending.label:
        is_mean = np.isclose(last, above / (ending.rows - 1), rtol=5e-3, atol=0)
        is_total = (is_sum | is_mean).mean() >= 0.5
    else:
        # In a few small rows, one may equal the sum of the others by chance.
        is_total = (
            is_sum.mean() > 0.6
            and (ending.rows - 1) * is_sum.sum() >= 8
            and (is_sum.sum() > 1 or abs(last[0]) > ending.rows)
        )
    if is_total:
        raise RegpathError(
            f"{ending.origin} {ending.line} is a totals row: it sums up the rows above it, and "
            "would be fitted as one of them. Delete it."
        )
