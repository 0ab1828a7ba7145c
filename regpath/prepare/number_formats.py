"""Decides which columns of text are numbers, and in what format."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, filterfalse, islice

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.notes import Notes
from regpath.prepare import codes
from regpath.prepare.cell_values import as_gaps
from regpath.prepare.date_columns import clock_format, dates_among_numbers
from regpath.prepare.roles import Roles
from regpath.prepare.survey import Survey, TextSurvey
from regpath.read.cells import Notation
from regpath.read.decimal_mark import may_list_codes
from regpath.read.numbers import (
    DASHES,
    DURATION_UNITS,
    LONG_DURATION,
    SHORT_DURATION,
    NumberFormat,
    NumberParts,
    has_am_or_pm,
    split_amount,
    split_number,
)
from regpath.read.source import Source
from regpath.read.table import MISSING, Table, Word
from regpath.read.value_labels import note_codes
from regpath.wording import option

_MOST_CELLS = 20_000
# With this many values or fewer, as in 36 months and 60 months, a unit may be part of a label.
_MOST_LABELS = 12
_LONGEST_UNIT = 10
_MOST_UNITS = 5
_MOST_MARKS = 5
_FEW_BARE = 0.1
_NOT_ZERO = re.compile("[1-9]")
_FOOTNOTE, _MOST_FOOTNOTES = re.compile(r"\(\d\)"), 3
# Right after the digits, other letters may be part of a code, as in the seats 12A and 12B.
_COMMON_UNIT = re.compile(
    r"[^\w].*|.* .*|.*:.*|[kKMBT]|[bm]n|[kmc]?m[23²³]?|[kmµ]?g|[mc]?[lL]|lb|oz|ft|in|mi"
    r"|[kMG]?(W|Wh|Hz)|[KkMGT]i?[Bb]|[mµn]?s|sec|min|hr?|d|yr?"
)


@dataclass
class WrittenForms:
    """How a column writes its numbers. Those of chunks merge into that of the table."""

    units: Counter[str] = field(default_factory=Counter)
    """How often each unit occurs. Zeros do not count, as they are the same in any."""
    numbers: dict[str, NumberParts] = field(default_factory=dict)
    """The first distinct cells that hold a number, plain or not, taken apart."""
    formatted: list[str] = field(default_factory=list)
    """The cells among `numbers` that are not plain."""
    word: str = ""
    """The first cell that is neither a number nor a gap."""
    first_word: Word | None = None
    """The first cell that is no plain number, with its place. Only a survey knows it."""

    @staticmethod
    def of_survey(text: TextSurvey) -> "WrittenForms":
        """Counts the distinct cells that a survey kept, each once."""
        cells = dict.fromkeys([*text.examples, *islice(text.levels or (), _MOST_CELLS)])
        numbers = {cell: number for cell in cells if (number := split_amount(cell))}
        units = Counter(number.unit for number in numbers.values() if not number.is_zero)
        formatted = [cell for cell in text.examples if cell in numbers]
        return WrittenForms(units, numbers, formatted, first_word=text.first_word)

    def shown(self, name: str, cell: str) -> str:
        """A cell of the column as an error begins with it, with its place if that is known."""
        first = self.first_word
        place = f"{first.place}: " if first and first.cell == cell else ""
        return f"{place}'{cell:.60}' in the column '{name}'"

    def add(self, cell: str, number: NumberParts, is_plain: bool) -> None:
        if (
            cell not in self.numbers
            and len(self.numbers if is_plain else self.formatted) < _MOST_CELLS
        ):
            self.numbers[cell] = number
            self.formatted += [] if is_plain else [cell]

    def absorb(self, other: "WrittenForms") -> None:
        self.units.update(other.units)
        formatted = set(other.formatted)
        for cell, number in other.numbers.items():
            self.add(cell, number, cell not in formatted)
        self.word = self.word or other.word


def _written_forms(names: list[str], table: Table) -> list[WrittenForms]:
    return [_written_forms_of(name, table) for name in names]


def _written_forms_of(name: str, table: Table) -> WrittenForms:
    forms, at = WrittenForms(), table.positions[name]
    labels = table.labels[at]
    for code, first, rows in zip(*np.unique(labels.codes, return_index=True, return_counts=True)):
        if code == MISSING:
            continue
        cell, is_word = labels.levels[code], labels.is_word[code]
        # A plain number may have marks that only the file's notation knows.
        number = split_amount(cell) or (
            None if is_word else split_amount(f"{table.values[at][first]:.15g}")
        )
        if number and not number.is_bound:
            forms.add(cell, number, not is_word)
            forms.units[number.unit] += 0 if number.is_zero else int(rows)
        elif is_word:
            forms.word = forms.word or cell
    return forms


def start_readings(source: Source, roles: Roles, notes: Notes) -> None:
    """Tells the source what the options and the first rows say of its columns, before a survey."""
    source.require_sound_dates(roles.split_columns.values())
    read_numeric(source, roles, notes)
    source.keep_words(dates_among_numbers(source, roles))
    source.keep_text(codes.suspects(source, roles))


def settle_readings(
    source: Source, survey: Survey, roles: Roles, labelled: Collection[str], notes: Notes
) -> bool:
    """Tells the source of the codes and formats that the survey shows, and says if any are new."""
    codes.require_plain_gaps(source, survey, roles)
    source.keep_words(padded := codes.find_codes(source, survey, roles, notes))
    formats = _find_formats(source, survey, roles, labelled, notes)
    words = {name: survey.texts[source.names.index(name)].examples for name in formats}
    source.read_numbers_as(_with_dashes(formats, source, words, notes))
    return bool(padded or formats)


def read_numeric(source: Source, roles: Roles, notes: Notes) -> None:
    """Gives the columns of --numeric their formats, from all rows: a target's gaps drop rows."""
    if not (names := [name for name in roles.numeric if name not in roles.categorical]):
        return
    if source.is_sparse:
        notes.notice("option_unused", f"{option('numeric')} does nothing for {source.label}.")
        return
    coded = {name: source.value_labels[name] for name in names if name in source.value_labels}
    source.read_numbers_as(dict.fromkeys(coded, NumberFormat(others_are_gaps=True)))
    note_codes(coded, notes)
    if not (names := [name for name in names if name not in coded]):
        return
    forms = {name: WrittenForms() for name in names}
    for chunk in source.map_labels(names, partial(_written_forms, names)):
        for name, own in zip(names, chunk):
            forms[name].absorb(own)
    formats = {}
    for name, own in forms.items():
        if own.numbers or not own.word:
            formats[name] = _choose_format(name, own, source.notation, notes, others_are_gaps=True)
        elif roles.numeric[name]:
            raise RegpathError(
                f"{option('numeric')}: '{name}' holds no number, only cells such as "
                f"'{own.word:.60}'. Take it out."
            )
    cells = {name: forms[name].formatted for name in formats}
    source.read_numbers_as(_with_dashes(formats, source, cells, notes))


