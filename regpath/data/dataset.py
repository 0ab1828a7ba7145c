"""Turns a table into a Dataset. This is the one place to see what happens to it.

1. Open: name the columns' roles, and choose between holding and streaming the rows.
2. First pass: find the usable rows, draw the test rows, and survey only the others.
3. Decide: the target, the weights, the gaps and the columns, and from these the plan.
4. Split: give the training rows and the test rows, the latter perhaps from a second file.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from regpath.data import extremes, notices, observations
from regpath.data.first_pass import FirstPass, RowFilter, require_rows, row_numbers, run_first_pass
from regpath.data.memory import choose_streaming, reconsider_streaming, workers_with_room
from regpath.data.request import DataRequest
from regpath.data.rows import HeldRows, RowSet, StreamedRows, scan_source, weights_of
from regpath.data.sample import SampleReader
from regpath.data.split_labels import ByChunk, SplitLabels
from regpath.data.splits import split_test
from regpath.errors import RegpathError, refuse_if
from regpath.families.family import Family
from regpath.frozen import frozen
from regpath.names import count, listing
from regpath.notes import Notes, Progress
from regpath.prepare.date_columns import with_date_formats
from regpath.prepare.decide import ColumnDecider, ColumnDecision, possible_identifiers
from regpath.prepare.derived_columns import with_derived
from regpath.prepare.number_formats import note_formats, settle_readings, start_readings
from regpath.prepare.plan import Column, Plan
from regpath.prepare.roles import Roles, assign_roles
from regpath.prepare.survey import Survey
from regpath.prepare.target import Offset, Target, TargetDecider
from regpath.prepare.terms import TermDecider, with_term_reasons
from regpath.read.source import Source
from regpath.settings.options import ReadOptions
from regpath.wording import option

RoomCheck = Callable[[int, int], None]
"""Refuses a study of so many features and folds. It is asked before the features are listed."""


@frozen
class Dataset:
    """A table that is ready to fit: its training and test rows, and what was decided."""

    notes: Notes
    progress: Progress
    sources: list[Source]
    """The data, and then any test file."""
    roles: Roles
    decisions: list[ColumnDecision]
    row_filter: RowFilter
    file_rows: int
    """The number of rows in the data, usable or not."""
    train: RowSet
    test: RowSet | None
    jobs: int | None
    """The workers that were asked for, or as many as there is room for."""
    surveys: list[tuple[RowFilter, Survey]]
    """For each source that has the target, the filter of all its usable rows, and their survey."""
    decided: dict[str, Any]
    """The value of each option that was left to the data, by its name."""

    @property
    def plan(self) -> Plan:
        return self.train.reader.plan

    @property
    def family(self) -> Family:
        return self.train.reader.family

    @property
    def target(self) -> Target:
        return self.train.reader.target


@contextmanager
def open_dataset(
    request: DataRequest, notes: Notes, progress: Progress, require_room: RoomCheck | None = None
) -> Iterator[Dataset]:
    """Takes the requested table through the four steps. Its files stay open inside the block."""
    with ExitStack() as cleanup:

        def opened(data: Any, reading: ReadOptions) -> Source:
            return Source(data, reading, request.running, notes, progress, cleanup)

        source = opened(request.data, request.reading)
        roles = _roles(source, request, notes)
        choose_streaming(source, request, notes)

        surveyed = _survey(source, roles, request, notes)
        decided = _decide(surveyed, request, notes)
        planned = _plan(decided, notes, require_room)
        _note_preparation(planned, notes)

        dataset = _split(planned, notes, progress)
        if request.splits.test is not None:
            test_source = opened(request.splits.test, request.reading.for_second_file())
            dataset = _with_test_file(test_source, dataset, request)
        yield dataset


# 1. Open


def _roles(source: Source, request: DataRequest, notes: Notes) -> Roles:
    """Gives each column its role, from the options and from the types that the file stores."""
    roles = assign_roles(source.names, request.columns, request.preparing, notes)
    stored = {n: order for n, order in source.categorical.items() if not roles.numeric.get(n)}
    categorical = roles.categorical.union(stored)
    return replace(roles, categorical=categorical, orders=stored, date_format=source.date_format)


# 2. First pass


@frozen
class _Surveyed:
    """A source with the first pass over its training rows."""

    source: Source
    roles: Roles
    row_filter: RowFilter
    first_pass: FirstPass
    whole: FirstPass
    """The first pass over all usable rows, before any were held out or dropped for gaps."""

    def with_filter(self, row_filter: RowFilter) -> "_Surveyed":
        """Runs the first pass again, over the rows that this filter keeps."""
        first_pass = run_first_pass(self.source, row_filter, list(self.first_pass.survey.heads))
        return replace(self, row_filter=row_filter, first_pass=first_pass)

    def decisions(self, request: DataRequest, notes: Notes) -> list[ColumnDecision]:
        return self.decider(request).decisions(notes)

    def decider(self, request: DataRequest) -> ColumnDecider:
        return ColumnDecider(
            self.source.names,
            self.source.unnamed_first,
            self.first_pass.survey,
            self.roles,
            request.preparing,
            self.source.number_formats,
            keeps_nearly_empty=request.needs_complete_rows,
        )


def _survey(source: Source, roles: Roles, request: DataRequest, notes: Notes) -> _Surveyed:
    """Runs the first pass over all usable rows, and then over the training rows.

    It starts again whenever it finds that a column holds numbers with signs or units.
    """
    of_target = request.family.label_columns(roles)
    source.keep_text([*roles.categorical, *roles.split_columns.values(), *of_target])
    start_readings(source, roles, notes)
    fold_column = roles.special.get("fold_column") if request.makes_folds else None
    plain = RowFilter(roles.required, of_target, roles.special.get("weights"), fold_column)
    watched = possible_identifiers(source.names, source.unnamed_first)
    key = observations.key_columns(source, roles, watched) if request.splits_rows else ()
    while True:
        whole = require_rows(run_first_pass(source, plain, watched, key), source, roles)
        positive = request.columns.positive_class
        decider = TargetDecider(source.names, whole.survey, roles, positive, Notes())
        known = replace(
            roles,
            class_column=request.family.class_column(decider),
            row_numbers=row_numbers(source.names, whole.rising, roles, request.named),
        )
        unit_notes = Notes(notes.wording)
        known = observations.with_split_units(source, plain, whole, known, key, request, unit_notes)
        surveyed = _Surveyed(source, known, plain, whole, whole)
        if request.splits.test_size is not None:
            surveyed = surveyed.with_filter(_with_test_split(surveyed, request))
            require_rows(surveyed.first_pass, source, roles)
        survey = surveyed.first_pass.survey
        idle = surveyed.decider(request).left_out_anyway()
        in_use = replace(roles, candidates=[n for n in roles.candidates if n not in idle])
        if not settle_readings(source, survey, in_use, plain.labelled, notes):
            notes.extend(unit_notes)
            note_formats(source.number_formats, notes)
            return surveyed


def _with_test_split(whole: _Surveyed, request: DataRequest) -> RowFilter:
    """Draws the test rows, and gives the filter that holds them out."""
    source, row_filter, splits = whole.source, whole.row_filter, request.splits
    assert splits.test_size is not None
    labels = SplitLabels.read(partial(scan_source, source, row_filter, "train"), whole.roles)
    counts = weights_of(source, row_filter, "train") if whole.roles.counts_cases else None
    before = whole.first_pass.before("usable")
    test = split_test(before[-1], splits.test_size, labels, splits.seed, before, counts)
    return replace(row_filter, test=test, usable_before=ByChunk(before))


# 3. Decide


@frozen
class _Decided:
    """What the survey settles: the target, the rows to use and the columns."""

    request: DataRequest
    """The request, with `impute` and `weight_kind` as they were decided."""
    surveyed: _Surveyed
    target: Target
    decisions: list[ColumnDecision]
    columns: tuple[Column, ...]


def _decide(surveyed: _Surveyed, request: DataRequest, notes: Notes) -> _Decided:
    """Decides the target, the kind of weights, what becomes of gaps, and each column's type."""
    source, roles, target = surveyed.source, surveyed.roles, _target(surveyed, request, notes)
    given, are_trials = request.columns.weight_kind, request.family.counts_trials(target)
    kind = observations.weight_kind(source, surveyed.whole, roles, given, are_trials)
    impute, complete = _imputation(surveyed, request)
    request = replace(
        request,
        columns=replace(request.columns, weight_kind=kind),
        preparing=replace(request.preparing, impute=impute),
    )
    decisions = surveyed.decisions(request, notes)
    columns = _columns(decisions)
    source.keep_text(column.name for column in columns if column.kind != "number")
    notices.codes_as_gaps(columns, source, surveyed.first_pass.survey, notes)
    if complete:
        surveyed = complete
        require_rows(surveyed.first_pass, source, roles, may_impute=not request.needs_complete_rows)
        # The same columns, with the levels and ranges of the complete rows alone.
        kept = [column.name for column in columns]
        remaining = replace(roles, candidates=kept, requested=frozenset(kept))
        remaining = replace(remaining, row_numbers=frozenset())
        columns = _columns(replace(surveyed, roles=remaining).decisions(request, Notes()))
    if target.outputs or kind:
        # A class may have gone with the rows that have gaps, and a target may hold the kind.
        target = _target(surveyed, request, Notes())
    return _Decided(request, surveyed, target, decisions, with_date_formats(columns, source))


