"""Repeats the whole fit on resamples of the rows (Efron, 1979).

Scores are corrected by .632+. Those that it does not suit lose their mean optimism, as in Harrell,
Lee and Mark (1996): how much better a resample's model does on that resample than on all the rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.counted_cases import CountedCases
from regpath.data.dataset import Dataset
from regpath.data.rows import HeldRows
from regpath.data.split_labels import SplitLabels
from regpath.errors import refuse_if
from regpath.fitting import intervals
from regpath.fitting.path_notes import warn_not_converged
from regpath.fitting.resample import Failure, ResampleFit, Resampler, Scores
from regpath.fitting.workers import map_fits
from regpath.frozen import frozen
from regpath.limits import require_memory
from regpath.names import count, line_list
from regpath.notes import Notes, Progress
from regpath.parallel import worker_count
from regpath.runs.outcome import Metrics, Outcome
from regpath.runs.run_setup import Setup, Study, separation_error
from regpath.scores.score import SCORES
from regpath.scores.spread import plus_632
from regpath.settings.catalogue import OPTIONS
from regpath.settings.command import Settings
from regpath.studies.bootstrap import term_spread
from regpath.studies.bootstrap.percentile_ends import Ends, coefficient_ends
from regpath.studies.cv import cross_validation as cv
from regpath.studies.fit import one_model as fit
from regpath.studies.fit.by_column import DescribedFit
from regpath.wording import option

ENDS = (0.025, 0.975)
_WATCHED_ROWS = 100
# A smaller fit is mostly Python, which threads would queue for.
_THREADS_FROM_VALUES, _FITS_IN_TUNING = 500_000, 10
PROCESSES_FROM_FITS = 500
"""This many small fits repay starting processes for them."""
# Few, so that the workers finish together and the progress moves.
_TUNED_TOGETHER = 4
_OF_TUNING = ("folds", "repeats", "metric", "rule")


@frozen
class Bootstrap(Outcome):
    """The fit of all rows, and how far it moves over the resamples."""

    fit: DescribedFit
    names: list[str]
    """What is followed: the features' coefficients, or with `auto` the terms' importances."""
    estimates: Array
    """Their values for all rows: (outputs, names)."""
    selected: Array
    """The share of resamples in which each is not 0."""
    ends: Ends
    alpha_ends: Array
    predicted: Array
    """The fit's predictions for an even sample of the rows: (outputs, rows)."""
    predicted_ends: Array
    metrics: list[Metrics]
    """The scores in the target's own units and, where it is transformed, on that scale."""
    n_fitted: int
    failed: dict[str, list[int]]
    """The numbers of the resamples that have no fit, from 1, by their error."""

    @property
    def scales(self) -> Array:
        """The factors that put the `estimates` on one scale."""
        return (
            np.ones(len(self.names)) if self.run.settings.preparing.auto else self.fit.model.scales
        )


class _Averages:
    """Averages each score over the resamples that can give it, by the mean or the median."""

    def __init__(self, by_median: list[str]) -> None:
        self.by_median = by_median
        self.values: dict[str, list[float]] = defaultdict(list)

    def add(self, scores: Scores) -> None:
        for name, value in scores.items():
            if np.isfinite(value):
                self.values[name].append(value)

    def __getitem__(self, name: str) -> float:
        values = self.values[name] or [np.nan]
        return float(np.median(values) if name in self.by_median else np.mean(values))


def bootstrap(s: Settings, progress: Progress) -> Outcome:
    refuse_if(
        s.columns.time_column,
        f"{option('time_column')} says that the rows depend on their order, which resampling "
        f"breaks. To resample whole periods, name a column of them with {option('group_column')}.",
    )
    tunes = s.grid.alpha is None and s.model.penalty_kind.has_alpha
    study = Study(partial(_bootstrap, tunes), tunes=tunes, streams=False)
    return study(cv.with_metric(s) if tunes else s, progress)


def _bootstrap(tunes: bool, setup: Setup) -> Bootstrap:
    s, dataset = setup.settings, setup.dataset
    rows, n_outputs = dataset.train, dataset.target.n_outputs
    assert isinstance(rows, HeldRows)
    require_memory(
        2 * s.splits.resamples * n_outputs * (dataset.plan.n_features + _WATCHED_ROWS),
        f"Keeping the coefficients of {count(s.splits.resamples, 'resample')}",
        f"Lower {option('resamples')}.",
    )
    whole = cv.cross_validate(setup) if tunes else fit.fit_one(setup)
    labels, kind = SplitLabels.read(rows.scan, dataset.roles), s.columns.weight_kind
    resampler = Resampler(
        # A resample's weights count copies of one case, which no fold may split.
        replace(cv.tuner_of(setup), jobs=1, roles=replace(dataset.roles, counts_cases=False)),
        tunes,
        replace(rows, jobs=1, already_read=rows.sample() if _is_small(setup) else None),
        labels,
        kind == "relative",
        CountedCases.of(rows, dataset.roles),
        np.unique(np.linspace(0, len(rows) - 1, _WATCHED_ROWS).astype(int)),
    )
    if s.preparing.auto:
        resampler = replace(resampler, follow=term_spread.importances_of)
    found = _resampled(setup, resampler, whole)
    if found.ends.label or not dataset.family.wald:
        # What the fit says of its own intervals matters only where it leaves no low and high.
        notices = dataset.notes.notices
        notices[:] = [each for each in notices if each.code not in intervals.NOTICES]
    _note(s, dataset.notes, found, tunes)
    return found


