"""Least squares."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import add, methodcaller
from typing import Any

import numpy as np

from regpath.arrays import CONSTANT_SPREAD, Array
from regpath.families.family import Family, Formulation, StandardisedRows
from regpath.prepare.formula import Node
from regpath.prepare.target import Target
from regpath.scores.evaluation import ErrorSums, Evaluation
from regpath.scores.score import ACTUAL_OVER_EXPECTED
from regpath.solve.datafits.datafit import Datafit
from regpath.solve.datafits.least_squares import DesignLeastSquares, GramLeastSquares
from regpath.solve.designs.dense import DenseDesign
from regpath.solve.designs.design import Design
from regpath.solve.diagnostics import CRITERIA, Noise, estimate_noise
from regpath.solve.inference import GlmRows, WaldRule
from regpath.solve.linalg.moments import Moments
from regpath.solve.objective import Objective
from regpath.solve.params import ParamLayout


class Gaussian(Family):
    """Any numbers. Loss: (y - eta)² / 2."""

    name, title = "gaussian", ""
    instead_of_offset = "Subtract the column from the target"
    predicts_amounts = True
    takes_transform = True
    is_quadratic = is_least_squares = intercept_is_mean = True
    conventions = ("sklearn", "glmnet", "sse", "mse")
    criteria = CRITERIA
    noise_name = "noise variance"
    metrics = ("mse", "rmse", "mae", "r2")
    reported_scores = ("r2", "rmse", "mae")
    share_explained = "R²"
    wald = WaldRule(has_dispersion=True, is_t=True)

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
        spread, origin, shift = DenseDesign(y[None].copy()).centred(weights)
        mean, centred = float(origin[0] + shift[0]), spread.to_array()[0]
        centred = centred * varies(mean, float(shares @ centred**2))
        roots = np.sqrt(shares)
        datafit = DesignLeastSquares(
            design.scaled_rows(roots, overwrite=True), (centred if intercept else y) * roots
        )
        stated = datafit.condensed() if design.is_sparse else datafit
        return Formulation(stated, np.array([mean]), float(shares @ centred**2))

    def formulate_from_moments(
        self, moments: Moments, multipliers: Array, n_rows: int, intercept: bool
    ) -> Formulation:
        mean, variance = float(moments.mean[-1]), float(moments.variance[-1])
        is_kept = varies(mean, variance)
        multipliers = np.append(multipliers, is_kept or not intercept) / moments.weight**0.5
        matrix = (moments.matrix if intercept else moments.about_zero()) * multipliers
        if moments.is_qr_factor:
            design = DenseDesign(np.ascontiguousarray(matrix[:, :-1].T))
            datafit = replace(
                DesignLeastSquares(design, matrix[:, -1].copy()).as_gram(), n_rows=n_rows
            )
        else:
            with_y = matrix[:, -1] * multipliers
            XtX = matrix[:-1, :-1] * multipliers[:-1, None]
            datafit = GramLeastSquares(XtX, with_y[:-1], float(with_y[-1]), n_rows)
        return Formulation(datafit, np.array([mean]), variance * is_kept)

    def formulate_streamed(self, rows: StandardisedRows, intercept: bool) -> Formulation:
        (mean,), (variance,) = rows.target_means.tolist(), rows.target_variances.tolist()
        is_kept = varies(mean, variance)
        datafit_of = partial(_block_datafit, mean * intercept, is_kept or not intercept)
        products: Any = methodcaller("cross_products")
        datafit = rows.blocks(datafit_of, with_ones=False).reduce(products, add).condensed()
        return Formulation(datafit, np.array([mean]), variance * is_kept)

    def strengths(
        self, convention: str, ratio: float, sums_rows: bool, n: float, datafit: Datafit
    ) -> tuple[float, float]:
        return {
            "sklearn": (ratio, 1 / n if sums_rows else 1 - ratio),
            "glmnet": (ratio, (1 - ratio) / (datafit.null_residual_square**0.5 or 1)),
            "sse": (ratio / (2 * n), (1 - ratio) / n),
            "mse": (ratio / 2, 1 - ratio),
        }[convention]

    def noise(self, objective: Objective, n: float, layout: ParamLayout) -> Noise:
        return estimate_noise(objective, n, layout, objective.datafit.residual_square)

    def fitted_rows(self, design: Design, y: Array, weights: Array, eta: Array) -> GlmRows:
        return GlmRows(design, weights, np.ones(len(weights)), y - eta)

    def misfit(self, deviance: Array, n: float, noise: Noise | None) -> Array:
        assert noise
        return n * (np.log(2 * math.pi * noise.variance) + deviance / noise.variance)

    def response(self, eta: Array) -> Array:
        return eta

    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        return {"prediction": target.expected_formula(etas[0])}

    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> ErrorSums:
        return ErrorSums.of(y, weights, eta[:, 0])

    def scores(self, target: Target, one: Evaluation, in_own_units: bool) -> dict[str, float]:
        """Adds actual over expected, as a fit on another scale need not match the total."""
        scores = super().scores(target, one, in_own_units)
        if in_own_units:
            scores["actual_over_expected"] = float(ACTUAL_OVER_EXPECTED.of(one)[0])
        return scores


def _block_datafit(
    mean: float, is_kept: bool, design: Design, y: Array, shares: Array, offset: Array | None
) -> DesignLeastSquares:
    roots = np.sqrt(shares)
    return DesignLeastSquares(
        design.scaled_rows(roots, overwrite=True), (y - mean) * is_kept * roots
    )


def varies(mean: Any, variance: Any) -> Any:
    """Whether a spread is more than the rounding of its mean, for numbers or arrays."""
    return variance > (CONSTANT_SPREAD * mean) ** 2
