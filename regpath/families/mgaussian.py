"""Least squares for several targets, which share their features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import add, methodcaller
from typing import Any, ClassVar

import numpy as np

from regpath.arrays import Array
from regpath.families.family import Family, Formulation, StandardisedRows
from regpath.families.gaussian import Gaussian, varies
from regpath.prepare.formula import Node
from regpath.prepare.target import SeveralTargets, Target, TargetDecider
from regpath.scores.evaluation import ErrorSums, Evaluation, SummedErrors
from regpath.solve.datafits.datafit import Datafit
from regpath.solve.datafits.least_squares import DesignLeastSquares, GramLeastSquares
from regpath.solve.designs.dense import DenseDesign
from regpath.solve.designs.design import Design
from regpath.solve.designs.multi_output import OutputsDesign
from regpath.solve.diagnostics import Noise, estimate_noise
from regpath.solve.inference import GlmRows
from regpath.solve.objective import Objective
from regpath.solve.params import ParamLayout


class MultiGaussian(Family):
    """Columns of any numbers. Loss: the sum of their (y - eta)² / 2."""

    name, title = "mgaussian", ""
    target_type = SeveralTargets
    needs: ClassVar = {"targets": "the columns to predict together"}
    has_outputs = takes_transform = intercept_is_mean = is_joint = is_least_squares = True
    instead_of_offset = "Subtract the column from the targets"
    noise_name = "noise variance"
    predicts_amounts = True
    metrics, reported_scores = Gaussian.metrics, Gaussian.reported_scores
    share_explained = "R²"
    wald = Gaussian.wald

    def decide_target(self, decider: TargetDecider) -> Target:
        names = decider.roles.targets
        return SeveralTargets(", ".join(names), columns=tuple(map(decider.numbers, names)))

    def formulate(
        self,
        design: Design,
        y: Array,
        weights: Array,
        offset: Array | None,
        intercept: bool,
        jobs: int | None = 1,
    ) -> Formulation:
        shares = weights / weights.sum()
        centred, origin, shift = DenseDesign(y.copy()).centred(weights)
        means, variances = origin + shift, centred.squared_norms(shares)
        is_kept = varies(means, variances)
        y = centred.to_array() * is_kept[:, None] if intercept else y
        datafit = _block_datafit(
            np.zeros(len(y)), np.ones(len(y)), design, y, shares, None
        ).condensed()
        if isinstance(datafit, GramLeastSquares) and datafit.is_well_conditioned:
            datafit = replace(datafit, rows=None)
        return Formulation(datafit, means, float(variances @ is_kept))

    def formulate_streamed(self, rows: StandardisedRows, intercept: bool) -> Formulation:
        means, is_kept = rows.target_means, varies(rows.target_means, rows.target_variances)
        datafit_of = partial(_block_datafit, means * intercept, is_kept | (not intercept))
        products: Any = methodcaller("cross_products")
        datafit = rows.blocks(datafit_of, with_ones=False).reduce(products, add).condensed()
        return Formulation(datafit, means, float(rows.target_variances @ is_kept))

    def strengths(
        self, convention: str, ratio: float, sums_rows: bool, n: float, datafit: Datafit
    ) -> tuple[float, float]:
        by_convention = {"sklearn": 1 / n if sums_rows else 1 - ratio, "glmnet": 1 - ratio}
        return ratio, by_convention[convention]

    def noise(self, objective: Objective, n: float, layout: ParamLayout) -> Noise:
        """Estimates one variance for all targets, as the loss weighs them alike."""
        square = objective.datafit.residual_square
        return estimate_noise(objective, n, layout, lambda b: square(b) / layout.n_outputs)

    def fitted_rows(self, design: Design, y: Array, weights: Array, eta: Array) -> GlmRows:
        return Gaussian().fitted_rows(design, y, weights, eta)

    def response(self, eta: Array) -> Array:
        return eta

    def predictions(self, target: Target, eta: Array) -> dict[str, Array]:
        names = (f"prediction_{name}" for name in target.outputs)
        return dict(zip(names, target.original_scale(eta)))

    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        each = zip(target.parts, etas)
        return {f"prediction_{part.name}": part.expected_formula(eta) for part, eta in each}

    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> SummedErrors:
        return SummedErrors([ErrorSums.of(each, weights, eta[:, k]) for k, each in enumerate(y)])

    def scores(self, target: Target, one: Evaluation, in_own_units: bool) -> dict[str, float]:
        """Gives the scores of all targets together, and then of each, as in `r2_price`."""
        assert isinstance(one, SummedErrors)
        scores = super().scores(target, one, in_own_units)
        for part, errors in zip(target.parts, one.parts):
            own = Gaussian().scores(part, errors, in_own_units and part.is_transformed)
            scores |= {f"{name}_{part.name}": value for name, value in own.items()}
        return scores


def _block_datafit(
    means: Array, is_kept: Array, design: Design, y: Array, shares: Array, offset: Array | None
) -> DesignLeastSquares:
    roots = np.sqrt(shares)
    stacked = OutputsDesign.of(design.scaled_rows(roots, overwrite=True), len(means))
    return DesignLeastSquares(stacked, ((y - means[:, None]) * is_kept[:, None] * roots).ravel())
