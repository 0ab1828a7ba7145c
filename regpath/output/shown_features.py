"""Which features a table or a figure has room for, and how it says that it was cut."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from regpath import wording
from regpath.arrays import Array
from regpath.fitting.penalty_builder import bounds_of, column_factors
from regpath.output.text import distinct_names, shortened
from regpath.runs.outcome import Run
from regpath.runs.run_setup import highlighted

MOST_FEATURES = 15
# A table lists every named feature, but a figure cannot.
MOST_DRAWN_NAMED = 35
# However many features are named, this many of the others are shown too.
_FEWEST_OTHERS = 5

Pairs = tuple[tuple[str, float], ...]


def _singled_out(pairs: Pairs) -> Pairs:
    """Drops a value that is for every feature, as it names none of them."""
    return tuple(pair for pair in pairs if pair[0] != "*")


def named_features(run: Run) -> list[int]:
    """The features that are highlighted, and then those that an option bounds or weighs."""
    model, plan = run.settings.model, run.plan
    lower, upper, factors = map(_singled_out, (model.lower, model.upper, model.penalty_factor))
    named = bounds_of(replace(model, positive=False, lower=lower, upper=upper), plan).is_bounded
    if names := [*model.unpenalized, *dict(factors)]:
        by_column = column_factors(replace(model, penalty_factor=(), unpenalized=(*names,)), plan)
        named = named | (plan.by_feature(by_column) == 0)
    return list(dict.fromkeys(highlighted(run.settings, plan) + np.flatnonzero(named).tolist()))


def named_terms(run: Run) -> set[str]:
    """The columns and pairs that the `named_features` belong to."""
    return {run.plan.term_of(group) for group in run.plan.groups[named_features(run)].tolist()}


def strongest(named: list[int], sizes: Array, most_named: int | None = None) -> list[int]:
    """All features if they are few; else the named ones, and then the strongest of the others."""
    if len(sizes) <= MOST_FEATURES:
        return list(range(len(sizes)))
    ranked = np.argsort(-sizes, kind="stable")
    return named_first(named, ranked[sizes[ranked] > 0], MOST_FEATURES, most_named)


class Term(NamedTuple):
    """A line of a table or figure of coefficients: one feature, or all those of a curve."""

    feature: int
    curve: str | None = None
    """The column or pair, if the line stands for its curve."""

    def name(self, of_feature: str, most: int) -> str:
        """What it is called, in `most` letters, given the name of its feature."""
        end = ": curve"
        return shortened(self.curve, most - len(end)) + end if self.curve else of_feature


def by_column(groups: Sequence[Mapping[str, Any]], features: Iterable[int]) -> list[Term]:
    """Orders features as `groups`, the `by_column` of run.json, with one line for each curve.

    Features of columns that are not in use come last.
    """
    left, lines = set(features), []
    ordered = sorted(left)
    for group in groups:
        start, stop = group["start"], group["stop"]
        own = ordered[bisect_left(ordered, start) : bisect_left(ordered, stop)]
        if own and own[0] < start + group["basis"]:
            lines.append(Term(start, group["column"]))
        lines += [Term(i) for i in own if i >= start + group["basis"]]
        left.difference_update(own)
    return lines + [Term(i) for i in sorted(left)]


def sizes_by_column(groups: Sequence[Mapping[str, Any]], sizes: Array) -> Array:
    """The features' sizes for picking the strongest, where a curve takes up one place."""
    sizes = sizes.copy()
    for group in groups:
        if len(basis := sizes[group["start"] : group["start"] + group["basis"]]):
            basis[0], basis[1:] = basis.max(), 0
    return sizes


def n_covered(groups: Sequence[Mapping[str, Any]], lines: Sequence[Term]) -> int:
    """The number of features that these lines stand for."""
    widths = {group["start"]: group["basis"] for group in groups}
    return sum(widths[line.feature] if line.curve else 1 for line in lines)


def named_first(
    named: list[int], ranked: Array, most: int, most_named: int | None = None
) -> list[int]:
    """The named features, and then others of `ranked` until there are `most`."""
    first, others = named[:most_named], ranked[~np.isin(ranked, named)]
    return first + others[: max(most - len(first), _FEWEST_OTHERS)].tolist()


def cut_note(shown: int, total: int, file: str) -> str:
    """The end of a cut table's title, which says where the rest is. Empty for a whole table."""
    return f" ({shown:,} of {total:,}; all are in {wording.file(file)})" if shown < total else ""


def cuts_note(counts: dict[str, tuple[int, int]], file: str) -> str:
    """As `cut_note`, from how many of each thing are shown, and how many there are."""
    cut = ", ".join(f"{n:,} of {of:,} {noun}" for noun, (n, of) in counts.items() if n < of)
    return cut and f" ({cut}; all are in {wording.file(file)})"


def term_names(run: Run, features: Sequence[int] | Array, most: int = 36) -> list[str]:
    """The features' names in a figure. A category loses its reference level before any letters."""
    plan = run.plan
    crowded = {plan.groups[i] for i in features if len(plan.labels[i]) > most}
    each = zip(plan.labels, plan.brief_labels, plan.groups)
    names = distinct_names([brief if g in crowded else whole for whole, brief, g in each], most)
    return [names[i] for i in features]
