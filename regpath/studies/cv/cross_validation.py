"""Chooses alpha by cross-validation, and refits on all the training rows."""

from dataclasses import replace
from functools import partial

from regpath.fitting.held_out import SidePass
from regpath.fitting.path import trace_path
from regpath.fitting.path_notes import note_problem, warn_of_solutions
from regpath.fitting.predictors import predictor_at
from regpath.fitting.tuning.nested import score_nested
from regpath.fitting.tuning.out_of_fold import OutOfFold
from regpath.fitting.tuning.search import Tuner
from regpath.fitting.tuning.timeline import timeline_of
from regpath.fitting.tuning.validation import (
    Validation,
    note_plain_model,
    note_tuning,
    with_smearing,
)
from regpath.frozen import frozen
from regpath.runs.run_setup import Setup, Study
from regpath.settings.command import Settings
from regpath.studies.cv.residual_summary import prediction_intervals
from regpath.studies.fit.by_column import ColumnPass
from regpath.studies.fit.model_scoring import scored_fit
from regpath.studies.fit.one_model import OneModel, check_solution
from regpath.studies.fit.refitting import refitting
from regpath.studies.shared.scored_fit import add_metrics


@frozen
class CrossValidation(OneModel):
    """The model at the alpha that cross-validation chose, with the folds' scores."""

    validation: Validation

    @property
    def has_path(self) -> bool:
        return True

    @property
    def adam_history(self) -> None:
        return None


def with_metric(s: Settings) -> Settings:
    """Fills in the score that chooses alpha: the family's first, unless one was given."""
    return s.with_values(metric=s.splits.metric or s.model.family_kind.metrics[0])


def tuner_of(setup: Setup) -> Tuner:
    s, dataset = setup.settings, setup.dataset
    return Tuner(setup.builder, s.grid, s.splits, dataset.roles, dataset.file_rows, dataset.jobs)


def cross_validate(setup: Setup) -> CrossValidation:
    dataset, tuner = setup.dataset, tuner_of(setup)
    tuning, problem = tuner.tune(dataset.train, partial(dataset.progress, "Folds"))
    if tuning.stages:
        plain = tuner.plain_stage(tuning, partial(dataset.progress, "Plain model"))
        tuning = replace(tuning, stages=(plain, *tuning.stages))
        note_plain_model(dataset, tuning)
    setup = setup.with_plan(problem.plan)
    dataset = setup.dataset
    curve, point, out_of_fold = tuning.best[0], tuning.chosen, OutOfFold()
    note_problem(dataset, problem)
    note_tuning(dataset, tuning)
    path = trace_path(dataset, problem, curve.alphas, curve.ratio, curve.blend)
    final = predictor_at(problem, dataset.target, path, point)
    tuning, final, scoring = with_smearing(tuning, final)
    columns = ColumnPass(setup, problem, path, point)
    besides = SidePass.joined([columns.side_pass, out_of_fold.side_pass(tuning), *scoring])
    fit = scored_fit(setup, problem, path, point, list(tuning.marks), besides, final)
    scored, candidate = tuning.chosen_scores()
    (failed, solved), nested = tuning.not_converged, None
    add_metrics(fit, "cv", scored, candidate)
    timed = fit.timed_scores.out_of_fold(dataset.train, tuning.repeats, tuning.fold_models)
    fit.metrics["cv"] |= timed
    if setup.settings.splits.nested:
        nested, (more_failed, more) = score_nested(dataset, tuner)
        add_metrics(fit, "nested", [nested], 0)
        failed, solved = failed + more_failed, solved + more
    warn_of_solutions(
        problem, path.solutions, slice(point, point + 1), dataset.notes, (failed, solved)
    )
    model = replace(fit.model, intervals=prediction_intervals(dataset, out_of_fold))
    fit = replace(
        fit, model=model, held_out=fit.held_out or ("cv", scored[0].predictions(candidate))
    )
    validation = Validation.of(tuning, problem, path, out_of_fold, nested)
    time = dataset.roles.special.get("time_column")
    # Only a figure needs the times, and a streamed file would be read again for them.
    if time and not (setup.settings.output.no_plot and dataset.train.chunk_starts):
        drawn = scored[0].predictions(candidate)
        tested = fit.held_out[1] if fit.held_out and dataset.test else None
        timeline = timeline_of(dataset, tuning.repeats[0], drawn, tested)
        validation = replace(validation, timeline=timeline)
    outcome = CrossValidation(setup.run(), path, columns.with_intervals(fit), validation)
    check_solution(outcome, dataset, validation)
    return outcome


STUDY = partial(refitting, Study(cross_validate, with_metric, tunes=True))
