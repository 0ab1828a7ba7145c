"""The columns that `auto` derives from others: a date's calendar, and the words of a text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regpath.arrays import Array
from regpath.names import count, made_unique
from regpath.prepare import date_columns
from regpath.prepare.calendar_parts import calendar_values, varying_parts
from regpath.prepare.column import Column, Part
from regpath.prepare.words import WORD, frequent_words, word_indicators, word_keys
from regpath.read.table import MISSING, Table

# A word takes up a number in each row.
_MOST_WORDS, _MOST_WORD_VALUES, _FEWEST_WORDS = 1_000, 20_000_000, 50


def with_derived(columns: Sequence[Column], table: Table, rows: Array) -> tuple[Column, ...]:
    """The columns, each followed by those that it gives in these training rows."""
    n_texts = sum(bool(column.separator) for column in columns) or 1
    most = np.clip(_MOST_WORD_VALUES // (len(rows) * n_texts), _FEWEST_WORDS, _MOST_WORDS)
    found: list[Column] = []
    for column in columns:
        parts = _parts(column, table, rows, int(most))
        # A time of day has no trend beside its hour.
        is_clock = column.date_format in date_columns.CLOCK_FORMATS
        found.append(replace(column, is_idle=True, spline_df=0) if is_clock and parts else column)
        for part in parts:
            # A word may be a level too.
            ending = "has_" * bool(column.levels) + (part.word or part.kind.replace(" ", "_"))
            name = f"{column.name}_{ending}"
            has_gaps = column.has_gaps and not part.word
            has_flag = column.has_flag and is_clock
            derived = Column(name, "number", has_gaps=has_gaps, has_flag=has_flag, part=part)
            found.append(replace(derived, has_powers=False))
    names = iter(made_unique([c.name for c in found if c.part], table.names))
    return tuple(replace(c, name=next(names)) if c.part else c for c in found)


def _parts(column: Column, table: Table, rows: Array, most_words: int) -> list[Part]:
    if column.kind == "date":
        zone = date_columns.zone_hours(table, column.name, rows)
        days = date_columns.days(table, column, rows)
        return [Part(column.name, kind, zone=zone) for kind in varying_parts(days, zone)]
    if not column.separator:
        return []
    labels = table.labels[table.positions[column.name]]
    codes, counts = np.unique(labels.codes[rows], return_counts=True)
    cells = ("" if code == MISSING else labels.levels[code] for code in codes)
    words = frequent_words(dict(zip(cells, counts.tolist())), column.separator, most_words)
    return [Part(column.name, WORD, word) for word in words]


def gives_part(source: Column, part: Part) -> bool:
    """Whether a column can give this part: a text or category one word, or a date its calendar."""
    if part.kind == WORD:
        return bool(source.separator) and len(word_keys(part.word, source.separator)) == 1
    return source.kind == "date"


def derived_values(source: Column, parts: Sequence[Part], table: Table, rows: Array) -> Array:
    """Reads the columns that one of the table's gives, as (parts, rows)."""
    if source.separator:
        return word_indicators(table, source.name, rows, source.separator, [p.word for p in parts])
    days = date_columns.days(table, source, rows)
    return np.array([calendar_values(part.kind, days, part.zone) for part in parts])


def described_parts(source: Column, columns: Sequence[Column]) -> str:
    """Says what a column gives, as in "weekday and day of year" or "12 tags"."""
    parts = [c.part for c in columns if c.part and c.part.source == source.name]
    if source.separator:
        words = count(len(parts), "word" if source.separator == " " else "tag")
        return words + " beside its levels" * bool(source.levels)
    zone = f", at UTC{parts[0].zone:+g}" if parts and parts[0].zone else ""
    return ", ".join(["trend"] * (not source.is_idle) + [part.kind for part in parts]) + zone
