"""The protocol of a family: what the rest of regpath may ask of a kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from regpath import registry
from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.frozen import frozen
from regpath.notes import Notes
from regpath.prepare.formula import Node
from regpath.prepare.roles import Roles
from regpath.prepare.target import Target, TargetDecider
from regpath.read.table import Table
from regpath.scores.evaluation import Evaluation
from regpath.scores.score import SCORES
from regpath.solve.datafits.datafit import Datafit
from regpath.solve.datafits.row_blocks import RowBlocks
from regpath.solve.designs.design import Design
from regpath.solve.diagnostics import Noise
from regpath.solve.inference import FittedRows, WaldRule
from regpath.solve.linalg.moments import Moments
from regpath.solve.objective import Objective
from regpath.solve.params import ParamLayout
from regpath.wording import option


@frozen
class Range:
    """The numbers from `low` to `high`."""

    description: str
    low: float = -math.inf
    includes_low: bool = True
    high: float = math.inf

    def excludes(self, values: Array) -> Array:
        is_low = values < self.low if self.includes_low else values <= self.low
        return is_low | (values > self.high)


class Formulation(NamedTuple):
    """The datafit of some rows, and their fit without features."""

    datafit: Datafit
    null_intercept: Array
    """For each output, the best intercept without features."""
    null_deviance: float
    """The mean deviance of that intercept."""


Derivatives = Callable[[Array], tuple[Array, Array]]
"""From `eta`, each row's first and second derivative in it for a weight of 1, as (outputs, rows).

Where outputs or rows share a loss, the second is the Hessian's diagonal, or a bound on it.
"""

DatafitMaker = Callable[[Design, Array, Array, Array | None], Any]
"""A function that makes a datafit of a block's design, target, shares and offset."""


class StandardisedRows(Protocol):
    """Rows that are read anew in each pass."""

    @property
    def n_features(self) -> int: ...

    @property
    def target_means(self) -> Array:
        """The mean of each of the target's columns."""

    @property
    def target_variances(self) -> Array: ...

    @property
    def target_max(self) -> float: ...

    def blocks(self, datafit_of: DatafitMaker, with_ones: bool) -> RowBlocks:
        """Gives the rows as blocks of datafits. `with_ones` appends a feature of ones."""


class ScoredSplit(NamedTuple):
    """A fold's rows together with those that it trains on."""

    y: Array
    weights: Array | None
    offset: Array | None
    trains: Array


class Forecast(Protocol):
    """More columns for `predict`, which take more of a row than its `eta`."""

    names: list[str]
    label_columns: list[str]
    """The columns that it reads, as labels."""

    def values(self, table: Table, rows: Array, eta: Array) -> Array:
        """Computes the columns as (names, rows), from `eta` as (outputs, rows)."""


