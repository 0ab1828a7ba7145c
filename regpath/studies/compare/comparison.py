"""Cross-validates several combinations of options on the same folds, and sets them side by side."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regpath.checks.check import require_checks
from regpath.checks.subjects import subjects_of
from regpath.data import notices
from regpath.data.dataset import Dataset, RoomCheck, open_dataset
from regpath.data.request import DataRequest
from regpath.errors import RegpathError, StopError, UnknownNameError, refuse_if
from regpath.fitting.grid import require_room_for_grid
from regpath.fitting.held_out import score_rows
from regpath.fitting.tuning.validation import FoldScores
from regpath.frozen import frozen
from regpath.names import count, listing
from regpath.notes import Note, Notes, Progress, silent
from regpath.read.source import Opened
from regpath.runs.option_rules import note_invocation
from regpath.runs.outcome import Outcome
from regpath.runs.run_setup import checked_request, data_request, set_up
from regpath.scores.score import SCORES
from regpath.scores.spread import Difference, paired_difference
from regpath.settings.catalogue import OPTIONS
from regpath.settings.command import Settings
from regpath.studies.compare.combinations import IN_CV, Combination, combinations
from regpath.studies.cv.cross_validation import CrossValidation, cross_validate
from regpath.wording import option

_PENALTIES = ("l2", "l1", "elastic_net")
_BY_DEFAULT = f"the penalties are compared unless {option('vary')} names other options"
_DEFINE_THE_LOSS = ("family", "power", "ties")
_OF_IDLE_OPTIONS = ("option_unused", "no_grid")


class _Fitted(NamedTuple):
    """One combination's run, with its scores on the test rows if there are any."""

    outcome: CrossValidation
    test: FoldScores | None

    @property
    def scores(self) -> FoldScores:
        return self.outcome.validation.nested or self.outcome.validation.fold_scores


@frozen
class Entry:
    """One combination that was fitted, with its mean score and its difference from the best."""

    name: str
    values: dict[str, str]
    outcome: CrossValidation
    mean: float
    se: float
    difference: Difference
    test: float | None


@frozen
class Comparison(Outcome):
    """The combinations side by side."""

    entries: list[Entry]
    """Best first."""
    failed: dict[str, str]
    """The error of each combination that has no fit, by its name."""
    in_own_units: bool
    """Whether the scores undo the target's transforms, which differ."""
    labels: dict[str, str]
    """What each combination is shown as, by its name."""


def compare(given: Settings, progress: Progress) -> Comparison:
    s = _with_defaults(given)
    each = combinations(s)
    s = s.with_values(metric=_common_metric(s, each))
    fitted: dict[str, _Fitted] = {}
    failed: dict[str, RegpathError] = {}
    for name, result in _fit_all(s, each, progress):
        if isinstance(result, RegpathError):
            failed[name] = result
        else:
            fitted[name] = result
            _require_same_rows(fitted, name)
    if not fitted:
        raise failed[each[0].name]
    targets = [own.outcome.run.target for own in fitted.values()]
    in_own_units = len({tuple(part.transform for part in t.parts) for t in targets}) > 1
    entries = _ranked(s, [c for c in each if c.name in fitted], fitted, in_own_units)
    errors = {name: s.wording(error.template) for name, error in failed.items()}
    labels = {c.name: c.label for c in each}
    notes, best = _notes(s, given, entries, errors, labels), entries[0].outcome.run
    decided = {n: best.settings[n] for n in ("impute", "weight_kind") if n not in dict(s["vary"])}
    run = replace(best, settings=s.with_values(**decided).anchored(), notes=notes)
    return Comparison(run, entries, errors, in_own_units, labels)


def _with_defaults(s: Settings) -> Settings:
    penalties = _PENALTIES if s.preparing.auto else ("none", *_PENALTIES)
    s = s.with_values(vary=s.own.vary or (("penalty", penalties),))
    implies_mixture = "l1-ratio" in dict(s.own.vary) and "penalty" not in s.given
    return s.with_values(penalty="elastic_net") if implies_mixture else s


