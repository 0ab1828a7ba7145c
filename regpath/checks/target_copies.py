"""The check for features that give the target away: its copies, and the parts that it sums."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.checks.check import Finding, check
from regpath.checks.subjects import TrainingData
from regpath.data.rows import scan_source
from regpath.names import listing
from regpath.prepare.cell_values import spelling_key, truth_key
from regpath.prepare.hashes import cell_keys
from regpath.prepare.target import has_value
from regpath.read.table import Table
from regpath.wording import option

_ROUNDING = 1e-11
# Fewer rows could agree by chance.
_FEWEST_ROWS = 10
# The search for three parts takes the square of the features.
_MOST_FOR_TRIPLES = 300
_SEARCHED_ROWS, _MOST_CANDIDATES = 8, 50


class _Sum(NamedTuple):
    """The target as a constant plus multiples of some columns."""

    columns: tuple[int, ...]
    factors: tuple[float, ...]
    constant: float = 0

    @np.errstate(all="ignore")
    def agreement(self, y: Array, values: Array) -> Array:
        """Counts the rows where it holds, and those without gaps. `values` has its columns."""
        terms = np.array(self.factors)[:, None] * values
        errors = np.abs(terms.sum(axis=0) + self.constant - y)
        holds = errors <= _ROUNDING * (np.abs(terms).sum(axis=0) + np.abs(y))
        return np.array([holds.sum(), np.isfinite(errors).sum()])

    def described(self, names: list[str]) -> str:
        if len(self.columns) == 1:
            is_same = self.factors == (1,) and not self.constant
            return (
                f"{'the same as' if is_same else 'a rescaled copy of'} '{names[self.columns[0]]}'"
            )
        terms = sorted(zip(self.factors, self.columns), key=lambda term: (-term[0], term[1]))
        signed = (f"{'+' if factor > 0 else '-'} '{names[at]}'" for factor, at in terms)
        return "exactly " + " ".join(signed).removeprefix("+ ")


@check(
    TrainingData,
    "A feature copies the target, or in Python has y's name. Or rows are held out, and a feature "
    "is the target rescaled or relabelled, or the target is an exact sum or difference of two "
    "features, or of three among up to 300.",
    "`--drop`",
)
def target_in_x(data: TrainingData) -> Iterator[Finding]:
    s, dataset = data.settings, data.dataset
    holds_out = s.shuffles_rows or dataset.test is not None
    found: dict[str, list[str]] = {}
    for part in (p for p in data.target.parts if p.name in data.target.required):
        sums = _confirmed(
            data, part.name, list(islice(_sums(data, part.name, holds_out), _MOST_CANDIDATES))
        )
        for each in sums:
            names = [data.source.names[at] for at in each.columns]
            found[f"'{part.name}' is {each.described(data.source.names)}"] = names
        if part.classes and not sums:
            for name in _relabellings(data, part.name, len(part.classes), holds_out):
                found[f"'{part.name}' follows one to one from '{name}'"] = [name]
    features = {column.name for column in dataset.plan.table_columns}
    # The log of a column keeps its name.
    for name in sorted(features.intersection(s.y_names).difference(*found.values())):
        found[f"X has a column with y's name, '{name}'"] = [name]
    if found:
        names = list(dict.fromkeys(name for each in found.values() for name in each))
        in_python = f"take {listing(names)} out of X"
        yield Finding(
            f"{'; '.join(islice(found, 3))}, so the target would be predicting itself",
            [in_python if s.y_names else f"give {option('drop', [*s.columns.drop, *names])}"],
            allow_if="that is known for new rows too",
        )


@np.errstate(all="ignore")
def _sums(data: TrainingData, target: str, holds_out: bool) -> Iterator[_Sum]:
    """Yields the sums that give the target in a sample of rows, the shortest first."""
    at, survey = data.positions[target], data.survey
    if not survey.lows[at] < survey.highs[at] or survey.rows < _FEWEST_ROWS:
        return
    columns = data.numeric_features[(survey.lows < survey.highs)[data.numeric_features]]
    y, values = data.some_rows[at], data.some_rows[columns]
    is_equal = ((values == y) | np.isnan(values)).all(axis=1)
    is_equal &= (survey.lows[columns] >= survey.lows[at]) & (
        survey.highs[columns] <= survey.highs[at]
    )
    yield from (_Sum((column,), (1,)) for column in columns[is_equal].tolist())
    # With one feature, a perfect line is the whole point of a made-up table.
    if (
        not holds_out
        or len(data.dataset.plan.table_columns) < 2
        or is_equal.any()
        or not len(columns)
    ):
        return
    candidates = [*_lines(columns, values, y, survey.lows, survey.highs, at)]
    for each in candidates or _signed_sums(columns, values, y):
        holds, complete = each.agreement(y, data.some_rows[list(each.columns)])
        if holds == complete:
            yield each


def _lines(
    columns: Array, values: Array, y: Array, lows: Array, highs: Array, target: int
) -> Iterator[_Sum]:
    """Yields the rescaled copies of the target, each of which maps its ends to the target's."""
    slopes = (highs[target] - lows[target]) / (highs - lows)[columns]
    rounding = _ROUNDING * max(abs(lows[target]), abs(highs[target]))
    for own, starts in ((slopes, lows[columns]), (-slopes, highs[columns])):
        errors = np.abs((values - starts[:, None]) * own[:, None] + lows[target] - y)
        for k in np.flatnonzero(~(errors > rounding).any(axis=1)):
            yield _Sum((int(columns[k]),), (own[k],), lows[target] - own[k] * starts[k])