def _columns(decisions: list[ColumnDecision]) -> tuple[Column, ...]:
    return tuple(decision.column for decision in decisions if decision.column)


def _target(surveyed: _Surveyed, request: DataRequest, notes: Notes) -> Target:
    """Has the family decide the target, and notes the class options that do nothing."""
    source, roles, first_pass = surveyed.source, surveyed.roles, surveyed.first_pass
    family, positive = request.family, request.columns.positive_class
    try:
        for name in roles.transforms.keys() & {*roles.required}:
            refuse_if(
                not family.takes_transform,
                f"A transformed target is not supported with {option('family', family.name)}, "
                f"which has its own link. Take '{name}' out of {option('transform')}.",
            )
        kind = request.columns.weight_kind
        decider = TargetDecider(
            source.names, first_pass.survey, roles, positive, notes, kind, request.takes_family
        )
        target = family.decide_target(decider)
    except RegpathError as error:
        if request.requires_target:
            raise
        # A first look at a file should not fail on a target that was only a guess.
        notes.warn("unusable_target", error.template)
        return Target(roles.target)
    notices.idle_class_options(target, roles, request, notes)
    return target


def _imputation(surveyed: _Surveyed, request: DataRequest) -> tuple[str, _Surveyed | None]:
    """Decides what becomes of gaps.

    Gives the value of `impute` and, if rows with gaps are dropped, the survey of the others.
    """
    asked, whole = request.preparing.impute, surveyed.whole.survey
    # A flag would have sparse rows written out.
    filling = "flag" if whole.stored is None else "mean"
    may_drop = request.prefers_complete_rows and request.preparing.impute_categorical == "level"
    if asked != "drop" and not (asked == "auto" and may_drop):
        return filling if asked == "auto" else asked, None
    dropping = replace(request, preparing=replace(request.preparing, impute="drop"))
    columns = _columns(decisions := surveyed.decisions(dropping, Notes()))
    surveyed.source.keep_text(column.name for column in columns if column.kind != "number")
    row_filter = replace(surveyed.row_filter, complete=columns)
    if not (whole.number_gaps.any() or whole.texts):
        return "drop", replace(surveyed, row_filter=row_filter)
    complete = surveyed.with_filter(row_filter)
    usable, incomplete = (complete.first_pass.total(kind) for kind in ("usable", "incomplete"))
    if asked == "drop" or 2 * incomplete <= usable:
        return "drop", complete
    gappy = [d for d in decisions if d.column and d.gaps and not d.column.missing_level]
    gappy.sort(key=lambda decision: -decision.gaps)
    refuse_if(
        request.needs_complete_rows,
        f"Only {usable - incomplete:,} of {count(usable, 'row')} are complete, for the gaps in "
        f"{listing(d.name for d in gappy)}, and filled numbers would give a wrong interval. Give "
        f"{option('impute', 'drop')} to use those rows alone, or "
        f"{option('drop', [d.name for d in gappy[:1]])} if that column is no confounder.",
    )
    return filling, None


