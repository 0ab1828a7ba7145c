"""A rough lasso of any family, on features that come and go. Its residuals steer a search.

Nothing of it is reported, so it works in single precision and takes only a few Newton steps, one
output at a time.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np

from regpath.arrays import TINY, Array
from regpath.data.sample import Sample
from regpath.families.family import Family
from regpath.fitting.auto.relevance import WorkingResponse
from regpath.solve.datafits.least_squares import GramLeastSquares
from regpath.solve.designs.dense import DenseDesign
from regpath.solve.penalties.bounds import Bounds
from regpath.solve.penalties.elastic_net import ElasticNet
from regpath.solve.solvers.solver import StoppingRule

_NEWTON_STEPS, _MOST_HALVINGS, _MOST_SOLVER_STEPS = 2, 30, 10_000
# Shares of the mean curvature: a ridge that outweighs the rounding, and the least for any row.
_RIDGE, _LEAST_CURVATURE = 2e-5, 1e-3
_TOL = 1e-4
# With few rows to spare, the residuals understate the noise; but by no more than this.
_LEAST_FREEDOM = 0.2


class ScoutingFit:
    """The fit of some standardised features, each with a penalty factor and perhaps a sign."""

    def __init__(self, family: Family, sample: Sample, counts_cases: bool) -> None:
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        self.shares, self._is_least_squares = weights / weights.sum(), family.is_least_squares
        self._derivatives = family.derivatives(sample.target, weights)
        # A row's gradient has the variance of its residual times this.
        self._spread = self.shares * (1 / weights.sum() if counts_cases else self.shares)
        self._n_cases = 1 / self._spread.sum()
        no_features = DenseDesign(np.zeros((1, len(sample))))
        null = family.formulate(no_features, sample.target, weights, sample.offset, True)
        offset = np.zeros(len(sample)) if sample.offset is None else sample.offset
        self._offset = offset
        self._move_to(null.null_intercept[:, None] + offset)
        self._values = np.empty((0, len(sample)), np.float32)
        self._factors, self._signs = np.empty(0), np.empty((2, 0))
        # Least squares keeps its Hessian from one round to the next.
        self._gram = np.empty((0, 0))
        self.coefs = np.empty((len(self._eta), 0))
        """As (outputs, features)."""

    def copy(self) -> "ScoutingFit":
        """A fit that goes on from here by itself."""
        twin = copy(self)
        twin.coefs = self.coefs.copy()
        return twin

    @property
    def is_active(self) -> Array:
        return np.count_nonzero(self.coefs, axis=0) > 0

    def _move_to(self, eta: Array) -> None:
        self._eta, (self._slopes, self._curvatures) = eta, self._derivatives(eta)

    @property
    def residuals(self) -> Array:
        """The loss's derivatives in each row's `eta`, weighted, and summing to 0."""
        return (self._slopes - (self._slopes @ self.shares)[:, None]) * self.shares

    @property
    def variances(self) -> Array:
        """The variances of the `residuals`: the family's, or for least squares their squares."""
        squares = self._slopes**2
        if self._is_least_squares:
            return squares * self._spread
        dispersion = (squares @ self._spread) / (self._curvatures @ self._spread + TINY)
        return dispersion[:, None] * self._curvatures * self._spread

    @property
    def noise(self) -> float:
        """The standard deviation of the gradient of a feature that explains nothing."""
        freedom = 1 - np.count_nonzero(self.coefs) / len(self.coefs) / self._n_cases
        return float((self._slopes**2 @ self._spread).mean() ** 0.5 / max(freedom, _LEAST_FREEDOM))

    def working_response(self) -> WorkingResponse:
        """The least squares that stands for the loss around this fit. The outputs share weights."""
        curvatures = self._curvatures.mean(axis=0) + _LEAST_CURVATURE * self.curvature
        fitted = (self._eta - self._offset) * curvatures * self.shares
        weights = curvatures * self.shares / (curvatures @ self.shares)
        fitted -= fitted.sum(axis=1, keepdims=True) * weights
        fitted, residuals = (each / (self.noise + TINY) for each in (fitted, self.residuals))
        explained = (fitted * (fitted - 2 * residuals)) @ (1 / (weights + TINY))
        return WorkingResponse(weights, fitted - residuals, float(explained.mean()))

    @property
    def curvature(self) -> float:
        """The mean second derivative of the loss."""
        return float((self._curvatures @ self.shares).mean()) or 1.0

    def values(self, is_wanted: Array) -> Array:
        """A copy of some features' standardised values."""
        return self._values[is_wanted]

    def replace_features(
        self, is_kept: Array, values: Array, factors: Sequence[float], signs: Array
    ) -> None:
        """Drops features whose coefficient is 0, and adds others. `signs` has their two bounds."""
        values = values - (values @ self.shares)[:, None]
        values /= np.sqrt(values**2 @ self.shares)[:, None] + TINY
        n_kept, old = int(is_kept.sum()), self._values
        self._values = np.empty((n_kept + len(values), old.shape[1]), np.float32)
        old.take(np.flatnonzero(is_kept), 0, self._values[:n_kept], "clip")
        self._values[n_kept:] = values
        if self._is_least_squares:
            added = (self._values[n_kept:] * self.shares.astype(np.float32)) @ self._values.T
            self._gram = np.pad(self._gram[np.ix_(is_kept, is_kept)], (0, len(values)))
            self._gram[n_kept:], self._gram[:n_kept, n_kept:] = added, added[:, :n_kept].T
        self._factors = np.append(self._factors[is_kept], factors)
        self._signs = np.hstack([self._signs[:, is_kept], signs])
        self.coefs = np.pad(self.coefs[:, is_kept], [(0, 0), (0, len(values))])

    def solve(self, l1: float) -> None:
        for _ in range(len(self._values) and (1 if self._is_least_squares else _NEWTON_STEPS)):
            for output in range(len(self.coefs)):
                self._step(output, l1)

    def _step(self, output: int, l1: float) -> None:
        """Takes a Newton step in one output, with the intercept taken out of its Hessian."""
        from regpath.solve.solvers.active_set import ActiveSet

        values, start, curvatures = self._values, self.coefs[output], self._curvatures[output]
        # In units of the mean curvature, which keep single precision within its range.
        unit = float(curvatures @ self.shares) or 1.0
        weights = self.shares * np.maximum(curvatures / unit, _LEAST_CURVATURE)
        means = (values @ weights.astype(np.float32)).astype(float) / weights.sum()
        gram = self._gram
        if not self._is_least_squares:
            scaled = values - means.astype(np.float32)[:, None]
            scaled *= np.sqrt(weights).astype(np.float32)
            gram = (scaled @ scaled.T).astype(float)
        slopes = self._slopes[output] * self.shares / l1
        gradient = values @ slopes.astype(np.float32) - means * slopes.sum()
        # The step is solved in units of l1, so that the target's own do not matter.
        scale, penalty = l1 / unit, ElasticNet(self._factors, Bounds(*self._signs))
        Xty = gram @ start / scale - gradient
        stopping = StoppingRule(np.full(len(start), _TOL), _TOL, _MOST_SOLVER_STEPS)
        model = GramLeastSquares(
            gram + _RIDGE * np.eye(len(start)), Xty, 1, len(weights) + len(start)
        )
        change = ActiveSet(model, penalty, stopping, start / scale).solve(Xty, 1, 0) - start / scale
        shift = -slopes.sum() / weights.sum() - means @ change
        moves = ((change.astype(np.float32) @ values).astype(float) + shift) * scale
        self._go(output, change * scale, moves, l1)

    @np.errstate(over="ignore", invalid="ignore")
    def _go(self, output: int, change: Array, moves: Array, l1: float) -> None:
        """Halves a step until the objective falls by the trapezoid rule."""
        eta, slopes, start = self._eta, self._slopes[output], self.coefs[output].copy()
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            trial = eta.copy()
            trial[output] += share * moves
            self._move_to(trial)
            self.coefs[output] = start + share * change
            rise = share * (moves * self.shares) @ (slopes + self._slopes[output]) / 2
            penalty = l1 * self._factors @ (np.abs(self.coefs[output]) - np.abs(start))
            if self._is_least_squares or rise + penalty <= 0:
                return
        self._move_to(eta)
        self.coefs[output] = start
