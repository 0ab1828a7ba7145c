"""A likelihood's path in few passes: each pass takes the gradients of a window of alphas.

The Hessian only steers, and the exact gradient certifies. So the window shares one Hessian, and
keeps it for as long as that is cheaper than a new one. Each alpha makes up for its error by
Anderson acceleration (Walker and Ni, 2011). No step is checked against the objective: an alpha
that does not converge leaves the window, and is solved by guarded Newton steps.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol, cast, runtime_checkable

import numpy as np
from scipy.linalg.lapack import dposv

from regpath.arrays import TINY, Array
from regpath.solve.datafits.datafit import NonQuadraticDatafit
from regpath.solve.datafits.least_squares import LeastSquares
from regpath.solve.penalties.penalty import Penalty
from regpath.solve.solvers.newton import ProximalNewton
from regpath.solve.solvers.solver import StepSolver, StoppingRule, extrapolation_weights

MOST_STEPS = 30
"""After this many steps, a strength leaves the window for guarded Newton steps."""
# The most strengths that share a pass.
_WIDTH = 8
# The strengths' own solvers may hold this many values, or this share of those that a pass reads.
_FORKED_VALUES, _FORKED_SHARE = 1_500_000, 0.25
# With a shared solver, steps go best one by one unless a pass reads this many Hessians' worth.
_TALL = 10
# The ratio of the strengths at the window's ends, beyond which one Hessian does not serve.
_SPAN = 2.5
# A new Hessian is taken this far along the window, as it will serve the alphas to come too.
_AHEAD = 0.75
# The solutions that a start is extrapolated from, and the trials that are mixed.
_KNOTS, _MEMORY = 3, 5
# A violation this many times the least so far is divergence.
_DIVERGED = 10
# What a step with a new Hessian leaves of the violation. A step that leaves more is part wasted.
_FRESH_CONTRACTION = 0.02
# Trials whose changes differ by less than the root of this share say nothing new.
_DAMPING = 1e-12
# Times, in the stored values that a gradient of a batch reads meanwhile: of a row's loss, and of
# Python's calls for a step and for a new Hessian.
_ROW, _STEP_CALLS, _HESSIAN_CALLS = 20, 500_000, 1_500_000
# How much longer a gradient takes alone than in a batch.
_ALONE = 3


@runtime_checkable
class _Forking(Protocol):
    """A `StepSolver` whose state is worth keeping for each strength."""

    def forked(self) -> StepSolver: ...


class _Point:
    """One strength of the window, and how far it has got."""

    def __init__(self, l1: float, l2: float, params: Array) -> None:
        self.l1, self.l2, self.strength, self.params = l1, l2, l1 + l2, params
        self.violation = self.least_violation = math.inf
        self.solver: StepSolver | None = None
        self.n_trials, self._trials = 0, np.empty((_MEMORY, 3, len(params)))

    def record(self, gradient: Array, residual: Array) -> None:
        """Keeps the params as a trial, in place of the oldest."""
        self.last_trial = trial = self._trials[self.n_trials % _MEMORY]
        trial[0], trial[1], trial[2] = self.params, gradient, residual
        self.n_trials += 1

    def mixed(self) -> Array:
        """The params and gradient of the trials' mixture that has the least residual."""
        last = self.last_trial
        if self.n_trials == 1:
            return last[:2].copy()
        # The last trial's own change is 0, and the damping gives it no weight.
        changes = self._trials[: self.n_trials] - last
        residuals = changes[:, 2]
        products = residuals @ residuals.T
        diagonal = products.reshape(-1)[:: len(products) + 1]
        diagonal += _DAMPING * diagonal + TINY
        _, weights, failed = dposv(products, residuals @ last[2])
        if failed:
            return last[:2].copy()
        return last[:2] - (weights @ changes[:, :2].reshape(len(weights), -1)).reshape(2, -1)


def _step_share(datafit: NonQuadraticDatafit, size: int, width: int) -> float:
    """The time of a step in a pass of `width` strengths, over that of a new, factored Hessian."""
    gradient = datafit.n_stored + _ROW * datafit.n_rows
    hessian = datafit.hessian_cost * gradient + 20 * size**2 + size**3 / 30 + _HESSIAN_CALLS
    step = datafit.n_stored * min(_WIDTH / width, _ALONE) + _ROW * datafit.n_rows
    return (step + size**2 / 2 + _STEP_CALLS) / hessian