def _choose_unit(forms: WrittenForms) -> tuple[str, bool]:
    """The column's unit, and whether its bare numbers may be in another, as 1.21 is beside 81p."""
    units = forms.units
    unit = min(filter(None, units), key=lambda unit: (-units[unit], unit), default="")
    unit = LONG_DURATION if unit in DURATION_UNITS and units[LONG_DURATION] else unit
    is_money = any(n.is_money and n.unit == unit != "¢" for n in forms.numbers.values())
    # A sign of money is often left off, and changes no value.
    if not unit or (is_money and not NumberFormat(unit).needs_unit):
        return unit, False
    if units[""] > units[unit]:
        return "", False
    is_usual = _COMMON_UNIT.fullmatch(unit) and unit != "¢"
    return unit, units[""] > (_FEW_BARE * units[unit] if is_usual else 0)


def _choose_format(
    name: str,
    forms: WrittenForms,
    notation: Notation,
    notes: Notes,
    others_are_gaps: bool = False,
    if_labels: str = "",
) -> NumberFormat:
    """The format that fits most cells. Other cells are gaps, or are refused when they are read.

    `if_labels` is the advice that an error adds, in case the cells are no numbers after all.
    """
    unit, bare_may_differ = _choose_unit(forms)
    if bare_may_differ and not others_are_gaps:
        cell = next(cell for cell, number in forms.numbers.items() if number.unit == unit)
        raise RegpathError(
            f"{forms.shown(name, cell)} is in {unit}, but others have no unit and may be "
            f"meant otherwise. Write them all alike; or {as_gaps(name, 'the rarer kind')}."
        )
    form = NumberFormat(unit, others_are_gaps=others_are_gaps, bare_are_gaps=bare_may_differ)
    form = form._replace(is_time_of_day=any(map(has_am_or_pm, forms.formatted)))
    fitting = {
        cell: number
        for cell, number in forms.numbers.items()
        if any(form._replace(decimal=mark).value(cell) is not None for mark in ".,")
    }
    if not (formatted := [cell for cell in forms.formatted if cell in fitting]):
        return form
    shown = forms.shown(name, formatted[0])
    _note_brackets(name, fitting, len(formatted), shown, notes)
    return form._replace(decimal=_choose_decimal(fitting, notation, shown, if_labels))