def _common_metric(s: Settings, each: list[Combination]) -> str:
    models = [c.settings.model for c in each if isinstance(c.settings, Settings)] or [s.model]
    differing = [n for n in _DEFINE_THE_LOSS if len({getattr(m, n) for m in models}) > 1]
    metrics = models[0].family_kind.metrics
    if not differing:
        return s.splits.metric or metrics[0]
    shared = [
        name
        for name in metrics
        if not SCORES[name].is_by_family and all(name in m.family_kind.metrics for m in models)
    ]
    refuse_if(
        not shared,
        f"These values of {option(differing[0])} have no score in common, so they cannot be "
        "compared. Vary it among those for one kind of target.",
    )
    refuse_if(
        s.splits.metric not in (None, *shared),
        f"{option('metric', s.splits.metric)} is not on one scale when {option(differing[0])} "
        f"varies. Use one of {', '.join(shared)}.",
    )
    return s.splits.metric or shared[0]


def _fit_all(
    s: Settings, each: list[Combination], progress: Progress
) -> Iterator[tuple[str, _Fitted | RegpathError]]:
    """Fits each combination. Those that prepare the rows alike share one dataset."""
    groups: dict[str, list[tuple[str, Settings, DataRequest]]] = defaultdict(list)
    for combination in each:
        try:
            if isinstance(own := combination.settings, RegpathError):
                raise own
            family = s.model.family if own.model.family == "auto" else own.model.family
            own = own.with_values(metric=s.splits.metric, family=family)
            request = checked_request(own, tunes=True, streams=True)
        except RegpathError as error:
            yield combination.name, error
        else:
            key = repr(replace(request, data=None, splits=s.splits))
            groups[key].append((combination.name, own, request))
    done = len(each) - sum(map(len, groups.values()))

    def advance(label: str, share: float) -> None:
        if label == ("Outer folds" if s.splits.nested else "Folds"):
            progress("Combinations", (done + share) / len(each))

    def require_room(features: int, folds: int) -> None:
        # Each run's path is kept in three forms, and one run's folds at a time.
        require_room_for_grid(s.grid, features, max(3 * len(each), folds))

    with ExitStack() as cleanup:
        read, options = s.notes.copy(), data_request(s, True).reading
        data = Opened.of(data_request(s, True).data, options, read, cleanup)
        test = s.splits.test
        test = None if test is None else Opened.of(test, options.for_second_file(), read, cleanup)
        requests = [
            replace(request, data=data, splits=replace(request.splits, test=test))
            for (_, _, request), *_ in groups.values()
        ]
        for group, request in zip(groups.values(), _with_same_twins(requests, require_room)):
            with ExitStack() as opened:
                try:
                    dataset = opened.enter_context(
                        open_dataset(request, read.copy(), silent, require_room)
                    )
                except UnknownNameError:
                    raise
                except RegpathError as error:
                    yield from ((name, error) for name, _, _ in group)
                    done += len(group)
                    continue
                require_checks(subjects_of(group[0][1], dataset), dataset.notes)
                for name, own, _ in group:
                    yield name, _fit(own, replace(dataset, progress=advance))
                    done += 1


def _with_same_twins(requests: list[DataRequest], require_room: RoomCheck) -> list[DataRequest]:
    """Keeps rows together in all runs if they are identical in any, as the folds are shared."""
    by_columns = {(r.columns.features, r.columns.drop, r.preparing.auto): r for r in requests}
    found: tuple[str, ...] = ()
    for request in by_columns.values() if len(by_columns) > 1 else ():
        with (
            suppress(RegpathError),
            open_dataset(request, Notes(), silent, require_room) as dataset,
        ):
            if found := dataset.roles.twin_columns:
                break
    return [replace(each, twin_columns=found or None) for each in requests]