class WindowNewton:
    """Follows a likelihood's path with a window of strengths that are solved together."""

    def __init__(
        self,
        datafit: NonQuadraticDatafit,
        penalty: Penalty,
        stopping: StoppingRule,
        start: Array,
        solver_of: Callable[[LeastSquares, Array], StepSolver],
    ) -> None:
        """`solver_of(model, start)` gives the solver of a step, which must take gradients."""
        self.datafit, self.penalty, self.stopping, self.solver_of = (
            datafit,
            penalty,
            stopping,
            solver_of,
        )
        self.start = start
        self.misses_tol = False
        """Whether guarded steps just ended above `tol`, which the window would not reach either."""
        self.window: list[_Point] = []
        self.solved: deque[_Point] = deque(maxlen=_KNOTS)
        self._renew_hessian(start, start)
        square = len(start) ** 2
        room = max(_FORKED_VALUES, datafit.n_stored * _FORKED_SHARE)
        self.most_solvers = room // square if isinstance(self.solver, _Forking) else 0
        is_tall = datafit.n_stored >= _TALL * square
        self.width = self.widest = _WIDTH if self.most_solvers >= _WIDTH or is_tall else 1

    def follow(self, l1: Array, l2: Array) -> Iterator[Array]:
        waiting, window = deque(zip(l1.tolist(), l2.tolist())), self.window
        while waiting or window:
            while waiting and not self.misses_tol and self._has_room(sum(waiting[0])):
                window.append(self._predicted(*waiting.popleft()))
            if (failed := 0 if self.misses_tol else self._evaluate()) is not None:
                waiting.extendleft((point.l1, point.l2) for point in window[failed:][::-1])
                del window[failed:]
                self.width = max(failed, 1)
                if not window:
                    window.append(self._guarded(*waiting.popleft()))
            while window and window[0].violation <= self.stopping.tol:
                self.solved.append(window.pop(0))
                self.width = min(self.width + 1, self.widest)
                yield self.solved[-1].params
            if (waiting or window) and (failed is not None or self.wasted > 1):
                ahead = window[int(_AHEAD * len(window))] if window else self.solved[-1]
                self._renew_hessian(ahead.params, (window[0] if window else ahead).params)
            for point in self._unsolved():
                self._step(point, *point.mixed())

    def _unsolved(self) -> list[_Point]:
        return [point for point in self.window if point.violation > self.stopping.tol]

    def _has_room(self, strength: float) -> bool:
        window = self.window
        return not window or (
            len(self._unsolved()) < self.width and window[0].strength <= _SPAN * strength
        )

    def _renew_hessian(self, params: Array, start: Array) -> None:
        """Takes the Hessian at `params`. `wasted` is what its age has cost, in Hessians."""
        for point in self.window:
            point.solver = None
        self.solver, self.wasted = self.solver_of(self.datafit.quadratic_model(params), start), 0.0

    @np.errstate(over="ignore", invalid="ignore")
    def _step(self, point: _Point, params: Array, gradient: Array) -> None:
        """Takes an unguarded step. One that runs away fails the next `_evaluate`."""
        if point.solver is None:
            # A shared solver goes back and forth between the strengths' active sets.
            in_use = {other.solver for other in self.window} - {None}
            if self.solver in in_use and len(in_use) < self.most_solvers:
                self.solver = cast(_Forking, self.solver).forked()
            point.solver = self.solver
        point.params = point.solver.solve_with_gradient(params, gradient, point.l1, point.l2)

    def _predicted(self, l1: float, l2: float) -> _Point:
        """A new point, one step on from the extrapolation of the last params and gradients."""
        known = {p.strength: p.last_trial for p in (*self.solved, *self.window) if p.n_trials}
        if knots := list(known)[-_KNOTS:]:
            weights = extrapolation_weights(knots, l1 + l2)
            params, gradient = weights @ np.stack([known[knot][:2] for knot in knots], axis=1)
        else:
            params, gradient = self.start, self.datafit.gradient(self.start)
        self._step(point := _Point(l1, l2, params), params, gradient)
        return point

    @np.errstate(over="ignore", invalid="ignore")
    def _evaluate(self) -> int | None:
        """Takes one pass, and gives the position of the first point that is not converging."""
        points = self._unsolved()
        gradients = self.datafit.gradient(np.array([point.params for point in points]))
        tol, most_steps = self.stopping.tol, min(MOST_STEPS, self.stopping.max_iter)
        share = _step_share(self.datafit, len(self.start), len(points))
        for point, gradient in zip(points, gradients):
            at = gradient, point.params, point.l1, point.l2
            residual = self.penalty.residual(*at)
            violation = float(
                np.abs(residual).max()
                if self.penalty.is_weighted_l1
                else self.penalty.violation(*at)
            )
            if point.n_trials >= most_steps or not violation < _DIVERGED * point.least_violation:
                return self.window.index(point)
            if violation <= tol:
                point.solver = None
            elif point.n_trials:
                gain = math.log(violation / point.violation) / math.log(_FRESH_CONTRACTION)
                self.wasted += share * min(max(1 - gain, 0), 1)
            point.violation = violation
            point.least_violation = min(violation, point.least_violation)
            point.record(gradient, residual)
            self.stopping.steps.record(point.n_trials)
        return None

    def _guarded(self, l1: float, l2: float) -> _Point:
        """The point as solved by `ProximalNewton`, whose steps have a line search."""
        start = self.solved[-1].params if self.solved else self.start
        newton = ProximalNewton(self.datafit, self.penalty, self.stopping, start, self.solver_of)
        # Whether or not it converges, this is the last word on the point.
        point = _Point(l1, l2, newton.solve(l1, l2))
        point.violation, self.misses_tol = 0, newton.violation > self.stopping.tol
        point.record(newton.gradient, np.zeros(len(start)))
        return point
