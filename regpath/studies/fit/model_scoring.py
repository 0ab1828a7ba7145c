"""Makes the model at one point of a path, and scores it on the training and test rows."""

from dataclasses import replace

from regpath.arrays import Array
from regpath.fitting.held_out import Predictor, SidePass, score_rows
from regpath.fitting.path import Path
from regpath.fitting.predictors import predictor_at
from regpath.fitting.problem import Problem
from regpath.fitting.smearing import smeared_alone
from regpath.fitting.tested_rows import keeping_tested
from regpath.model.fitted import FittedModel
from regpath.prepare.target import Weights
from regpath.runs.run_setup import Setup
from regpath.studies.path.tracing import score_test_rows
from regpath.studies.shared.scored_fit import ScoredFit, add_metrics
from regpath.studies.shared.tested_fit import units_of, with_test_rows
from regpath.studies.shared.timed_scores import TimedScores


def scored_fit(
    setup: Setup,
    problem: Problem,
    path: Path,
    point: int,
    marks: list[Array],
    besides: SidePass | None = None,
    predictor: Predictor | None = None,
) -> ScoredFit:
    """Makes the model at a point of the path, and scores it on the training and test rows.

    `predictor` is that of the point, where the caller has already learnt its smearing.
    """
    s, dataset = setup.settings, setup.dataset
    if predictor is None:
        predictor = smeared_alone(dataset.train, predictor_at(problem, dataset.target, path, point))
    train = score_rows(dataset.train, {0: predictor}, besides=besides)
    reader = dataset.train.reader
    model = FittedModel(
        family=dataset.family,
        plan=dataset.plan,
        imputer=problem.imputer,
        target=dataset.family.fitted_target(dataset.target, train.evaluation(0)),
        offset=reader.offset,
        weights=Weights(reader.weights, reader.weight_scale) if reader.weights else None,
        na=s.reading.na,
        decimal=s.reading.decimal,
        thousands=s.reading.thousands,
        number_formats=dataset.sources[0].number_formats,
        header_rows=dataset.sources[0].header_rows,
        index_range=dataset.sources[0].index_range,
        impute=s.preparing.impute,
        means=problem.scaling.means,
        scales=problem.scaling.scales,
        penalty=s.model.penalty,
        convention=s.model.convention,
        alpha=float(path.alphas[point]),
        l1_ratio=path.solutions.ratio,
        coefficients=path.coefficients.at(point),
        smearing=predictor.smearing,
    )
    timed = TimedScores.of(model, dataset.target, s.predicting.at, dataset.notes)
    fit = ScoredFit(model, point, timed_scores=timed)
    add_metrics(fit, "train", [train], 0)
    if dataset.test is None:
        return fit
    tested, keeping = keeping_tested(predictor)
    test = score_test_rows(setup, predictor, marks, keeping)
    kind = dataset.decided["weight_kind"]
    units = units_of(dataset.test, dataset.sources[-1], dataset.roles, kind, dataset.notes)
    fit = replace(fit, splits_cases=dataset.roles.counts_cases and s.splits.test is None)
    return with_test_rows(fit, test, tested, units)