@frozen
class _Planned:
    """A table whose features are listed, and that is known to fit in memory."""

    request: DataRequest
    """The request, with as many workers as there is room for."""
    surveyed: _Surveyed
    decisions: list[ColumnDecision]
    reader: SampleReader


def _plan(decided: _Decided, notes: Notes, require_room: RoomCheck | None) -> _Planned:
    """Expands the columns into features, and checks that there is memory to fit them."""
    request, surveyed, target = decided.request, decided.surveyed, decided.target
    source, roles, preparing = surveyed.source, surveyed.roles, request.preparing
    terms = TermDecider(decided.columns, decided.decisions, roles, notes)
    columns = terms.with_splines(partial(extremes.count_values, source, surveyed.row_filter))
    if preparing.degree > 1:
        columns = _without_idle_powers(columns, surveyed, notes)
    if preparing.auto:
        columns = with_derived(columns, source.table, surveyed.row_filter(source.table, 0).train)
    decisions = decided.decisions
    if roles.splines or preparing.auto:
        decisions = with_term_reasons(decisions, columns)
    fold_levels = _fold_levels(surveyed.row_filter.fold_column, source, surveyed.first_pass)
    rows = surveyed.first_pass.total("train")

    def require_room_for(features: int) -> None:
        if require_room:
            require_room(features, len(fold_levels) or _fewest_folds(request, rows, roles))

    plan = Plan(
        columns,
        preparing.encode,
        preparing.degree,
        preparing.interactions,
        fills_categories=preparing.impute_categorical == "mode" or preparing.impute == "drop",
        has_outputs=bool(target.outputs),
        interact=terms.pairs(require_room_for),
        is_clipped=preparing.auto,
    )
    refuse_if(
        not plan.n_features,
        f"No usable feature is left: no word of {listing(c.name for c in columns)} is in 5 rows "
        "or more. Add rows or columns.",
    )
    reconsider_streaming(source, plan, rows, request)
    jobs = workers_with_room(source, plan, rows, target.n_outputs, request, notes)
    require_room_for(plan.n_features)
    source.limit_workers(jobs)
    request = replace(request, running=replace(request.running, jobs=jobs))
    return _Planned(request, surveyed, decisions, _reader(decided, plan, fold_levels))


