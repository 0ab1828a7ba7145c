"""Generalised linear models: the families whose datafit is a mean of one loss a row."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from operator import add
from typing import ClassVar, cast

import numpy as np

from regpath.arrays import TINY, Array
from regpath.families.family import Derivatives, Family, Formulation, StandardisedRows
from regpath.prepare.formula import Node, call
from regpath.prepare.target import Target
from regpath.scores.evaluation import ScoredRows
from regpath.solve.datafits.likelihood import Likelihood
from regpath.solve.datafits.row_blocks import BlockDatafit, HeldBlocks, RowBlocks
from regpath.solve.datafits.rowwise import RowwiseDatafit
from regpath.solve.designs.dense import DenseDesign
from regpath.solve.designs.design import Design
from regpath.solve.diagnostics import Noise, estimate_noise
from regpath.solve.inference import GlmRows, WaldRule
from regpath.solve.objective import Objective
from regpath.solve.params import ParamLayout

# A line search may try any eta. The square of exp of this is still finite.
_LARGEST_EXPONENT = 300

RowSums = Callable[[Array, Array, Array], Array]
"""A function that gives some sums over rows, from their target, shares and offset."""
Total = Callable[[RowSums], Array]
"""A function that takes such sums over all the rows, in one pass."""


def capped_exp(values: Array) -> Array:
    return np.exp(np.minimum(values, _LARGEST_EXPONENT))


def capped_expm1(values: Array) -> Array:
    return np.expm1(np.minimum(values, _LARGEST_EXPONENT))


class RowwiseFamily(Family):
    """A generalised linear model. The loss is half the deviance, and is convex in `eta`."""

    scored_rows: ClassVar[type[ScoredRows]] = ScoredRows
    wald = WaldRule()

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """The inverse link, finite for any eta."""

    @abstractmethod
    def deviance(self, y: Array, eta: Array) -> Array:
        """Gives each row's deviance."""

    @abstractmethod
    def gradient(self, y: Array, eta: Array) -> Array:
        """Gives the derivative of each row's loss in `eta`."""

    @abstractmethod
    def hessian(self, y: Array, eta: Array) -> Array:
        """Gives the second derivative of each row's loss in `eta`."""

    @abstractmethod
    def recession(self, y: Array) -> Array:
        """The direction of eta (1, -1, or 0 for none) in which each row's loss falls for ever."""

    @abstractmethod
    def best_intercept(self, total: Total) -> float:
        """The best fit without features, exact to rounding.

        The gradient there is the unit of `kkt` and of the solvers' tolerance, and the grid's top.
        """

    def null_intercept(self, y: Array, shares: Array, offset: Array) -> float:
        """Gives the `best_intercept` of rows in memory."""
        return self.best_intercept(lambda sums: sums(y, shares, offset))

    def block_term(
        self, design: Design, y: Array, shares: Array, offset: Array | None
    ) -> BlockDatafit:
        return RowwiseDatafit(self, design, y, shares, offset)

    def formulate(
        self,
        design: Design,
        y: Array,
        weights: Array,
        offset: Array | None,
        intercept: bool,
        jobs: int | None = 1,
    ) -> Formulation:
        shares, ones = weights / weights.sum(), np.ones((1, len(y)))
        level = self.null_intercept(y, shares, np.zeros(len(y)) if offset is None else offset)
        blocks, alone = (
            HeldBlocks(self.block_term(each, y, shares, offset), jobs)
            for each in (design.appended(ones) if intercept else design, DenseDesign(ones))
        )
        return _formulation(
            blocks, Likelihood(alone, np.array([level])), design.n_features, intercept
        )

    def formulate_streamed(self, rows: StandardisedRows, intercept: bool) -> Formulation:
        p, blocks = rows.n_features, rows.blocks(self.block_term, with_ones=True)
        ones = blocks.restricted(np.array([p]))
        level = self.best_intercept(lambda sums: ones.reduce(partial(_of_block, sums), add))
        alone = Likelihood(ones, np.array([level]))
        return _formulation(
            blocks if intercept else blocks.restricted(np.arange(p)), alone, p, intercept
        )

    def fitted_rows(self, design: Design, y: Array, weights: Array, eta: Array) -> GlmRows:
        (eta,) = eta
        expected = self.hessian(self.mean(eta), eta)
        return GlmRows(design, weights, expected, -self.gradient(y, eta)[None])

    def derivatives(self, y: Array, weights: Array) -> Derivatives:
        return lambda eta: (self.gradient(y, eta), self.hessian(self.mean(eta), eta))

    def response(self, eta: Array) -> Array:
        return self.mean(eta)

    def row_deviances(self, y: Array, eta: Array) -> Array:
        return self.deviance(y, eta[0])

    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> ScoredRows:
        weights = np.ones(len(y)) if weights is None else weights
        return self.scored_rows(
            self, y, weights, np.zeros(len(y)) if offset is None else offset, eta[:, 0]
        )


