"""The learnt part of a preparation: what goes into the gaps, the splines and the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace

import numpy as np

from regpath.arrays import TIE, Array
from regpath.frozen import frozen
from regpath.prepare.iterative import Regression, learn_regressions
from regpath.prepare.plan import Inputs, Plan
from regpath.prepare.splines import Spline, learn_spline
from regpath.read.table import MISSING
from regpath.read.values import SparseValues, Values, as_array


@frozen
class Imputer:
    numbers: Array
    modes: Array
    regressions: tuple[Regression, ...] = ()
    settled: bool = True
    """False where iterative imputation was still moving after its last round."""
    splines: Mapping[str, Spline] = field(default_factory=dict)
    limits: Array | None = None
    """The least and the greatest training value of each number, if the plan is clipped."""

    def apply(self, inputs: Inputs) -> Inputs:
        """Overwrites the numbers of `inputs`."""
        numbers, codes = inputs.numbers, inputs.codes
        if isinstance(numbers, SparseValues) and not self.regressions:
            numbers.fill(self.numbers)
            return inputs
        numbers = as_array(numbers)
        with_gaps = np.flatnonzero(np.isnan(numbers.sum(axis=1))).tolist()
        gaps = {k: np.isnan(numbers[k]) for k in with_gaps}
        for k, is_gap in gaps.items():
            numbers[k, is_gap] = self.numbers[k]
        for k, intercept, coefs in self.regressions:
            if k in gaps:
                numbers[k, gaps[k]] = intercept + coefs @ numbers[:, gaps[k]]
        if self.limits is not None:
            numbers.clip(*self.limits[..., None], out=numbers)
        codes = np.where(codes == MISSING, self.modes[:, None], codes)
        return Inputs(numbers, codes, self.splines, gaps)


@frozen
class FillStatistics:
    """What means and modes are learnt from, in a form that merges."""

    present: Array
    means: Array
    level_weights: list[Array]

    @staticmethod
    def of(plan: Plan, inputs: Inputs, weights: Array | None) -> "FillStatistics":
        numbers = inputs.numbers
        weights = np.ones(numbers.shape[1]) if weights is None else weights
        present = np.full(len(numbers), weights.sum())
        means = numbers @ weights / weights.sum()
        for k in np.flatnonzero(np.isnan(means)):
            known = ~np.isnan(numbers[k])
            values, present[k] = numbers[k, known], weights[known].sum()
            means[k] = (
                values[0] + (values - values[0]) @ weights[known] / present[k] if len(values) else 0
            )
        level_weights = [
            np.bincount(codes[codes >= 0], weights[codes >= 0], len(plan.columns[i].all_levels))
            for codes, i in zip(inputs.codes, plan.categories)
        ]
        return FillStatistics(present, means, level_weights)

    @staticmethod
    def merged(parts: Sequence["FillStatistics"]) -> "FillStatistics":
        present, means = (
            np.array([getattr(p, name) for p in parts]) for name in ("present", "means")
        )
        total, base = present.sum(axis=0), means[present.argmax(axis=0), np.arange(means.shape[1])]
        shift = (present * (means - base)).sum(axis=0) / np.where(total == 0, 1, total)
        by_column = zip(*(part.level_weights for part in parts))
        return FillStatistics(
            total, base + shift, [np.sum(weights, axis=0) for weights in by_column]
        )

    def imputer(self, plan: Plan) -> Imputer:
        modes = []
        for weights, i in zip(self.level_weights, plan.categories):
            tied = np.flatnonzero((weights >= weights.max() * (1 - TIE)) & (weights > 0))
            modes.append(min(tied, key=plan.columns[i].all_levels.__getitem__, default=MISSING))
        return Imputer(self.means, np.array(modes, np.int32))


def learn_imputer(plan: Plan, inputs: Inputs, weights: Array | None, impute: str) -> Imputer:
    imputer, numbers = _learn_gap_values(plan, inputs, weights, impute), inputs.numbers
    if any(np.isnan(numbers[k]).any() for k, _ in plan.splined):
        numbers = imputer.apply(Inputs(as_array(numbers).copy(), inputs.codes)).numbers
    splines = {c.name: learn_spline(numbers[k], weights, c.spline_df) for k, c in plan.splined}
    limits = _limits(as_array(inputs.numbers), imputer.numbers) if plan.is_clipped else None
    return replace(imputer, splines=splines, limits=limits)


def _limits(numbers: Array, fills: Array) -> Array:
    """The numbers' ranges, as (2, numbers). One that has only gaps stays at its fill."""
    ends = np.array([np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1)])
    return np.where(np.isnan(ends), fills, ends)


def _learn_gap_values(plan: Plan, inputs: Inputs, weights: Array | None, impute: str) -> Imputer:
    imputer = FillStatistics.of(plan, inputs, weights).imputer(plan)
    if impute == "median":
        return Imputer(_medians(inputs.numbers, weights), imputer.modes)
    if impute == "iterative" and len(inputs.numbers):
        means, regressions, settled = learn_regressions(as_array(inputs.numbers))
        return Imputer(means, imputer.modes, regressions, settled)
    return imputer


def _medians(numbers: Values, weights: Array | None) -> Array:
    medians, columns = np.zeros(len(numbers)), np.arange(len(numbers))
    if isinstance(numbers, SparseValues):
        # Where most of the weight is on zeros, that is the median.
        each = np.ones(numbers.shape[1]) if weights is None else weights
        columns = np.flatnonzero(numbers.stored_weight(each) > 0.4 * each.sum())
    medians[columns] = [_median(numbers[k], weights) for k in columns]
    return medians


def _median(values: Array, weights: Array | None) -> float:
    """With whole weights, the median of that many copies."""
    known = ~np.isnan(values)
    if not known.any():
        return 0.0
    if weights is None:
        return float(np.median(values[known]))
    order = np.argsort(values[known])
    cumulative = np.cumsum(weights[known][order])
    middle = np.searchsorted(cumulative, cumulative[-1] / 2 * (1 + np.array([-TIE, TIE])))
    return float(values[known][order[middle]].mean())