def _signed_sums(columns: Array, values: Array, y: Array) -> Iterator[_Sum]:
    """Yields the sums and differences of two or three columns that may give the target.

    A sum that holds in every row holds in a mixture of rows too, which is one number to search for.
    """
    rows = np.lexsort((y == 0, np.isnan(values).sum(axis=0)))[:_SEARCHED_ROWS]
    mixture = np.sqrt(np.arange(len(rows)) + np.pi)
    mixed, goal = values[:, rows] @ mixture, y[rows] @ mixture
    if not (goal and (is_known := np.isfinite(mixed)).sum() > 1):
        return
    signed = np.append(mixed[is_known], -mixed[is_known])
    order = np.argsort(signed)
    signed, owners = signed[order], np.tile(columns[is_known], 2)[order]
    signs = np.where(order < len(order) // 2, 1, -1)
    searches = [np.arange(len(signed))[None]]
    if len(columns) <= _MOST_FOR_TRIPLES:
        searches.append(np.array(np.triu_indices(len(signed), 1)))
    seen = set()
    for firsts in searches:
        wanted = goal - signed[firsts].sum(axis=0)
        rounding = _ROUNDING * (abs(goal) + np.abs(signed[firsts]).sum(axis=0))
        starts, stops = (np.searchsorted(signed, wanted + side * rounding) for side in (-1, 1))
        for k in np.flatnonzero(starts < stops)[: _MOST_CANDIDATES**2]:
            for last in range(starts[k], min(stops[k], starts[k] + _MOST_CANDIDATES)):
                parts = sorted([*firsts[:, k].tolist(), last])
                if len(set(owners[parts])) == len(parts) and tuple(parts) not in seen:
                    seen.add(tuple(parts))
                    yield _Sum(tuple(owners[parts].tolist()), tuple(signs[parts].tolist()))


def _agreements(target: str, sums: list[_Sum], table: Table, rows: Array) -> Array:
    y = table.values[table.positions[target], rows]
    each = (s.agreement(y, np.array([table.values[at, rows] for at in s.columns])) for s in sums)
    return np.array(list(each))


def _confirmed(data: TrainingData, target: str, sums: list[_Sum]) -> list[_Sum]:
    """Keeps the sums that hold in all rows without gaps, if these are most of the rows."""
    if not sums:
        return []
    parts = scan_source(data.source, data.all_rows, "train", partial(_agreements, target, sums))
    holds, complete = np.sum(list(parts), axis=0).T
    is_exact = (holds == complete) & (complete >= max(data.survey.rows / 2, _FEWEST_ROWS))
    return [each for each, exact in zip(sums, is_exact) if exact]


def _label_pairs(target: str, names: list[str], table: Table, rows: Array) -> list[Array]:
    """Gives each column's distinct pairs with the target, in the rows where it has a value."""
    found = []
    for at in map(table.positions.__getitem__, names):
        known = rows[has_value(table, table.names[at], at in table.labels)[rows]]
        keys = cell_keys(table, np.array([table.positions[target], at]), known)
        found.append(np.unique(keys, axis=1))
    return found


def _relabellings(data: TrainingData, target: str, n_classes: int, holds_out: bool) -> list[str]:
    """Names the features whose values are the classes; under any names, if `holds_out`."""
    survey = data.survey

    def keys(name: str) -> set[str]:
        return {truth_key(spelling_key(v)) for v in survey.texts[data.positions[name]].levels or ()}

    names = [
        column.name
        for column in data.dataset.plan.table_columns
        if len(column.levels) == n_classes > 1
        and (column.gap_share or 0) <= 0.5
        and (holds_out or keys(column.name) == keys(target))
    ]
    # Numbers that are the same for each class's rows, in the few rows.
    columns, y = data.numeric_features, data.some_rows[data.positions[target]]
    _, firsts, classes = np.unique(y, return_index=True, return_inverse=True)
    values = data.some_rows[columns]
    are_codes = (values == values[:, firsts[classes]]).all(axis=1)
    are_codes &= (np.ptp(values, axis=1) > 0) | (len(firsts) == 1 and survey.stored is None)
    names += [
        data.source.names[at]
        for at in columns[are_codes][:_MOST_CANDIDATES]
        if holds_out or {f"{survey.lows[at]:g}", f"{survey.highs[at]:g}"} == keys(target)
    ]
    if not names or survey.rows < _FEWEST_ROWS * n_classes:
        return []
    pairs = dict.fromkeys(names, np.empty((2, 0), np.uint64))
    for part in scan_source(
        data.source, data.all_rows, "train", partial(_label_pairs, target, names)
    ):
        for name, own in zip(names, part):
            if name in pairs:
                pairs[name] = np.unique(np.hstack([pairs[name], own]), axis=1)
        if not (pairs := {name: own for name, own in pairs.items() if own.shape[1] <= n_classes}):
            break
    return [name for name, own in pairs.items() if len(np.unique(own[1])) == n_classes]