class LogLinkFamily(RowwiseFamily):
    """A family for a target of 0 or more, whose mean is exp(eta)."""

    metrics = ("deviance", "mse", "rmse", "mae")
    reported_scores = ("deviance", "rmse", "mae", "deviance_explained", "actual_over_expected")
    predicts_amounts = True
    separated = "some zeros from the rest"
    ratio_name, eta_name = "rate ratio", "log mean"
    wald = WaldRule(may_overdisperse=True)

    @property
    @abstractmethod
    def variance_power(self) -> float:
        """The power of the mean to which the variance is proportional."""

    def best_intercept(self, total: Total) -> float:
        actual, expected = total(self._actual_and_expected)
        return float(np.log(max(actual, TINY) / expected))

    def _actual_and_expected(self, y: Array, shares: Array, offset: Array) -> Array:
        weights = shares * capped_exp((1 - self.variance_power) * offset)
        return np.array([weights @ y, weights @ capped_exp(offset)])

    def mean(self, eta: Array) -> Array:
        return capped_exp(eta)

    def response(self, eta: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        return {"prediction": call("exp", etas[0])}

    def linearised(self, target: Target, y: Array, offset: Array | None) -> Array:
        # A count of 0 stands in as half a count.
        return (np.log(np.where(y > 0, y, 0.5)) - (0 if offset is None else offset))[None]

    def recession(self, y: Array) -> Array:
        return np.where(y == 0, -1.0, 0.0)

    def degenerate_target(self, y: Array) -> str | None:
        return None if y.any() else "with the target 0"


class DispersedFamily(LogLinkFamily):
    """A family whose variance is an unknown dispersion times a power of the mean."""

    wald, ratio_name = WaldRule(has_dispersion=True), "mean ratio"

    def noise(self, objective: Objective, n: float, layout: ParamLayout) -> Noise:
        datafit = cast(Likelihood, objective.datafit)

        return estimate_noise(
            objective, n, layout, lambda params: datafit.total(partial(self._pearson, params))
        )

    def _pearson(self, params: Array, block: BlockDatafit) -> float:
        rows = cast(RowwiseDatafit, block)
        mean = np.maximum(self.mean(rows.eta(params)), np.exp(-_LARGEST_EXPONENT))
        return float(rows.shares @ ((rows.y - mean) / mean ** (self.variance_power / 2)) ** 2)


def _of_block(sums: RowSums, block: BlockDatafit) -> Array:
    rows = cast(RowwiseDatafit, block)
    return sums(rows.y, rows.shares, np.zeros(len(rows.y)) if rows.offset is None else rows.offset)


def _formulation(
    blocks: RowBlocks, intercept_alone: Likelihood, n_features: int, intercept: bool
) -> Formulation:
    level, null = intercept_alone.null, np.zeros(n_features)
    if intercept:
        datafit = Likelihood(blocks, np.append(null, level))
    else:
        datafit = Likelihood(blocks, null, intercept_alone)
    return Formulation(datafit, level, intercept_alone.null_deviance)