def _is_small(setup: Setup) -> bool:
    return len(setup.dataset.train) * setup.dataset.plan.n_features < _THREADS_FROM_VALUES


def _attempts(setup: Setup, resampler: Resampler) -> Iterator[ResampleFit | Failure]:
    s, rows, jobs = setup.settings, len(resampler.rows), setup.dataset.jobs
    together = {"most": 1 if s.preparing.auto else _TUNED_TOGETHER} if resampler.tunes else {}
    with ExitStack() as stack:
        if _is_small(setup):
            fits = _FITS_IN_TUNING ** (resampler.tunes + s.preparing.auto)
            if s.splits.resamples * fits < PROCESSES_FROM_FITS:
                jobs = 1
            elif (jobs := worker_count(jobs)) > 1:
                from joblib import parallel_config

                stack.enter_context(parallel_config("loky"))
        resamples = range(s.splits.resamples)
        yield from map_fits(resampler.fit, resamples, setup.builder, rows, jobs, **together)


def _resampled(setup: Setup, resampler: Resampler, whole: fit.OneModel) -> Bootstrap:
    dataset, total = setup.dataset, setup.settings.splits.resamples
    model, trained = whole.fit.model, [whole.fit.metrics, whole.fit.metrics_transformed]
    predicted = resampler.predicted(model.predictor)
    followed = []
    predictions, alphas = np.empty((total, *predicted.shape)), np.empty(total)
    # A resample that is tuned to almost no signal has a huge slope, which would decide a mean.
    by_median = [name for name in SCORES if resampler.tunes and SCORES[name].is_slope]
    scales = [
        (each["train"], _Averages(by_median), _Averages(by_median)) for each in trained if each
    ]
    failed, n, not_converged = defaultdict(list), 0, 0
    separated = separation_error(dataset.family, resampler.tunes).template
    for done, one in enumerate(_attempts(setup, resampler), 1):
        dataset.progress("Resamples", done / total)
        if isinstance(one, Failure):
            failed[setup.settings.wording(separated if one.lacks_minimum else one.message)].append(
                done
            )
            continue
        if one.is_separated:
            failed[setup.settings.wording(separated)].append(done)
        else:
            followed.append(one.followed)
            predictions[n], alphas[n] = one.predicted, one.alpha
            n, not_converged = n + 1, not_converged + (not one.is_converged)
        for k, (train, optimism, out_of_bag) in enumerate(scales):
            drawn, everyone = one.scores["drawn"][k], one.scores["all"][k]
            optimism.add({name: drawn[name] - everyone[name] for name in train})
            out_of_bag.add(one.scores["omitted"][k] if "omitted" in one.scores else {})
    refuse_if(not n, f"No resample could be fitted. {next(iter(failed), '')}")
    if not_converged:
        warn_not_converged(
            setup.builder.build(dataset.train, False), not_converged, n, dataset.notes
        )
    unrelated = resampler.no_information(model.predictor)
    metrics = [_metrics(dataset, *scale, chance) for scale, chance in zip(scales, unrelated)]
    if by_term := setup.settings.preparing.auto:
        models = [whole.fit.by_column.importances, *followed]
        names, values = term_spread.side_by_side(models, dataset.target.n_outputs)
    else:
        names, values = model.plan.features, np.array([*model.coefficients.coef, *followed])
    selected = np.count_nonzero(values[1:], axis=0) / n
    percentiles, predicted_ends, alpha_ends = (
        np.quantile(each[:n], ENDS, axis=0, overwrite_input=True) + 0.0
        for each in (values[1:], predictions, alphas)
    )
    is_shrunken = model.alpha > 0 or alpha_ends[1] > 0
    ends = coefficient_ends(percentiles, whole.fit, resampler, is_shrunken, total - n)
    if by_term and ends.label:
        ends = ends._replace(meaning=term_spread.MEANING)
    return Bootstrap(
        whole.run,
        whole.fit,
        names,
        values[0] + 0.0,
        selected,
        ends,
        alpha_ends,
        predicted,
        predicted_ends,
        metrics,
        n,
        dict(failed),
    )


def _metrics(
    dataset: Dataset, train: Scores, optimism: _Averages, out_of_bag: _Averages, unrelated: Scores
) -> Metrics:
    of_outputs = {f"{name}_{each}": name for name in SCORES for each in dataset.target.outputs}
    corrected = {}
    for name, value in train.items():
        score = SCORES[name if name in SCORES else of_outputs[name]]
        # Cox's deviance has no value by chance, and that of the omitted rows is on another scale.
        by_chance = unrelated.get(name) if score.by_chance is None else score.by_chance
        if score.rates_model and by_chance is not None:
            corrected[name] = plus_632(score.sign, value, out_of_bag[name], by_chance)
        else:
            corrected[name] = value - optimism[name]
    omitted = {name: out_of_bag[name] for name in train}
    return {"train": train, "corrected": corrected, "out_of_bag": omitted}


def _note(s: Settings, notes: Notes, found: Bootstrap, tunes: bool) -> None:
    for name in () if tunes else _OF_TUNING:
        if s[name] != OPTIONS[name].default:
            notes.notice("option_unused", f"{option(name)} does nothing, as alpha is not tuned.")
    if found.failed:
        cause, resamples = max(found.failed.items(), key=lambda item: len(item[1]))
        total = s.splits.resamples
        notes.warn(
            "not_fitted",
            f"{total - found.n_fitted:,} of {total:,} resamples could not be fitted, and give no "
            f"coefficients. In {line_list(resamples, 'resample')}: {cause}",
        )