def _without_idle_powers(
    columns: tuple[Column, ...], surveyed: _Surveyed, notes: Notes
) -> tuple[Column, ...]:
    """Takes the powers off columns with two values, as they would be copies."""
    numbers = [column.name for column in columns if column.kind == "number"]
    two_valued = extremes.two_valued(surveyed.source, surveyed.row_filter, numbers)
    notices.no_powers_of_two_values(two_valued, notes)
    return tuple(replace(c, has_powers=False) if c.name in two_valued else c for c in columns)


def _fold_levels(name: str | None, source: Source, first_pass: FirstPass) -> tuple[str, ...]:
    """Lists the values of the fold column in order, if there is one."""
    if name is None:
        return ()
    text = first_pass.survey.texts[source.names.index(name)]
    if text.levels is None:
        raise RegpathError(f"'{name}' has over 100,000 folds. Give it as {option('group_column')}.")
    # Shorter first, so that fold 10 follows fold 9.
    return tuple(sorted(text.levels, key=lambda level: (len(level) * (not text.words), level)))


def _fewest_folds(request: DataRequest, rows: int, roles: Roles) -> int:
    """Gives a lower bound on the number of folds, as groups and times are not yet counted."""
    if not request.makes_folds:
        return 1
    if isinstance(folds := request.splits.folds, int):
        return min(folds, rows)
    return 2 if roles.split_columns or roles.twin_columns else rows


def _reader(decided: _Decided, plan: Plan, fold_levels: tuple[str, ...]) -> SampleReader:
    """Makes the reader that turns rows into arrays. Relative weights are scaled to average 1."""
    request, surveyed = decided.request, decided.surveyed
    survey, offset = surveyed.first_pass.survey, surveyed.roles.special.get("offset")
    return SampleReader(
        plan,
        request.family,
        decided.target,
        surveyed.row_filter.weights,
        survey.rows / survey.weight if request.columns.weight_kind == "relative" else 1.0,
        Offset(offset, surveyed.roles.transforms.get(offset)) if offset else None,
        surveyed.row_filter.fold_column,
        fold_levels,
    )


