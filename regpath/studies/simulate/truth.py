"""The true model of a simulation: its value at each row, and the noise around it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data import notices
from regpath.data.dataset import Dataset, open_dataset
from regpath.data.rows import HeldRows
from regpath.errors import RegpathError, refuse_if
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.held_out import Predictor
from regpath.fitting.solutions import PERFECT_FIT, solve_path
from regpath.model.fitted import FittedModel
from regpath.model.model_file import model_file_at, read_model
from regpath.model.prediction import read_for_model
from regpath.names import count
from regpath.notes import Notes, silent
from regpath.output.labels import transformed_name
from regpath.read.source import Source
from regpath.results.model import Model
from regpath.runs.run_setup import checked_request, model_spec
from regpath.settings.command import Settings
from regpath.settings.options import ModelOptions
from regpath.settings.options.of_model import FOR_NUMBERS
from regpath.wording import option


class Truth(NamedTuple):
    """The expected target of the training rows and of the test rows, and the noise's spread."""

    train: Array
    test: Array
    noise: float


class _TrueModel(NamedTuple):
    predictor: Predictor
    df: float
    """The number of coefficients that it estimated, with the intercept."""

    def at(self, rows: HeldRows, source: Source, notes: Notes) -> Array:
        """Its predictions for some of a source's rows, whichever columns the fits use."""
        plan = self.predictor.plan
        source.keep_text(plan.text_columns)
        inputs = plan.reader.inputs(source.table, rows.rows)
        unseen = plan.reader.unseen_levels(source.table, rows.rows, inputs.codes)
        if unseen:
            message = notices.unseen_levels(unseen, source.label, plan)
            notes.notice("unseen_level", f"For the truth: {message}")
        return self.predictor.eta(inputs, None)[0, 0]


def model_file(s: Settings) -> Path | None:
    """The model.json that `truth` names, if it names a file or a folder."""
    if not isinstance(s.own.truth, str):
        return None
    return model_file_at(Path(os.path.abspath(s.own.truth)))


def given_model(s: Settings) -> FittedModel | None:
    """The model of `truth`, if there is one. It must be least squares of one target."""
    if (truth := s.own.truth) is None:
        return None
    if isinstance(truth, str):
        model = read_model(Path(truth))
    else:
        truth = getattr(truth, "model", truth)
        refuse_if(
            not isinstance(truth, Model),
            f"{option('truth')} has no model. Give a fitted one, or the path of a model.json.",
        )
        model = truth._fitted
    refuse_if(
        not model.family.is_quadratic or model.family.has_outputs,
        f"The model of {option('truth')} was fitted with {option('family', model.family.name)}, "
        "and a simulation is of least squares of one target. Fit the truth with "
        f"{option('family', FOR_NUMBERS)}.",
    )
    return model.without_idle_columns()


def truth_of(
    s: Settings, model: FittedModel | None, dataset: Dataset, train: HeldRows, test: HeldRows
) -> Truth:
    """The truth at a dataset's rows. Without a `model` the data is read again, from `s.opened`."""
    sources = dataset.sources
    true = _least_squares(s) if model is None else _saved(model, dataset)
    at_train, at_test = (
        true.at(rows, source, dataset.notes)
        for rows, source in ((train, sources[0]), (test, sources[-1]))
    )
    actual, predicted = train.sample().target, at_train
    if len(sources) == 1:
        actual, predicted = np.append(actual, test.sample().target), np.append(at_train, at_test)
    if len(np.unique(actual)) == 2:
        dataset.notes.notice(
            "family",
            f"'{dataset.target.name}' has two values, and is simulated as a plain number.",
        )
    if s.own.noise is not None:
        if model is None and true.df >= len(actual):
            dataset.notes.notice(
                "exact_truth",
                "With this many features, least squares passes through every row, so the truth "
                f"holds their noise too. {option('truth')} takes a simpler model.",
            )
        return Truth(at_train, at_test, s.own.noise)
    return Truth(at_train, at_test, _residual_deviation(actual, predicted, true.df))


def _least_squares(s: Settings) -> _TrueModel:
    """Least squares on every row of the data, with the features that the options describe."""
    whole = s.with_values(test=None, test_size=None)
    whole = replace(whole, model=ModelOptions(penalty="none", no_intercept=s.model.no_intercept))
    with open_dataset(checked_request(whole, False, False), Notes(), silent) as dataset:
        spec = model_spec(whole.with_values(**dataset.decided))
        problem = ProblemBuilder.of(spec, dataset.plan, 1).build(dataset.train, final=True)
    coefficients = problem.coefficients(solve_path(problem, np.zeros(1), 0).params)
    df = problem.objective.least_squares[1] + problem.layout.n_intercepts
    return _TrueModel(problem.predictor([coefficients]), df)


def _saved(model: FittedModel, dataset: Dataset) -> _TrueModel:
    own, target = model.target, dataset.target
    if own.transform != target.transform:
        remedy = f"Leave '{target.name}' out of {option('transform')}"
        if own.transform:
            remedy = f"Add {option('transform', {target.name: own.transform})}"
        raise RegpathError(
            f"The model of {option('truth')} is of {transformed_name(own.name, own.transform)}, "
            f"and this run fits {transformed_name(target.name, target.transform)}. {remedy}."
        )
    if own.name != target.name:
        raise RegpathError(
            f"The model of {option('truth')} is of '{own.name}', and this run's target is "
            f"'{target.name}'. Give {option('target', own.name)}, or another truth."
        )
    for source in dataset.sources:
        read_for_model(source, model, model.read_columns, (), Notes())
    n_estimated = np.count_nonzero(model.coefficients.coef) + model.coefficients.intercept.any()
    return _TrueModel(model.predictor, float(n_estimated))


def _residual_deviation(actual: Array, predicted: Array, df: float) -> float:
    """The root of the residuals' sum of squares over their degrees of freedom."""
    squares, left = float(np.sum((actual - predicted) ** 2)), len(actual) - df
    if left < 1:
        why = f"has {count(df, 'coefficient')} for {count(len(actual), 'row')}"
    elif squares <= PERFECT_FIT**2 * len(actual) * actual.var():
        why = "fits the target exactly"
    else:
        return (squares / left) ** 0.5
    raise RegpathError(
        f"The truth {why}, so its residuals say nothing of the noise. Give {option('noise')}, or "
        f"a simpler model as {option('truth')}."
    )