@frozen
class Family(ABC):
    """A kind of target, with its loss, its predictions and its scores.

    A family's fields are the options that are declared `only_with` it.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    """The words that follow the penalty in headings. Empty for least squares."""

    target_range: ClassVar[Range] = Range("numbers")
    target_type: ClassVar[type[Target]] = Target
    has_classes: ClassVar[bool] = False
    """Whether the target is read as labels."""
    has_outputs: ClassVar[bool] = False
    """Whether a row has a linear predictor for each class or target."""
    has_relative_outputs: ClassVar[bool] = False
    """Whether adding the same to all of them changes nothing."""
    needs: ClassVar[dict[str, str]] = {}
    """The options that must name columns of its target, beside `target`, and what these are."""
    has_intercept: ClassVar[bool] = True
    """Whether it has one. If not, features are still centred, so `eta` is 0 at their means."""
    intercept_is_mean: ClassVar[bool] = False
    """Whether the intercept of centred features is the target's mean, and so needs no param."""
    instead_of_offset: ClassVar[str | None] = None
    """The remedy to offer, if the family takes no offset."""
    takes_transform: ClassVar[bool] = False
    predicts_amounts: ClassVar[bool] = False
    """Whether the target is a number, count or cost, which can have a prediction interval."""
    predicts_counts: ClassVar[bool] = False
    streams: ClassVar[bool] = True
    couples_rows: ClassVar[bool] = False
    """Whether a row's loss depends on other rows. A fold is then scored by `evaluate_fold`."""

    is_quadratic: ClassVar[bool] = False
    """Whether the datafit is least squares of one target. It then follows from moments."""
    is_least_squares: ClassVar[bool] = False
    """The same for any number of targets, so that its curvature is constant."""
    conventions: ClassVar[tuple[str, ...]] = ("sklearn", "glmnet")
    criteria: ClassVar[tuple[str, ...]] = ("aic", "aicc", "bic", "ebic")
    noise_name: ClassVar[str] = "dispersion"
    concavity: ClassVar[float | None] = None
    """The default for MCP and SCAD, if the loss is too flat for their usual one."""
    separated: ClassVar[str] = "the target"
    """What the features separate, where an unpenalised fit has no minimum."""

    metrics: ClassVar[tuple[str, ...]]
    """The scores that can choose alpha, the default first."""
    deviance_scorers: ClassVar[tuple[str, ...]] = ()
    """What scikit-learn's `scoring` calls its deviance."""
    reported_scores: ClassVar[tuple[str, ...]]
    share_explained: ClassVar[str] = "deviance explained"
    """What `r2` in path_stats.csv is."""
    negligible_loss: ClassVar[float] = 1e-7
    """The gain too small to extend the grid for, as a share of the intercept's loss."""
    held_out_figures: ClassVar[tuple[str, ...]] = ("predictions",)

    response_name: ClassVar[str] = "Prediction"
    """What an axis calls the `response`."""
    ratio_name: ClassVar[str | None] = None
    """What exp of a coefficient is called, where that has a meaning."""
    eta_name: ClassVar[str | None] = None
    """What the linear predictor is, unless it is the target itself."""
    wald: ClassVar[WaldRule | None] = None
    """How its unpenalised coefficients get intervals, or None if they have none."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def label(self) -> str:
        """The title, with any parameters."""
        return self.title

    @property
    def variance_power(self) -> float:
        """The power of the mean to which an amount's variance is proportional."""
        return 0

    @property
    def is_joint(self) -> bool:
        """Whether a feature enters for all outputs at once."""
        return False

    def label_columns(self, roles: Roles) -> tuple[str, ...]:
        """The target's columns that are read as labels."""
        return roles.targets if self.has_classes else ()

    def class_column(self, decider: TargetDecider) -> str | None:
        """The column by which splits are stratified."""
        return decider.roles.target if self.has_classes else None

    def decide_target(self, decider: TargetDecider) -> Target:
        return decider.numbers(decider.roles.target)

    def accepts_target(self, target: Target) -> bool:
        """Whether `decide_target` could have given this target, as read from a model file."""
        return not target.classes

    def counts_trials(self, target: Target) -> bool:
        """Whether the weights count the trials behind shares, so that their kind is known."""
        return False

    @classmethod
    def suits(cls, values: Array) -> bool:
        """Whether it is worth suggesting for a column of numbers."""
        return not (cls.has_classes or cls.needs or cls.target_range.excludes(values).any())

    def require_in_range(self, target: Target, values: Array, table: Table, rows: Array) -> None:
        """Refuses raw target `values` outside the range, and suggests a family that suits."""
        if not len(outside := np.flatnonzero(self.target_range.excludes(values))):
            return
        name, column = target.name, table.values[table.positions[target.name]]
        suited = [other for other in FAMILIES.values() if other.suits(column[~np.isnan(column)])]
        narrowest = max(other.target_range.low for other in suited)
        names = [option("family", f.name) for f in suited if f.target_range.low == narrowest]
        raise RegpathError(
            f"{table.where(rows[outside[0]])}: '{name}' is {values[outside[0]]:g}, but "
            f"{option('family', self.name)} needs {self.target_range.description}. Correct it, or "
            f"use {' or '.join(names)}."
        )

    def degenerate_target(self, y: Array) -> str | None:
        """Says what these rows all are, if even the intercept then has no solution."""
        return None

    @abstractmethod
    def formulate(
        self,
        design: Design,
        y: Array,
        weights: Array,
        offset: Array | None,
        intercept: bool,
        jobs: int | None = 1,
    ) -> Formulation:
        """States the datafit of rows in memory. It may overwrite the standardised design."""

    def formulate_from_moments(
        self, moments: Moments, multipliers: Array, n_rows: int, intercept: bool
    ) -> Formulation:
        """States the datafit from moments, the target's last. Needed if `is_quadratic`."""
        raise NotImplementedError

    def formulate_streamed(self, rows: StandardisedRows, intercept: bool) -> Formulation:
        """States the datafit of streamed rows. Needed if `streams`."""
        raise NotImplementedError

    def strengths(
        self, convention: str, ratio: float, sums_rows: bool, n: float, datafit: Datafit
    ) -> tuple[float, float]:
        """Gives the l1 and l2 strengths at alpha 1, for rows of total weight `n`."""
        return ratio, 1 - ratio

    def noise(self, objective: Objective, n: float, layout: ParamLayout) -> Noise | None:
        """Estimates the dispersion, if the family has one."""
        return None

    def fitted_rows(self, design: Design, y: Array, weights: Array, eta: Array) -> FittedRows:
        """Gives the rows at a fit, for intervals, from (outputs, rows). Needed with `wald`."""
        raise NotImplementedError

    def derivatives(self, y: Array, weights: Array) -> Derivatives:
        """Gives the function for the derivatives of these rows' loss: by default, least squares."""
        return lambda eta: (eta - y, np.ones(eta.shape))

    def misfit(self, deviance: Array, n: float, noise: Noise | None) -> Array:
        """Gives minus twice the log-likelihood, up to a constant, from the mean deviance."""
        return n * deviance / (noise.variance if noise else 1)

    @abstractmethod
    def response(self, eta: Array) -> Array:
        """Gives the expected target, or the classes' probabilities, from (..., outputs, rows)."""

    def predictions(self, target: Target, eta: Array) -> dict[str, Array]:
        """Gives the columns that `predict` writes, from one model's (outputs, rows)."""
        return {"prediction": target.original_scale(self.response(eta[0]))}

    @abstractmethod
    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        """Gives `predictions` as formulas of each output's `eta`, for exports."""

    def fitted_target(self, target: Target, trained: Evaluation) -> Target:
        """Adds to the target what the model keeps of its training rows, such as a baseline."""
        return target

    def forecast(self, target: Target, at: tuple[float, ...], notes: Notes) -> Forecast | None:
        """Gives the forecast at these times, or None if the target is not a time."""
        return None

    @abstractmethod
    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> Evaluation:
        """Compares the target with the predictions `eta`, which are (models, outputs, rows)."""

    def row_deviances(self, y: Array, eta: Array) -> Array:
        """Gives each row's deviance, from (outputs, rows). Needed unless it `couples_rows`.

        The default is that of least squares.
        """
        return np.square(y - eta).sum(axis=0)

    def evaluate_fold(
        self, alone: Evaluation, split: ScoredSplit, etas: Iterable[Array]
    ) -> Evaluation:
        """Evaluates a fold beside its training rows. Needed if `couples_rows`.

        `etas` are of the split's rows, a few models at a time.
        """
        raise NotImplementedError

    def scores(self, target: Target, one: Evaluation, in_own_units: bool) -> dict[str, float]:
        """Gives one model's reported scores. `in_own_units` is for a transformed target."""
        return {name: float(SCORES[name].of(one)[0]) for name in self.reported_scores}

    def linearised(self, target: Target, y: Array, offset: Array | None) -> Array:
        """Gives stand-ins for the target, as (lines, rows), that checks fit by least squares."""
        return np.atleast_2d(y)

    def confusion(self, one: Evaluation) -> Array:
        """Sums the rows' weight by actual and predicted class, if each class has an output."""
        raise NotImplementedError


FAMILIES: Mapping[str, type[Family]] = registry.FAMILIES
