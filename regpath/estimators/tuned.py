"""The estimators that choose alpha by cross-validation, and the way of metadata to a splitter."""

from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)

from regpath.arrays import Array
from regpath.errors import RegpathError, refuse_if
from regpath.estimators.constructors import OfTuned
from regpath.estimators.estimator import PathEstimator, Procedure
from regpath.fitting.path import trace_path
from regpath.fitting.path_notes import note_problem, warn_of_solutions
from regpath.fitting.tuning.given_splits import Split, SplitTuner
from regpath.fitting.tuning.validation import OutOfFold, Validation, note_tuning
from regpath.names import count, listing
from regpath.notes import Notes
from regpath.runs.run_setup import Setup, Study
from regpath.studies.cv.cross_validation import CrossValidation, tuner_of, with_metric
from regpath.studies.cv.cv_tables import cv_table
from regpath.studies.fit.by_column import ColumnPass
from regpath.studies.fit.model_scoring import scored_fit
from regpath.studies.fit.one_model import check_solution

_TURN_ON_ROUTING = "call sklearn.set_config(enable_metadata_routing=True)"


class CrossValidated(OfTuned, PathEstimator):
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Chooses alpha, and refits on all the rows. A weight counts copies of its row.

        `groups` go to the splitter; with a number for `cv`, each group stays in one fold. With
        metadata routing on, `params` go to the splitter too.
        """
        refuse_if(
            params and not get_config()["enable_metadata_routing"],
            f"fit has no argument {listing(list(params))}. To pass one to the splitter, "
            f"{_TURN_ON_ROUTING}.",
        )
        return self._fit(X, y, sample_weight, groups=groups, **params)

    def get_metadata_routing(self) -> Any:
        """`groups` are asked for wherever `cv` uses them, unless `set_fit_request` says else."""
        own = super().get_metadata_routing()
        if own.fit.requests.get("groups", False) is None:
            own.fit.add_request(param="groups", alias=self._makes_folds)
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        mapping = MethodMapping().add(caller="fit", callee="split")
        return router.add(splitter=self._splitter, method_mapping=mapping)

    @property
    def _makes_folds(self) -> bool:
        return self.cv is None or isinstance(self.cv, Integral | str)

    @property
    def _splitter(self) -> Any:
        return self.cv if hasattr(self.cv, "split") and not self._makes_folds else None

    def _procedure(self, X: Any, y: Array, metadata: dict[str, Any], notes: Notes) -> Procedure:
        if self._makes_folds:
            self._routed(metadata)
            groups = metadata.get("groups")
            columns = {} if groups is None else {"group_column": np.asarray(groups)}
            return Procedure("cv", _tuned_study(), columns, {"folds": self.cv})
        splits = self._splits(X, y, metadata, notes)
        if (labels := fold_labels(splits, len(y))) is not None:
            # Folds that are labels share one pass over the rows, and can be streamed.
            return Procedure("cv", _tuned_study(), {"fold_column": labels}, {"folds": None})
        if leaking := count_leaking(splits):
            notes.warn(
                "split_leaks",
                f"In {leaking:,} of the {len(splits):,} splits of cv=, some test rows are training "
                "rows too, which favours too small an alpha. Keep them apart.",
            )
        return Procedure("cv", _tuned_study(splits), {}, {"folds": None})

    def _keep(self, outcome: CrossValidation, columns: list[str]) -> None:
        super()._keep(outcome, columns)
        validation = outcome.validation
        self.alpha_min_, self.alpha_1se_ = validation.alpha_min, validation.alpha_1se
        self.cv_results_ = cv_table(validation, outcome.run.settings.model.relax).frame()

    def _routed(self, metadata: dict[str, Any]) -> dict[str, Any]:
        """The metadata that the splitter asks for. scikit-learn refuses any that nothing takes."""
        if not get_config()["enable_metadata_routing"]:
            return {}
        own = {"sample_weight", "groups"}
        idle = own - get_routing_for_object(self._splitter).consumes("split", own)
        offered = {k: v for k, v in metadata.items() if k not in idle and v is not None}
        return dict(process_routing(self, "fit", **offered)["splitter"]["split"])

    def _splits(self, X: Any, y: Array, metadata: dict[str, Any], notes: Notes) -> list[Split]:
        routed = self._routed(metadata)
        groups = routed.pop("groups", metadata.get("groups"))
        if self._splitter is None:
            if not isinstance(self.cv, Iterable):
                raise RegpathError(
                    f"cv= cannot be {self.cv!r:.60}. Give a whole number, 'loo', a splitter or "
                    "a list of (train, test) pairs.",
                )
            if groups is not None:
                notes.notice("option_unused", "groups= does nothing with a list of splits as cv=.")
            return read_splits(self.cv, len(y))
        try:
            return read_splits(self._splitter.split(X, y, groups, **routed), len(y))
        except ValueError as error:
            if groups is not None or "'groups'" not in str(error):
                raise
            raise RegpathError(
                f"{type(self.cv).__name__} needs groups, and fit got none. Give fit(X, y, "
                "groups=...). Inside cross_val_score, GridSearchCV or a Pipeline, "
                f"{_TURN_ON_ROUTING}, and give them the groups to pass on."
            ) from None


def _tuned_study(splits: Sequence[Split] = ()) -> Study:
    """The study `cv`, less the passes that only its files need. Splits replace its own folds."""
    return Study(partial(_tune, splits), with_metric, tunes=True, streams=not splits)


def _tune(splits: Sequence[Split], setup: Setup) -> CrossValidation:
    dataset, tuner = setup.dataset, tuner_of(setup)
    tuner = SplitTuner(**vars(tuner), given=splits) if splits else tuner
    tuning, problem = tuner.tune(dataset.train, partial(dataset.progress, "Folds"))
    setup = setup.with_plan(problem.plan)
    dataset = setup.dataset
    curve, point = tuning.best[0], tuning.chosen
    note_problem(dataset, problem)
    note_tuning(dataset, tuning)
    path = trace_path(dataset, problem, curve.alphas, curve.ratio, curve.blend)
    chosen = slice(point, point + 1)
    warn_of_solutions(problem, path.solutions, chosen, dataset.notes, tuning.not_converged)
    validation = Validation.of(tuning, problem, path, OutOfFold(), None)
    columns = ColumnPass(setup, problem, path, point)
    fit = columns.described(scored_fit(setup, problem, path, point, [], columns.side_pass))
    outcome = CrossValidation(setup.run(), path, fit, validation)
    check_solution(outcome, dataset, validation)
    return outcome


def read_splits(pairs: Iterable[Any], rows: int) -> list[Split]:
    splits = []
    for number, pair in enumerate(pairs, 1):
        try:
            train, test = (_positions(part, rows) for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise RegpathError(
                f"Split {number} of cv= does not fit the {count(rows, 'row')} of X ({error}). Give "
                "a pair (train, test), each as positions or as a mask with a value for each row."
            ) from None
        is_rest = len(train) + len(test) == len(np.union1d(train, test)) == rows
        splits.append(Split(None if is_rest else train, test))
    refuse_if(
        not splits,
        "cv= has no splits. A generator is used up by one fit, so give the splitter or a list.",
    )
    return splits


def _positions(part: Any, rows: int) -> Array:
    index = np.asarray(part)
    if index.ndim != 1:
        raise ValueError(f"a part has the shape {index.shape}")
    # An empty list would be read as floats.
    return np.sort(np.arange(rows)[index if len(index) else []])


def fold_labels(splits: Sequence[Split], rows: int) -> Array | None:
    """Each row's fold, if each is held out once and all the others train, as in KFold."""
    labels = np.zeros(rows, int)
    for fold, (train, test) in enumerate(splits, 1):
        if train is not None or len(test) == rows or labels[test].any():
            return None
        labels[test] = fold
    return labels if labels.all() else None


def count_leaking(splits: Sequence[Split]) -> int:
    """Counts the splits that train on some of their own test rows."""
    return sum(train is not None and bool(np.isin(test, train).any()) for train, test in splits)
