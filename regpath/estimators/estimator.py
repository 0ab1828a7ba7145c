"""What all four estimators share: X and y go to a study, and its outcome to attributes."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from regpath.arrays import Array
from regpath.errors import RegpathError, refuse_if
from regpath.estimators.constructors import Common
from regpath.estimators.parameters import (
    ARGUMENTS_OF_FIT,
    WORDING,
    as_options,
    attribute_of,
    named_by,
)
from regpath.model.fitted import FittedModel
from regpath.names import Matcher, clean, made_unique
from regpath.notes import Notes, silent
from regpath.read.matrix import SparseFrame, with_columns, with_names
from regpath.read.python_arguments import misordered, own_names, target_columns, target_option
from regpath.results.model import Model
from regpath.runs.run_setup import Study
from regpath.settings.command import Settings
from regpath.settings.resolve import resolve
from regpath.studies.path.path_files import path_tables


class Procedure(NamedTuple):
    """How an estimator arrives at its model."""

    command: str
    study: Study
    columns: dict[str, Array]
    """Columns to put beside X, by the option that names each."""
    options: dict[str, Any]


class PathEstimator(Common, BaseEstimator):
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. With `deep`, also those of any that has its own."""
        own = {name: getattr(self, attribute_of(name)) for name in self._get_param_names()}
        return own | {
            f"{name}__{inner}": value
            for name, part in own.items()
            if deep and hasattr(part, "get_params") and not isinstance(part, type)
            for inner, value in part.get_params().items()
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _table(self, X: Any, reset: bool) -> Any:
        if not isinstance(X, pd.DataFrame):
            least = 2 if reset else 1
            X = check_array(X, "csr", ensure_all_finite="allow-nan", ensure_min_samples=least)
            X = X.astype(float, copy=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        given = getattr(self, "feature_names_in_", [""] * X.shape[1])
        names = made_unique([clean(name) or f"x{i}" for i, name in enumerate(given)])
        return with_names(X, names)

    @abstractmethod
    def _target(self, y: Any, weights: Array | None) -> tuple[str, Array]:
        """Checks y, and gives the family and the numbers to fit."""

    @abstractmethod
    def _keep_model(self, fitted: FittedModel) -> FittedModel:
        """Sets `coef_` and `intercept_`, and gives the model as the user is to see it."""

    def _worded(self, message: str) -> str:
        return WORDING(message)

    @abstractmethod
    def _procedure(self, X: Any, y: Array, metadata: dict[str, Any], notes: Notes) -> Procedure:
        """Chooses the study and its options. `metadata` has the other arguments of `fit`."""

    def _fit(self, X: Any, y: Any, sample_weight: Any, **metadata: Any) -> Self:
        table, notes = self._table(X, reset=True), Notes(WORDING)
        if y is None:
            raise RegpathError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        unlike = misordered(X, {"y": y, "sample_weight": sample_weight, **metadata})
        roles = {} if sample_weight is None else {"weights": _weights(sample_weight, len(table))}
        check_consistent_length(table, *roles.values())
        # scikit-learn's contract takes any object that has only __array__.
        y = np.asarray(y) if hasattr(y, "__array__") and not hasattr(y, "shape") else y
        family, values = self._target(y, roles.get("weights"))
        check_consistent_length(table, values)
        # Not get_params, which a subclass narrows to the arguments of its own __init__.
        parameters = {each.name: getattr(self, attribute_of(each.name)) for each in fields(self)}
        columns = list(table.columns)
        options = as_options(parameters, columns, family, notes)
        rows = table.matrix if isinstance(table, SparseFrame) else table
        metadata["sample_weight"] = roles.get("weights")
        procedure = self._procedure(rows, values, metadata, notes)
        roles |= procedure.columns
        of_y = _target_names(y, options["transform"])
        wanted = [*(ARGUMENTS_OF_FIT.get(role, role) for role in roles), *of_y]
        names = made_unique(wanted, reserved=columns)
        _require_columns_of_x(options["reference"], columns, names)
        table = with_columns(table, dict(zip(names, [*roles.values(), *np.atleast_2d(values.T)])))
        options |= procedure.options | dict(zip(roles, names)) | target_option(names[len(roles) :])
        options |= {"weight_kind": "frequency"} if "weights" in roles else {}
        try:
            settings = resolve(procedure.command, table, options, WORDING)
            settings = replace(_as_in_sklearn(settings), misordered=unlike, y_names=own_names(y))
            outcome = procedure.study(settings, silent)
        except RegpathError as error:
            raise RegpathError(self._worded(error.template)) from None
        self._keep(outcome, columns)
        # The study knows a class only by its position, and `classes_` says which is positive.
        told = (note for note in outcome.run.notes.notices if note.code != "positive_class")
        self.notices_ = (*notes.notices, *told)
        for note in (*notes.warnings, *outcome.run.notes.warnings):
            category = ConvergenceWarning if note.code == "not_converged" else UserWarning
            warnings.warn(note.message, category, stacklevel=3)
        return self

    def _keep(self, outcome: Any, columns: list[str]) -> None:
        """Sets the fitted attributes from the outcome of the study."""
        fitted, features = self._keep_model(outcome.fit.model), outcome.run.plan.features
        self.model_, self.features_ = Model(fitted), np.array(features, object)
        self.alpha_, self.l1_ratio_ = fitted.alpha, fitted.l1_ratio
        self.feature_importances_ = column_importances(fitted, columns)
        self.alphas_, self.n_iter_ = outcome.path.alphas, outcome.path.solutions.n_iter
        self.path_ = path_tables(outcome.path, features, fitted.target.outputs)["path"].frame()

    def _linear_predictor(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_._linear_predictor(self._table(X, reset=False))


def _as_in_sklearn(s: Settings) -> Settings:
    """Follows scikit-learn: checks only warn, the first level is the reference, rows stay whole."""
    rule = s.preparing.reference_rule if "reference_rule" in s.given else "first"
    s = s.with_values(allow=("all",), reference_rule=rule)
    return replace(s, splits=replace(s.splits, splits_by_row=True))


def _target_names(y: Any, transform: Any) -> list[str]:
    """Names the targets. A single one is y, unless `transform` calls it by its Series' name."""
    names = target_columns(y)[0]
    return names if len(names) > 1 or names[0] in named_by("transform", transform) else ["y"]


def _require_columns_of_x(reference: Any, columns: list[str], beside: list[str]) -> None:
    """Refuses a reference level for y, which would turn the model against `classes_`."""
    matcher = Matcher([*columns, *beside])
    for name in named_by("reference", reference):
        refuse_if(
            (matcher.find(name) or 0) >= len(columns),
            f"reference= is for the columns of X, and '{name}' is not one. Take it out.",
        )


def _weights(sample_weight: Any, rows: int) -> Array:
    weights = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.ndim != 1:
        raise RegpathError("sample_weight must have one dimension.")
    if not weights.any():
        raise RegpathError("Every sample weight is zero. Give some rows a positive weight.")
    return weights


def column_importances(model: FittedModel, columns: Sequence[str]) -> Array:
    """Shares of the absolute scaled coefficients, so that no threshold depends on y's units.

    A product gives half to each of its columns. A column that the plan left out has 0.
    """
    plan, (coef,) = model.plan, model.coefficients.coef
    sizes, n_plain = np.abs(coef).sum(axis=0) * model.scales, plan.starts[-1]
    by_column = np.bincount(plan.groups[:n_plain], sizes[:n_plain], len(plan.columns))
    for factors in plan.products:
        by_column += np.bincount(plan.groups[factors], sizes[n_plain:] / 2, len(plan.columns))
    shares = dict.fromkeys(columns, 0.0)
    for column, size in zip(plan.columns, by_column / (by_column.sum() or 1)):
        shares[column.source] = shares.get(column.source, 0.0) + size
    return np.array([shares[name] for name in columns])