def _with_dashes(
    formats: dict[str, NumberFormat], source: Source, words: Mapping[str, list[str]], notes: Notes
) -> dict[str, NumberFormat]:
    """Marks the formats of money that writes 0 as a dash, judging by all rows, held out or not."""
    if not formats:
        return formats
    names, work = list(formats), partial(_dashes_and_zeros, list(formats), source.notation)
    has_dash, has_zero = np.any(list(source.map_labels(names, work)), axis=0)
    for name, is_zero_written in compress(zip(names, has_zero), has_dash):
        if not is_zero_written and any(n.is_money for n in map(split_number, words[name]) if n):
            formats = formats | {name: formats[name]._replace(dash_is_zero=True)}
        elif source.notation.na is None:
            notes.notice("formatted_numbers", f"Read a lone - in '{name}' as a gap.")
    return formats


def _dashes_and_zeros(names: list[str], notation: Notation, table: Table) -> Array:
    """Finds, as (2, columns), which have a dash that --na does not name, and which a zero."""
    found = np.zeros((2, len(names)), bool)
    for k, levels in enumerate(table.labels[table.positions[name]].levels for name in names):
        numbers = map(split_number, filterfalse(_NOT_ZERO.search, levels))
        found[0, k] = not all(map(notation.names_dash, DASHES.intersection(levels)))
        found[1, k] = any(number and not number.is_bound for number in numbers)
    return found


def _find_formats(
    source: Source, survey: Survey, roles: Roles, labelled: Collection[str], notes: Notes
) -> dict[str, NumberFormat]:
    """Chooses formats for the columns in use whose words are numbers, and that have none yet."""
    names, notation = source.names, source.notation
    must_be_numbers = {roles.special.get(role) for role in ("weights", "offset", "start")}
    must_be_numbers |= set(roles.targets) - set(labelled)
    features, formats = set(roles.candidates) - roles.categorical, {}
    for position, text in survey.texts.items():
        name = names[position]
        if (
            name in source.number_formats
            or name in source.as_words
            or not text.words
            or clock_format(name, text, roles)
            or not (name in features or name in must_be_numbers)
        ):
            continue
        words = [split_amount(cell) for cell in text.examples]
        numbers = [number for number in words if number]
        # A target such as 36 months and 60 months is better refused, with the advice to classify.
        is_forced = name in must_be_numbers and 2 * len(numbers) > len(words) and text.n_levels > 2
        is_number = is_forced or not survey.is_text(position)
        if (
            numbers
            and not any(map(_is_code, numbers))
            and (is_number or _are_numbers(numbers, text, name in roles.requested))
        ):
            labels = (
                f" If they are labels, give {option('categorical', [name])}."
                if name in features
                else ""
            )
            forms = WrittenForms.of_survey(text)
            formats[name] = _choose_format(name, forms, notation, notes, if_labels=labels)
    return formats


def _are_numbers(numbers: list[NumberParts], text: TextSurvey, is_requested: bool) -> bool:
    """Whether cells with units are numbers. A few values that repeat are labels, as a rule."""
    words, units = len(text.examples), Counter(n.unit for n in numbers if n.unit)
    if 2 * sum(number.is_unmistakable for number in numbers) > words or has_few_marks(text):
        return True
    unit, count = units.most_common(1)[0] if units else ("", 0)
    is_suffix = not any(n.is_money for n in numbers) and unit not in (LONG_DURATION, SHORT_DURATION)
    if is_suffix and len(unit) <= _LONGEST_UNIT and count > max(0.9 * words, _MOST_LABELS):
        return True
    are_units = len(units) <= 1 or (
        len(units) <= _MOST_UNITS and all(_is_set_apart(cell) for cell in text.examples)
    )
    are_all_amounts = len(numbers) == len(set(text.examples) - DASHES) > _MOST_LABELS
    # As the classes 5 A and 5 B.
    are_lettered = len(units) > 1 and all(re.fullmatch("[A-Za-z]", unit) for unit in units)
    if (
        are_all_amounts
        and are_units
        and not are_lettered
        and all(map(_is_set_apart, text.examples))
    ):
        return not all(map(_is_time_slot, numbers)) or text.is_nearly_unique
    # What is left would be a category, or else be left out as an identifier.
    return text.is_nearly_unique and not is_requested and len(numbers) >= 0.9 * words and are_units


