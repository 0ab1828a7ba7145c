"""Decides what one observation is: a row, a set of identical rows, or a counted case.

An observation stays on one side of every split. Identical rows would otherwise leak across it.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.first_pass import FirstPass, RowFilter
from regpath.data.request import DataRequest
from regpath.data.rows import chunk_weights, weights_of
from regpath.errors import refuse_if
from regpath.notes import Notes
from regpath.prepare.decide import is_named_identifier
from regpath.prepare.hashes import ValueCounts, cell_keys, row_hashes
from regpath.prepare.roles import Roles
from regpath.read.source import Source
from regpath.read.table import Table
from regpath.wording import option

# Rows are copies if ties are this many times commoner than chance: of whole rows, and of the
# target among rows with the same features.
_TIMES_CHANCE, _TIMES_ALIKE = 100, 10
# Fewer distinct rows are the cells of a design, and too few for folds.
_FEWEST_DISTINCT = 10
_KEY_FEATURES = 4
# The rows from which the chance of a tie is estimated.
_FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLED_VALUES = 50, 2_000, 500_000


def _has_counts(source: Source, whole: FirstPass, roles: Roles) -> bool:
    """Whether the weights are whole numbers, and not just 0 and 1."""
    if not (name := roles.special.get("weights")) or whole.has_fractional_weights:
        return False
    return bool(whole.survey.highs[source.names.index(name)] > 1)


def weight_kind(
    source: Source, whole: FirstPass, roles: Roles, given: str | None, are_trials: bool
) -> str | None:
    """Decides the kind of weights, and refuses whole numbers that could be either."""
    refuse_if(
        not (given or are_trials) and _has_counts(source, whole, roles),
        f"The weights in '{roles.special.get('weights')}' are whole numbers, which could count "
        f"cases or only weigh the rows, and the two give different intervals and folds. Give "
        f"{option('weight_kind', 'frequency')} if a row stands for that many observed cases, or "
        f"{option('weight_kind', 'relative')} for survey, exposure or precision weights.",
    )
    return given or ("relative" if whole.has_fractional_weights else None)


def with_split_units(
    source: Source,
    row_filter: RowFilter,
    whole: FirstPass,
    roles: Roles,
    key: tuple[str, ...],
    request: DataRequest,
    notes: Notes,
) -> Roles:
    """Adds to the roles what a split deals out: rows, sets of identical rows, or cases.

    `whole` is the first pass over all usable rows, with their counts in the `key` columns.
    """
    are_given = not roles.special.keys().isdisjoint({"group_column", "time_column"})
    if are_given or request.splits.splits_by_row or not request.splits_rows:
        return roles
    is_counted = request.columns.weight_kind == "frequency" and _has_counts(source, whole, roles)
    # The trials of a share belong together.
    counts_cases = is_counted and not (request.family.has_classes and roles.class_column is None)
    # A search for terms could learn each row by heart, so it asks whether the cases are copies.
    if (columns := request.twin_columns) is None and (not is_counted or roles.is_auto):
        columns = twin_columns(source, row_filter, whole, roles, key, counts_cases)
    if not columns:
        return replace(roles, counts_cases=counts_cases)
    notes.notice("identical_rows", "Kept identical rows on one side of every split.")
    return replace(roles, twin_columns=columns)


def key_columns(source: Source, roles: Roles, watched: list[int]) -> tuple[str, ...]:
    """Picks a few columns to watch for ties. If no rows tie in them, none are identical."""
    doubtful = {source.names[at] for at in watched}
    features = [name for name in roles.candidates[-2 * _KEY_FEATURES :] if name not in doubtful]
    return (*features[-_KEY_FEATURES:], *roles.required)


def twin_columns(
    source: Source,
    row_filter: RowFilter,
    whole: FirstPass,
    roles: Roles,
    key: tuple[str, ...],
    counts_cases: bool = False,
) -> tuple[str, ...]:
    """Names the columns in which rows are copies, if copies are far commoner than chance.

    If it `counts_cases`, a row stands for as many as its weight says.
    """
    identifiers = _identifiers(source, whole, roles)
    has_no_ties = whole.key_counts and not whole.key_counts.n_pairs and identifiers.isdisjoint(key)
    if has_no_ties and not counts_cases:
        return ()
    features = tuple(name for name in roles.candidates if name not in identifiers)
    if not features:
        return ()
    n_rows, width = whole.survey.rows, len(features) + len(roles.required)
    stride = -(-n_rows // np.clip(_SAMPLED_VALUES // width, _FEWEST_SAMPLED, _MOST_SAMPLED))
    work = partial(_count_alike, row_filter, features, roles.required, stride, counts_cases)
    parts = source.map(work, "Checking")
    alike, identical, sampled = next(parts)
    for part in parts:
        alike, identical = alike.merged(part[0]), identical.merged(part[1])
        sampled = np.hstack([sampled, part[2]])
    chances = _tie_chances(sampled)
    n_cases = weights_of(source, row_filter, "train").sum() if counts_cases else n_rows
    if identical.n_pairs <= _TIMES_CHANCE * n_cases * (n_cases - 1) / 2 * chances.prod():
        return ()
    agreement = identical.n_pairs / max(alike.n_pairs, identical.n_pairs)
    if alike.n_values < _FEWEST_DISTINCT or _are_replicates(agreement, chances[len(features) :]):
        return ()
    return (*features, *roles.required)


def _are_replicates(agreement: float, target_chances: Array) -> bool:
    """Whether rows with the same features agree in the target little more than any two rows.

    Then columns that restate each other, as a state and its code, have made the rows identical.
    Grouping them would put the classes of one state in different folds, to contradict each other.
    """
    chance = target_chances.prod()
    return bool(agreement < _TIMES_ALIKE * chance and 1 - agreement > (1 - chance) / _TIMES_ALIKE)


def _identifiers(source: Source, whole: FirstPass, roles: Roles) -> set[str]:
    """Names the identifier columns, which are ignored as copies are often numbered apart."""
    survey, names = whole.survey, source.names
    found = [
        at
        for at in survey.heads
        if is_named_identifier(names[at], at, survey, source.unnamed_first)
    ]
    found += [
        at for at, text in survey.texts.items() if survey.is_text(at) and text.is_nearly_unique
    ]
    return {names[at] for at in found} - roles.requested - {*roles.required} | roles.row_numbers


def _count_alike(
    row_filter: RowFilter,
    features: tuple[str, ...],
    targets: tuple[str, ...],
    stride: int,
    counts_cases: bool,
    table: Table,
    chunk: int,
) -> tuple[ValueCounts, ValueCounts, Array]:
    """Counts a chunk's ties in the features and in whole rows, and samples its cells."""
    rows = row_filter(table, chunk).train
    of_features = row_hashes(table, features, rows)
    of_rows = of_features * np.uint64(3) + row_hashes(table, targets, rows)
    columns = np.array([table.positions[name] for name in (*features, *targets)])
    sampled = cell_keys(table, columns, rows[table.lines[rows] % stride == 0])
    cases = chunk_weights(row_filter, "train", table, chunk) if counts_cases else None
    return ValueCounts.of(of_features, cases), ValueCounts.of(of_rows, cases), sampled


def _tie_chances(keys: Array) -> Array:
    """Gives the share of the pairs of rows that tie in each column of (columns, rows)."""
    keys, places = np.sort(keys, axis=1), np.arange(keys.shape[1])
    is_first = np.ones(keys.shape, bool)
    is_first[:, 1:] = keys[:, 1:] != keys[:, :-1]
    earlier_equals = places - np.maximum.accumulate(places * is_first, axis=1)
    return earlier_equals.sum(axis=1) / max(places.sum(), 1)
