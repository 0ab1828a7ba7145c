"""Decides which feature columns get a spline, and which pairs are multiplied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from regpath.errors import RegpathError, refuse_if
from regpath.limits import require_memory
from regpath.names import count, listing
from regpath.notes import Notes
from regpath.prepare.choices import Choice, by_column, named_columns
from regpath.prepare.column import Column
from regpath.prepare.decide import ColumnDecision
from regpath.prepare.derived_columns import described_parts
from regpath.prepare.roles import Roles
from regpath.wording import option

# The 8-byte numbers that a pair takes up in Python's lists, before it has any rows.
_PAIR_SIZE = 40

ValueCounter = Callable[[tuple[Column, ...], int], list[int]]
"""Each column's number of distinct values, as far as a limit."""


@dataclass
class TermDecider:
    """Applies --spline and --interact to the columns that turned out to be features."""

    columns: tuple[Column, ...]
    decisions: Sequence[ColumnDecision]
    roles: Roles
    notes: Notes

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column.name: i for i, column in enumerate(self.columns)}

    def _features(self, choice: Choice, keyword: str) -> list[str]:
        """The choice's columns that are features. If none is, a notice says so."""
        if features := [name for name in choice.names if name in self._places]:
            return features
        first = next(decision for decision in self.decisions if decision.name == choice.names[0])
        refuse_if(
            first.role == "target",
            f"'{first.name}' is the target. Take it out of {option(keyword)}.",
        )
        remedy = ""
        if first.name in self.roles.special.values() and first.name not in self.roles.required:
            every = option("features", ["*", first.name])
            remedy = f" To make it one as well, list it among the features, as in {every}."
        self.notes.notice(
            "option_unused",
            f"{option(keyword)} does nothing to {listing(choice.names)}: no feature "
            f"({first.reason}).{remedy}",
        )
        return []

    def _numbers(self, choice: Choice) -> Choice:
        features = self._features(choice, "spline")
        numbers = [name for name in features if self.columns[self._places[name]].is_numeric]
        refuse_if(
            features and not numbers,
            f"{option('spline')} needs numbers, and there are labels in {listing(features)}. Take "
            f"'{choice.typed}' out of it.",
        )
        return choice._replace(names=numbers)

    def with_splines(self, count_values: ValueCounter) -> tuple[Column, ...]:
        wanted = by_column((self._numbers(choice), df) for choice, df in self.roles.splines)
        if not wanted:
            return self.columns
        self._note_repeats(wanted)
        by_name, straight = named_columns(choice for choice, _ in self.roles.splines), []
        columns = tuple(column for column in self.columns if column.name in wanted)
        for column, values in zip(columns, count_values(columns, max(wanted.values()) + 1)):
            if values > wanted[column.name]:
                continue
            if column.name in by_name:
                raise _too_few_values(column.name, values, wanted[column.name])
            straight.append(column.name)
            del wanted[column.name]
        if straight:
            self.notes.notice(
                "no_spline",
                f"Gave no spline to columns with fewer values than knots: {listing(straight)}.",
            )
        return tuple(
            replace(c, spline_df=wanted[c.name], has_powers=False) if c.name in wanted else c
            for c in self.columns
        )

    def _note_repeats(self, wanted: dict[str, int]) -> None:
        for choice, df in self.roles.splines:
            if not choice.is_wildcard and wanted.get(name := choice.names[0], df) != df:
                self.notes.notice(
                    "option_repeated",
                    f"{option('spline')} names '{name}' more than once; the last, "
                    f"{option('spline', {name: wanted[name]})}, is used.",
                )

    def pairs(self, require_room: Callable[[int], None]) -> tuple[tuple[str, str], ...]:
        """The pairs of columns to multiply. `require_room` refuses too many features."""
        found: set[tuple[str, str]] = set()
        for sides in self.roles.products:
            first, second = (self._features(side, "interact") for side in sides)
            typed, size = ":".join(side.typed for side in sides), len(first) * len(second)
            require_memory(
                _PAIR_SIZE * (len(found) + size),
                f"Multiplying {count(size, 'pair')} of columns",
                f"Name fewer in {option('interact')}.",
            )
            if size == 1 and first == second:
                raise RegpathError(
                    f"{option('interact')}: '{typed}' multiplies '{first[0]}' by itself. Name two "
                    f"columns, or give {option('degree', 2)} for squares."
                )
            in_both = len({*first} & {*second})
            self._require_room(size - in_both * (in_both + 1) // 2, require_room)
            found.update((a, b) for a, b in product(first, second) if a != b)
        return tuple(sorted(found))

    def _require_room(self, pairs: int, require_room: Callable[[int], None]) -> None:
        try:
            require_room(len(self.columns) + pairs)
        except RegpathError as error:
            raise RegpathError(
                f"{option('interact')} adds a feature or more for each of {count(pairs, 'pair')}. "
                f"{error.template}"
            ) from None


def _too_few_values(name: str, values: int, df: int) -> RegpathError:
    fewer = (
        f"Give {option('spline', {name: values - 1})} or less, or take" if values > 2 else "Take"
    )
    return RegpathError(
        f"A spline with DF {df} has {df + 1} knots, and '{name}' has only "
        f"{count(values, 'distinct value')}. {fewer} it out of {option('spline')}."
    )


def with_term_reasons(
    decisions: list[ColumnDecision], columns: Sequence[Column]
) -> list[ColumnDecision]:
    """The decisions, with any spline or derived columns added to their reasons."""
    steps = {c.name: f"spline of {count(c.spline_df, 'feature')}" for c in columns if c.spline_df}
    sources = {column.source for column in columns if column.part or column.kind == "text"}
    for column in (column for column in columns if column.name in sources):
        parts = described_parts(column, columns)
        steps[column.name] = "; ".join(filter(None, [parts, steps.get(column.name)]))
    return [
        d._replace(reason=f"{d.reason}; {steps[d.name]}".removeprefix("as read; "))
        if d.name in steps
        else d
        for d in decisions
    ]