def _is_time_slot(number: NumberParts) -> bool:
    """Whether it is a time of day on the quarter hour, whose effect is seldom a slope."""
    return bool(re.fullmatch(r"([01]?\d|2[0-4]):(00|15|30|45)(:00)?", number.amount))


def _is_code(number: NumberParts) -> bool:
    """Whether it has leading zeros, as a postcode that a text mark protects."""
    return bool(re.fullmatch(r"0\d{2,}", number.amount))


def _is_set_apart(cell: str) -> bool:
    """Whether the cell's unit, if any, is a usual one or follows a space, unlike the A of 12A."""
    number = split_number(cell)
    return not number or not number.unit or " " in cell or bool(_COMMON_UNIT.fullmatch(number.unit))


def has_few_marks(text: TextSurvey) -> bool:
    """Whether the column has many different numbers beside a few words, however common they are."""
    words = len(text.examples)
    return words <= _MOST_MARKS and text.n_levels - words > max(3 * words, 7)


def _note_brackets(
    name: str, numbers: Collection[str], n_words: int, shown: str, notes: Notes
) -> None:
    if bracketed := [cell for cell in numbers if "(" in cell]:
        if n_words <= _MOST_FOOTNOTES and all(map(_FOOTNOTE.fullmatch, bracketed)):
            raise RegpathError(
                f"{shown} could be a negative number or a footnote. Write it with a minus, or "
                f"list it with {option('na')}."
            )
        notes.notice("formatted_numbers", f"Read brackets in '{name}' as a minus.")


def _choose_decimal(
    numbers: dict[str, NumberParts], notation: Notation, shown: str, labels: str
) -> str | None:
    """The decimal mark that most cells fit; None if none has one. Two readings are an error."""
    usual, other = notation.decimal, "," if notation.decimal == "." else "."
    first, second = ([n.value(mark) for n in numbers.values()] for mark in (usual, other))
    is_money = any(number.is_money for number in numbers.values())
    if notation.is_given or first.count(None) < second.count(None):
        return usual
    if first == second:
        return usual if is_money else None
    if second.count(None) < first.count(None):
        if other == "," and may_list_codes(list(numbers)):
            raise RegpathError(
                f"{shown} could have a decimal comma, or be a list of codes. For numbers, give "
                f"{option('decimal', ',')}.{labels}"
            )
        return other
    # Every mark has three digits after it. Money seldom has three decimals, but fuel does.
    mark = "," if any("," in number.amount for number in numbers.values()) else "."
    is_plain = (
        not (is_money or notation.groups_by_points)
        if mark == usual
        else usual == "," or any(n.groups_by_comma for n in numbers.values())
    )
    if not is_plain:
        raise RegpathError(
            f"{shown} is a number, but the column's {'commas' if mark == ',' else 'points'} could "
            f"mark thousands or decimals. Give {option('thousands', mark)} or "
            f"{option('decimal', mark)}.{labels}"
        )
    return usual


def note_formats(formats: Mapping[str, NumberFormat], notes: Notes) -> None:
    if formats:
        described = "; ".join(
            f"'{name}' {described_format(form)}" for name, form in islice(formats.items(), 6)
        )
        more = f"; and {len(formats) - 6:,} more" if len(formats) > 6 else ""
        notes.notice("formatted_numbers", f"Read as numbers: {described}{more}.")


def described_format(form: NumberFormat) -> str:
    durations = {
        LONG_DURATION: "in seconds",
        SHORT_DURATION: "in seconds (or minutes, if it is h:mm)",
    }
    others = "other cells as gaps" * form.others_are_gaps
    if form.unit in durations:
        return ", ".join(filter(None, [durations[form.unit], others]))
    examples = {".": "written as 1,234.5", ",": "written as 1.234,5", None: ""}
    parts = (
        form.unit and f"in {form.unit}",
        examples[form.decimal],
        "with - as 0" * form.dash_is_zero,
        others and f"with {others}",
    )
    return ", ".join(filter(None, parts)) or "without their marks"
