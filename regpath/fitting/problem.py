"""A problem: an objective, with the options, imputation and scaling that it was built from."""

from collections.abc import Mapping, Sequence
from dataclasses import field

import numpy as np

from regpath.arrays import CONSTANT_SPREAD, Array
from regpath.families.family import Family
from regpath.fitting.held_out import Predictor
from regpath.fitting.penalty_builder import bounds_of
from regpath.frozen import frozen
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Plan
from regpath.settings.options import ModelOptions, PrepareOptions, SolverOptions
from regpath.solve.objective import Objective
from regpath.solve.params import Coefficients, ParamLayout

# The share by which scaling and blending may move a coefficient off its bound.
_ROUNDING = 4 * np.finfo(float).eps


@frozen
class ModelSpec:
    """How a model is fitted, whichever rows and alphas it is fitted on."""

    preparing: PrepareOptions
    model: ModelOptions
    solving: SolverOptions
    seed: int
    reaches_zero: bool = False
    """Whether some alpha will be 0."""


@frozen
class Scaling:
    """The means and scales by which features are standardised."""

    means: Array
    scales: Array
    is_constant: Array
    """Whether each feature can explain nothing, and so gets the coefficient 0."""
    copies: Mapping[int, int] = field(default_factory=dict)
    """Maps each copy, which gets 0 too, to the identical feature that is fitted."""

    @staticmethod
    def of(means: Array, variances: Array, spec: ModelSpec) -> "Scaling":
        deviations = np.sqrt(variances)
        is_constant = deviations <= CONSTANT_SPREAD * np.abs(means)
        if spec.model.no_intercept:
            # A column of ones is then the user's own intercept.
            deviations = np.where(is_constant, np.abs(means), deviations)
            is_constant = deviations == 0
        scales = np.where(is_constant | (spec.preparing.scale == "none"), 1, deviations)
        return Scaling(means * (not spec.model.no_intercept), scales, is_constant)

    @property
    def is_fitted(self) -> Array:
        is_fitted = ~self.is_constant
        is_fitted[list(self.copies)] = False
        return is_fitted

    @property
    def multipliers(self) -> Array:
        return np.where(self.is_fitted, 1 / self.scales, 0)


@frozen
class Problem:
    """What the solvers minimise for some rows, and the way back to original units."""

    spec: ModelSpec
    plan: Plan
    objective: Objective
    layout: ParamLayout
    imputer: Imputer
    scaling: Scaling
    rows: int
    weight: float
    null_intercept: Array
    """The best intercept without features."""
    null_deviance: float
    """The mean deviance of that intercept."""

    @property
    def n_features(self) -> int:
        return self.plan.n_features

    @property
    def family(self) -> Family:
        return self.spec.model.family_kind

    @property
    def is_wide(self) -> bool:
        return self.n_features > max(self.rows, self.weight)

    def per_alpha(self, ratio: float) -> tuple[float, float]:
        """Gives the l1 and l2 strengths at alpha 1."""
        model = self.spec.model
        sums_rows = model.penalty_kind.sklearn_sums_rows
        return self.family.strengths(
            model.convention, ratio, sums_rows, self.weight, self.objective.datafit
        )

    def coefficients(self, path: Array) -> Coefficients:
        """Unpacks the solver's params into coefficients of the standardised features."""
        fixed = (
            np.zeros(self.layout.n_outputs) if self.spec.model.no_intercept else self.null_intercept
        )
        return self.layout.unpack(path, fixed)

    def original_units(self, standardised: Coefficients) -> Coefficients:
        """Undoes the scaling and the centring. A coefficient at a bound stays exactly on it."""
        unscaled = standardised.unscaled(self.scaling.scales)
        if self.objective.penalty.bounds.has_caps:
            bounds = bounds_of(self.spec.model, self.plan)
            for cap in (bounds.lower, bounds.upper):
                is_at_cap = np.abs(unscaled.coef - cap) < _ROUNDING * np.abs(cap)
                np.copyto(unscaled.coef, cap, where=is_at_cap)
        if not self.family.has_intercept:
            return unscaled
        original = unscaled.uncentred(self.scaling.means)
        if self.layout.is_relative and self.layout.has_intercept:
            centred = original.intercept - original.intercept.mean(axis=1, keepdims=True)
            return Coefficients(centred, original.coef)
        return original

    def predictor(self, paths: Sequence[Coefficients], and_intercept: bool = False) -> Predictor:
        """Makes a predictor of each path's points, and if asked, of the intercept alone."""
        used = np.flatnonzero(np.any([path.coef.any(axis=(0, 1)) for path in paths], axis=0))
        models = [path.restricted(used).unscaled(self.scaling.scales[used]) for path in paths]
        if and_intercept:
            models.append(
                Coefficients(self.null_intercept[None], np.zeros_like(models[0].coef[:1]))
            )
        centres = self.scaling.means[used]
        return Predictor(self.plan, self.imputer, used, centres, Coefficients.joined(models))