def _fit(s: Settings, shared: Dataset) -> _Fitted | RegpathError:
    dataset = replace(shared, notes=shared.notes.copy())
    try:
        with set_up(s, dataset, tunes=True) as setup:
            notices.high_degree(dataset.plan, dataset.notes)
            outcome = cross_validate(setup)
    except (StopError, UnknownNameError):
        raise
    except RegpathError as error:
        return error
    if dataset.test is None:
        return _Fitted(outcome, None)
    test = score_rows(dataset.test, {0: outcome.fit.model.predictor})
    return _Fitted(outcome, FoldScores.of([test], 0))


def _require_same_rows(fitted: dict[str, _Fitted], name: str) -> None:
    names = next(iter(fitted)), name
    first, last = (fitted[each].outcome for each in names)
    refuse_if(
        first.run.n_test_rows != last.run.n_test_rows
        or not np.array_equal(first.validation.marks, last.validation.marks),
        f"The runs {listing(names)} have different rows or folds, so their scores cannot be "
        f"compared. Which rows {option('impute', 'drop')} leaves out depends on the columns: fill "
        "the gaps, or leave those rows out of the file.",
    )


def _ranked(
    s: Settings, each: list[Combination], fitted: dict[str, _Fitted], in_own_units: bool
) -> list[Entry]:
    """Ranks the fitted combinations, best first."""
    metric = s.splits.metric
    assert metric
    means = {name: own.scores.mean_and_se(metric, in_own_units) for name, own in fitted.items()}
    each = sorted(
        each, key=lambda c: np.nan_to_num(SCORES[metric].sign * means[c.name][0], nan=np.inf)
    )
    best = fitted[each[0].name].scores.values(metric, in_own_units)
    weights = np.array(
        [[f.weight for f in folds] for folds in fitted[each[0].name].scores.own_units]
    )
    # The correction is for K folds that each train on all the others.
    has_error = not s.columns.time_column and (s.splits.nested or s.splits.folds != "loo")
    entries = []
    for combination in each:
        own, (mean, se) = fitted[combination.name], means[combination.name]
        difference = paired_difference(own.scores.values(metric, in_own_units), best, weights)
        if math.isnan(se):
            difference = Difference(mean - means[each[0].name][0])
        elif not has_error:
            difference = Difference(difference.mean)
        test = own.test.values(metric, in_own_units).item() if own.test else None
        entries.append(
            Entry(combination.name, combination.values, own.outcome, mean, se, difference, test)
        )
    return entries


def _notes(
    s: Settings,
    given: Settings,
    entries: list[Entry],
    failed: dict[str, str],
    labels: dict[str, str],
) -> Notes:
    """Joins the runs' notes. One that not all share is quoted from the best run that has it."""
    notes = Notes(s.wording)
    note_invocation(s, notes)
    for kind, tell in (("notices", notes.notice), ("warnings", notes.warn)):
        by_run: dict[str, list[Note]] = {
            e.name: getattr(e.outcome.run.notes, kind) for e in entries
        }
        shared = set.intersection(*map(set, by_run.values()))
        others: dict[str, dict[str, str]] = defaultdict(dict)
        for note in by_run[entries[0].name]:
            if note in shared:
                tell(note.code, note.message)
        for name, own in by_run.items():
            for note in own:
                if note not in shared and note.code not in _OF_IDLE_OPTIONS:
                    others[note.code].setdefault(name, note.message)
        for code, messages in others.items():
            (name, message), *rest = messages.items()
            likewise = f", and likewise in {count(len(rest), 'other run')}" if rest else ""
            tell(code, f"In '{labels[name]}'{likewise}: {message}")
    for name in (IN_CV.get(varied, varied) for varied in entries[0].values):
        is_displaced = name in given.given and OPTIONS[name].default not in ((), given[name])
        if is_displaced and not (name == "penalty" and "l1_ratio" in given.given):
            why = "it is varied" if given.own.vary else _BY_DEFAULT
            notes.notice("option_unused", f"{option(name)} does nothing, as {why}.")
    if failed:
        notes.warn(
            "not_fitted",
            f"{len(failed):,} of {len(failed) + len(entries):,} combinations could not be fitted: "
            f"{listing(labels[name] for name in failed)}. {next(iter(failed.values()))}",
        )
    return notes