def _note_preparation(planned: _Planned, notes: Notes) -> None:
    """Tells the user what was dropped, filled and encoded, and which options did nothing."""
    request, surveyed, plan = planned.request, planned.surveyed, planned.reader.plan
    notices.dropped_rows(surveyed.first_pass, surveyed.source.label, notes)
    notices.preparation(plan, planned.decisions, surveyed.roles, request.preparing, notes)
    notices.idle_terms(plan, notes)
    if request.makes_folds or request.splits.test_size is not None:
        notices.ungrouped_rows(surveyed.roles, notes)
    notices.doubtful_readings(plan, surveyed.source, surveyed.roles, notes)


# 4. Split


def _split(planned: _Planned, notes: Notes, progress: Progress) -> Dataset:
    """Parts the training rows from the test rows that the first pass drew."""
    request, surveyed, reader = planned.request, planned.surveyed, planned.reader
    source, row_filter, first_pass = surveyed.source, surveyed.row_filter, surveyed.first_pass
    train, test = (
        _rows(source, reader, row_filter, first_pass, p, request) for p in ("train", "test")
    )
    if row_filter.test and not len(test):
        raise RegpathError(
            f"Every test row has a gap. Use {option('impute', 'mean')}, or a larger "
            f"{option('test_size')}."
        )
    return Dataset(
        notes=notes,
        progress=progress,
        sources=[source],
        roles=surveyed.roles,
        decisions=planned.decisions,
        row_filter=row_filter,
        file_rows=first_pass.total("all"),
        train=train,
        test=test or None,
        jobs=request.running.jobs,
        surveys=[(replace(row_filter, test=None), surveyed.whole.survey)],
        decided={
            "impute": request.preparing.impute,
            "weight_kind": request.columns.weight_kind,
            **_references(reader.plan, surveyed.roles, request),
        },
    )


def _rows(
    source: Source,
    reader: SampleReader,
    row_filter: RowFilter,
    first_pass: FirstPass,
    part: str,
    request: DataRequest,
) -> RowSet:
    """Gives one part of a source, "train" or "test", as held or streamed rows."""
    if source.streaming:
        return StreamedRows(reader, source, row_filter, first_pass, part)
    filtered, jobs = row_filter(source.table, 0), request.running.jobs
    return HeldRows(reader, source.table, getattr(filtered, part), jobs, filtered.cases.get(part))


def _references(plan: Plan, roles: Roles, request: DataRequest) -> dict[str, Any]:
    """Gives the options that repeat the reference levels which `auto` chose."""
    if request.preparing.reference_rule != "auto" or plan.encode != "onehot":
        return {}
    chosen = tuple(
        (c.name, c.levels[0])
        for c in plan.columns
        if c.levels and c.levels[0] != min(c.levels) and c.name not in roles.references
    )
    return {"reference_rule": "first", "reference": request.preparing.reference + chosen}


def _with_test_file(source: Source, dataset: Dataset, request: DataRequest) -> Dataset:
    """Adds a second file as the test rows, read as the training rows were."""
    plan, target = dataset.plan, dataset.target
    reader = replace(dataset.train.reader, fold_column=None)
    special = [
        *(part.name for part in target.parts if request.scores_test_rows),
        *([reader.offset.name] if reader.offset else []),
    ]
    source.require_columns([*(c.name for c in plan.table_columns), *special], "training data")
    if reader.weights and reader.weights not in source.names:
        dataset.notes.notice(
            "test_unweighted", f"{source.label} has no '{reader.weights}': its rows count alike."
        )
        reader = replace(reader, weights=None)
    if dataset.sources[0].streaming or source.is_large:
        source.stream()
    source.read_numbers_as(dataset.sources[0].number_formats)
    splitting = [name for name in dataset.roles.split_columns.values() if name in source.names]
    source.keep_text([*plan.text_columns, *dataset.row_filter.labelled, *splitting])
    complete = tuple(plan.table_columns) if dataset.decided["impute"] == "drop" else ()
    required = dataset.roles.required if request.scores_test_rows else ()
    row_filter = RowFilter(required, dataset.row_filter.labelled, reader.weights, complete=complete)
    has_target = {*dataset.roles.required} <= {*source.names}
    first_pass = require_rows(
        run_first_pass(source, row_filter, []), source, dataset.roles, least=1
    )
    notices.dropped_rows(first_pass, source.label, dataset.notes)
    return replace(
        dataset,
        sources=[*dataset.sources, source],
        surveys=dataset.surveys + [(row_filter, first_pass.survey)] * has_target,
        test=_rows(source, reader, row_filter, first_pass, "train", request),
    )
