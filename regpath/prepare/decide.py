"""Decides from the survey of the training rows what becomes of each column, and says why."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regpath.arrays import TIE
from regpath.errors import RegpathError, refuse_if
from regpath.names import Matcher, count, listing
from regpath.notes import Notes
from regpath.prepare.cell_values import refuse_word, spelling_key
from regpath.prepare.choices import named_columns
from regpath.prepare.date_columns import are_dates, clock_format
from regpath.prepare.levels import (
    commonest,
    default_reference,
    in_order,
    matching_for,
    merged_spellings,
    ordinal_order,
    pair_order,
)
from regpath.prepare.number_formats import described_format, has_few_marks
from regpath.prepare.plan import Column
from regpath.prepare.roles import Roles
from regpath.prepare.survey import MOST_TRACKED, Survey, TextSurvey
from regpath.prepare.words import separator_of
from regpath.read.numbers import NumberFormat
from regpath.settings.options import PrepareOptions
from regpath.wording import option

# Cells that come up so often on average are levels too. A list says little beyond its tags.
_ROWS_BY_PHRASE, _ROWS_BY_LIST = 5, 20
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|[pu]id|row[ _.-]?(names?|num(ber)?|no|id)?|index|idx"
    r"|obs|no\.?|nr|#|unnamed: 0|\.\.\.1)|.*[a-z]I[dD]"
)
_CODE = re.compile(r"[A-Z]+-?\d[\w.]*|\d+[A-Z]")
_FEWEST_VALUES = 20
_FEWEST_FLAGGED = 5
_NOTICES = {
    "identifier": f"Left out as row identifiers: {{}}. {option('features')} keeps a column.",
    "date": (
        f"Left out as dates: {{}}. {option('features')} uses a date as days, "
        f"{option('categorical')} as labels."
    ),
    "too_many_gaps": f"Left out for their gaps: {{}}. {option('features')} keeps a column.",
    "empty": "Left out as empty: {}.",
    "spellings_merged": (
        "Took levels that differ only in case, width, spacing or a final period as one, in their "
        f"commonest spelling, in {{}}. {option('categorical')} keeps them apart."
    ),
    "reference": (
        "Took the commonest level as the reference, as the first is rare, in {}. "
        f"{option('reference')} names another."
    ),
}


class ColumnDecision(NamedTuple):
    """What became of one column and why, as `inspect` shows it."""

    name: str
    role: str
    kind: str
    gaps: int
    levels: int | None
    reason: str
    column: Column | None = None
    span: tuple[float, float] | None = None
    """The least and the greatest of its numbers."""
    has_rare_first_level: bool = False


def possible_identifiers(names: Sequence[str], unnamed_first: bool) -> list[int]:
    """The positions of the columns that are named like an identifier or an index."""
    return [
        i
        for i, name in enumerate(names)
        if _IDENTIFIER.fullmatch(name) or (unnamed_first and not i)
    ]


def is_named_identifier(name: str, position: int, survey: Survey, unnamed_first: bool) -> bool:
    """Whether the column is one of the `possible_identifiers`, and its numbers name the rows."""
    # Text that is all different is left out by the rule for any text.
    if position not in survey.heads or survey.is_text(position):
        return False
    head = survey.heads[position]
    head = head[~np.isnan(head)]
    # An index may also be one of prices or of health.
    if name.casefold() == "index" and (np.diff(head) <= 0).any():
        return False
    n_values, is_whole = len(np.unique(head)), bool((head == np.round(head)).all())
    all_differ = n_values == len(head) > max(min(survey.rows, MOST_TRACKED) / 2, 1)
    if not unnamed_first or position:
        return is_whole and all_differ
    # The index of tables that were stacked starts again with each.
    counts = is_whole and n_values >= _FEWEST_VALUES and head.min() in (0, 1)
    return all_differ or (counts and 2 * n_values > head.max())


@dataclass
class ColumnDecider:
    """Decides for each column whether it is a feature, of what kind, and how it is coded."""

    names: Sequence[str]
    unnamed_first: bool
    survey: Survey
    roles: Roles
    options: PrepareOptions
    formats: Mapping[str, NumberFormat]
    keeps_nearly_empty: bool = False
    """Whether a column with a few values among its gaps is kept, unless an option says else."""

    def decisions(self, notes: Notes) -> list[ColumnDecision]:
        """A decision for every column. The first fault is raised, and names the other columns."""
        if self.survey.stored is not None:
            _require_sparse_steps(self.roles, self.options)
        candidates = set(self.roles.candidates)
        self._noted: dict[str, list[str]] = {code: [] for code in _NOTICES}
        decisions, faults, plain = [], {}, self._plain_numbers(candidates)
        for position, name in enumerate(self.names):
            if position in plain:
                decisions.append(plain[position])
                continue
            try:
                decisions.append(
                    (self._decide_candidate if name in candidates else self._decide_non_feature)(
                        position
                    )
                )
            except RegpathError as fault:
                faults[name] = fault
        if faults:
            first, *others = faults
            more = f" There are faults in {listing(others)} too." if others else ""
            raise RegpathError(f"{faults[first].template}{more}")
        if self.roles.row_numbers and not any(decision.column for decision in decisions):
            alone = replace(self.roles, row_numbers=frozenset())
            return replace(self, roles=alone).decisions(notes)
        for code, names in self._noted.items():
            if names:
                notes.notice(code, _NOTICES[code].format(listing(names)))
        if not any(decision.column for decision in decisions):
            reasons = [f"'{v.name}' ({v.reason})" for v in decisions if v.name in candidates]
            raise RegpathError(
                f"No usable feature is left: {'; '.join(reasons[:4])}. {option('features')} keeps "
                "a column."
            )
        return decisions

    @cached_property
    def _densities(self) -> list[float | None]:
        stored = self.survey.stored
        return [None] * len(self.names) if stored is None else (stored / self.survey.rows).tolist()

    def _plain_numbers(self, candidates: set[str]) -> dict[int, ColumnDecision]:
        """Decides at once the features that no rule applies to: in a wide table, nearly all."""
        survey, roles = self.survey, self.roles
        names = candidates.difference(
            roles.categorical, roles.references, roles.transforms, roles.row_numbers, self.formats
        )
        is_plain = survey.number_gaps == 0
        is_plain[[*survey.texts, *survey.heads]] = False
        spans = zip(survey.lows.tolist(), survey.highs.tolist())
        found = {}
        for position, (name, plain, span, density) in enumerate(
            zip(self.names, is_plain.tolist(), spans, self._densities)
        ):
            if plain and name in names:
                column = Column(name, "number", gap_share=0.0, density=density, span=span)
                found[position] = ColumnDecision(
                    name, "feature", "number", 0, None, "as read", column, span
                )
        return found

    def _kind(self, position: int) -> str:
        if self.names[position] in self.roles.categorical:
            return "category"
        if not self.survey.is_text(position):
            return "number"
        text = self.survey.texts[position]
        if are_dates(text.examples, self.roles.date_format) or self._clock_format(position):
            return "date"
        return (
            "text" if self._separators[position] and not self._has_levels(position) else "category"
        )

    def _clock_format(self, position: int) -> str | None:
        text = self.survey.texts.get(position)
        return clock_format(self.names[position], text, self.roles) if text else None

    def _has_levels(self, position: int) -> bool:
        """Whether whole cells count, and not only their words: "Cork to Sligo" is a route."""
        name, text, roles = self.names[position], self.survey.texts[position], self.roles
        is_named = name in {*roles.in_terms, *roles.references}
        fewest = _ROWS_BY_PHRASE if self._separators[position] == " " else _ROWS_BY_LIST
        repeat = fewest * text.n_levels <= text.rows - text.gaps
        return is_named or (repeat and text.levels is not None)

    @cached_property
    def _separators(self) -> dict[int, str]:
        return {position: self._separator(position) for position in self.survey.texts}

    def _separator(self, position: int) -> str:
        """What parts a column's words or tags, if `auto` finds any."""
        name, text, roles = self.names[position], self.survey.texts[position], self.roles
        if not roles.is_auto or name not in roles.candidates or name in roles.categorical:
            return ""
        if not text.words or text.number_format or has_few_marks(text):
            return ""
        return separator_of(text.levels or text.examples, text.is_nearly_unique)

    def _decision(
        self, position: int, role: str, reason: str, column: Column | None = None
    ) -> ColumnDecision:
        kind, text = self._kind(position), self.survey.texts.get(position)
        gaps = self._gaps(position)
        levels = len(text.levels) if text and text.levels and kind == "category" else None
        levels = len(column.levels) if levels and column else levels
        span = self._span(position)
        return ColumnDecision(self.names[position], role, kind, gaps, levels, reason, column, span)

    def _span(self, position: int) -> tuple[float, float] | None:
        low, high = float(self.survey.lows[position]), float(self.survey.highs[position])
        return (low, high) if self._kind(position) == "number" and low <= high else None

    def _decide_non_feature(self, position: int) -> ColumnDecision:
        name, roles = self.names[position], self.roles
        if name in roles.targets:
            reason = (
                f"named by {roles.target_option}"
                if roles.target_keyword
                else "the last free column"
            )
            transform = roles.transforms.get(name)
            return self._decision(
                position, "target", reason + (f"; {transform}" if transform else "")
            )
        for keyword, special in roles.special.items():
            if name == special:
                role = keyword.removesuffix("_column")
                return self._decision(position, role, f"named by {option(keyword)}")
        reason = (
            f"named by {option('drop')}"
            if name in roles.dropped
            else f"not in {option('features')}"
        )
        return self._decision(position, "left out", reason)

    def _leave_out(self, position: int, code: str, reason: str) -> ColumnDecision:
        self._noted[code].append(self.names[position])
        return self._decision(position, "left out", reason)

    def left_out_anyway(self) -> set[str]:
        """The candidates with labels that are left out whatever their words stand for."""
        candidates = set(self.roles.candidates)
        labelled = (at for at in self.survey.texts if self.names[at] in candidates)
        return {self.names[at] for at in labelled if self._left_out_anyway(at)}

    def _left_out_anyway(self, position: int) -> tuple[str, str] | None:
        """The notice's code and the reason, if the column is left out whatever its words are."""
        name, roles, survey = self.names[position], self.roles, self.survey
        if name in roles.requested:
            return None
        if not (name in roles.categorical or roles.numeric.get(name)):
            if is_named_identifier(name, position, survey, self.unnamed_first):
                return "identifier", "a row identifier"
            if name in roles.row_numbers:
                return "identifier", "a row number"
        share = self._gap_share(position)
        if why := self._too_many_gaps(share, survey.rows - self._gaps(position)):
            return "empty" if share > 1 - TIE else "too_many_gaps", f"{share:.0%} missing, {why}"
        return None

    def _decide_candidate(self, position: int) -> ColumnDecision:
        name, kind, survey = self.names[position], self._kind(position), self.survey
        text, roles = survey.texts.get(position, TextSurvey()), self.roles
        is_requested, is_declared = name in roles.requested, name in roles.categorical
        if why := self._left_out_anyway(position):
            return self._leave_out(position, *why)
        is_mixed = kind == "category" and (text.number_format or has_few_marks(text))
        if text.first_word and not is_declared and (kind == "number" or is_mixed):
            refuse_word(name, text.first_word, self._may_be_labels(text))
        share = self._gap_share(position)
        if not is_requested:
            if kind == "date" and not self.options.auto:
                return self._leave_out(
                    position, "date", f"dates; {option('features')} uses them as days"
                )
            if kind == "category" and not is_declared and text.is_nearly_unique:
                return self._leave_out(position, "identifier", "nearly as many values as rows")
        if kind in ("category", "text") and name in named_columns(roles.transformed):
            raise RegpathError(
                f"{option('transform')}: '{name}' holds labels, not numbers. Take it out."
            )
        if kind == "category":
            return self._decide_category(position, text)
        if kind == "text":
            separator = self._separators[position]
            words = Column(name, kind, gap_share=text.gaps / survey.rows, separator=separator)
            return self._decision(position, "feature", "as read", words)
        if name in roles.references:
            raise RegpathError(
                f"{option('reference')}: '{name}' holds numbers. Add "
                f"{option('categorical', [name])}."
            )
        column = Column(
            name,
            kind,
            roles.transforms.get(name),
            has_gaps=bool(share),
            gap_share=self._gaps(position) / survey.rows,
            density=self._densities[position],
            has_flag=self._needs_flag(position),
            span=self._span(position),
            date_format=self._clock_format(position) if kind == "date" else None,
        )
        steps = [
            described_format(self.formats[name]) if name in self.formats else "",
            "days since 1970" if kind == "date" and not self.options.auto else "",
            column.transform or "",
            f"gaps: {self._filling(column)}" if share else "",
        ]
        return self._decision(
            position, "feature", "; ".join(filter(None, steps)) or "as read", column
        )

    def _may_be_labels(self, text: TextSurvey) -> bool:
        """Whether a mix of numbers and words may be a category, which measurements must not be."""
        # Chunks without a word were not surveyed for their levels.
        has_few = text.n_levels <= _FEWEST_VALUES and text.rows == self.survey.rows
        return has_few or any(map(_CODE.fullmatch, text.examples))

    def _gaps(self, position: int) -> int:
        """The number of rows with a gap. Weights do not count, as new rows have none."""
        survey, text = self.survey, self.survey.texts.get(position, TextSurvey())
        is_number = self._kind(position) == "number"
        return int(survey.number_gaps[position] - text.words if is_number else text.gaps)

    def _gap_share(self, position: int) -> float:
        """The gaps' share of the weight. A word among numbers is no gap."""
        survey, text = self.survey, self.survey.texts.get(position, TextSurvey())
        if self._kind(position) != "number":
            return text.gap_weight / survey.weight
        return (survey.number_gap_weight[position] - text.word_weight) / survey.weight

    def _too_many_gaps(self, share: float, n_values: int) -> str | None:
        """Why a column is left out for its gaps, if it is."""
        if (most := self.options.max_missing) is not None:
            return f"over {option('max_missing')}" if share > most + TIE else None
        fewest = 1 if self.keeps_nearly_empty else _FEWEST_VALUES
        is_nearly_empty = share > 0.5 + TIE and n_values < fewest
        return f"with {count(n_values, 'value')}" if is_nearly_empty else None

    def _needs_flag(self, position: int) -> bool:
        """Whether the column gets an indicator of its gaps: not if the table already has one."""
        has_many = self.options.impute == "flag" and self._gaps(position) >= _FEWEST_FLAGGED
        return has_many and f"{self.names[position]}_missing" not in self.roles.candidates

    def _filling(self, column: Column) -> str:
        if self.options.impute != "flag":
            return self.options.impute
        return "mean, and a flag" if column.has_flag else "mean"

    def _decide_category(self, position: int, text: TextSurvey) -> ColumnDecision:
        name, options = self.names[position], self.options
        if text.levels is None:
            raise RegpathError(
                f"'{name}' has over {MOST_TRACKED:,} levels, which is the limit. Leave it out "
                f"with {option('drop')}."
            )
        is_declared = name in self.roles.categorical
        weights = text.levels if is_declared else merged_spellings(name, text.levels)
        if is_merged := len(weights) < len(text.levels):
            self._noted["spellings_merged"].append(name)
        is_ordinal = options.encode == "ordinal"
        order = ordinal_order(name, list(weights), self.roles.orders) if is_ordinal else ()
        levels = in_order(list(weights), pair_order(name, weights, self.roles.orders) or order)
        if reference := self._reference(name, weights, is_merged):
            levels.insert(0, levels.pop(levels.index(reference)))
        # Beside a lone mark, such as x, an empty cell is the other answer and no gap.
        is_dropped = options.impute == "drop" and len(levels) > 1
        by_level = options.impute_categorical == "level" and not is_dropped
        column = Column(
            name,
            "category",
            levels=tuple(levels),
            missing_level=bool(text.gaps) and (by_level or not levels),
            has_gaps=bool(text.gaps),
            gap_share=self._gaps(position) / self.survey.rows,
            matching=matching_for(levels, is_merged),
            separator=self._separators[position],
        )
        column = replace(column, shares=_level_shares(column, weights, text.gap_weight))
        reason = {
            "onehot": f"one-hot, reference {levels[0] if levels else 'none'}",
            "full": "an indicator a level",
            "ordinal": f"codes in {'its own' if order else 'sorted'} order",
        }[options.encode]
        gaps = f"; gaps: {'own level' if column.missing_level else 'mode'}" if text.gaps else ""
        decision = self._decision(position, "feature", reason + gaps, column)
        is_rare = bool(weights) and default_reference(weights) != min(weights)
        return decision._replace(has_rare_first_level=is_rare)

    def _reference(self, name: str, weights: Mapping[str, float], is_merged: bool) -> str | None:
        """The level that an option puts first."""
        levels, encode = sorted(weights), self.options.encode
        if (wanted := self.roles.references.get(name)) is not None:
            alike = {spelling_key(level): level for level in levels if is_merged}
            named_by = f"{option('reference')} for '{name}'"
            found = Matcher(levels, "level").position(
                alike.get(spelling_key(wanted), wanted), named_by
            )
            return None if encode == "full" else levels[found]
        if encode != "onehot" or not levels:
            return None
        if self.options.reference_rule == "commonest":
            return commonest(weights)
        if self.options.reference_rule == "first" or default_reference(weights) == levels[0]:
            return None
        self._noted["reference"].append(name)
        return commonest(weights)


def _level_shares(
    column: Column, weights: Mapping[str, float], gap_weight: float
) -> tuple[float, ...]:
    own = np.array([*map(weights.get, column.levels), *[0] * column.missing_level], float)
    own[-1 if column.missing_level else column.levels.index(commonest(weights))] += gap_weight
    return tuple((own / own.sum()).tolist())


def _require_sparse_steps(roles: Roles, options: PrepareOptions) -> None:
    """Refuses the steps of preparation that would write out the zeros of sparse data."""
    refused = [
        (options.degree > 1, option("degree"), "Add the powers to the data as features"),
        (
            options.interactions,
            option("interactions", True),
            "Add the products to the data as features",
        ),
        (options.auto, option("auto", True), "Leave it out"),
        (options.interact, option("interact"), "Add the products to the data as features"),
        (options.spline, option("spline"), "Add the spline's features to the data"),
        (roles.categorical, option("categorical"), "Give each level a feature of its own"),
        (
            options.impute in ("iterative", "flag"),
            option("impute", options.impute),
            f"Use {option('impute', 'mean')}",
        ),
    ]
    for is_used, step, remedy in refused:
        refuse_if(
            is_used,
            f"{step} is not supported with sparse data. {remedy}, or give the data as a dense "
            "table.",
        )
