"""Describes a fitted model by column, from a tally of its training rows, with any intervals."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.sample import Sample
from regpath.fitting.held_out import SidePass
from regpath.fitting.intervals import Intervals, wald_intervals
from regpath.fitting.path import Path
from regpath.fitting.problem import Problem
from regpath.frozen import frozen
from regpath.model.column_tally import ColumnTally, Tallier
from regpath.model.effect_curves import ColumnEffects, EffectCurve, column_effects, combinations
from regpath.prepare.target import Target
from regpath.runs.run_setup import Setup
from regpath.studies.shared.scored_fit import ScoredFit

# Each point's interval costs as much as a coefficient's, so a large model's last go without.
_MOST_POINTS, _MOST_FEATURES = 1500, 500
# The rows that are drawn on a pair's surface.
_MOST_SAMPLED = 600


@frozen
class DescribedFit(ScoredFit):
    """A scored model, with what its training rows say of its columns."""

    by_column: ColumnEffects = field(kw_only=True)
    n_events: int | None = field(kw_only=True)
    """The training rows that end in an event, where the target has events."""


def _tally_block(
    tallier: Tallier, target: Target, stride: int, block: Sample
) -> tuple[ColumnTally, int | None]:
    """A `stride` of 0 samples no rows, and so gives no surfaces."""
    events = target.actual_columns(block.actual).get("event")
    sampled = np.flatnonzero(block.ranks % stride == 0) if stride else np.empty(0, int)
    tally = tallier(block.inputs, block.weights, sampled)
    return tally, None if events is None else int(events.sum())


@dataclass
class ColumnPass:
    """Tallies the training rows for the model at one point of a path."""

    setup: Setup
    problem: Problem
    path: Path
    point: int

    def __post_init__(self) -> None:
        problem, dataset = self.problem, self.setup.dataset
        spans = {decision.name: decision.span for decision in dataset.decisions}
        (coefs,) = self.path.coefficients.at(self.point).coef
        self._tallier = Tallier(problem.plan, problem.imputer, problem.scaling.means, coefs, spans)
        self._tally: ColumnTally | None = None
        self._n_events: int | None = None

    @property
    def side_pass(self) -> SidePass:
        dataset = self.setup.dataset
        stride = -(-len(dataset.train) // _MOST_SAMPLED) * self.setup.settings.preparing.auto
        return SidePass(partial(_tally_block, self._tallier, dataset.target, stride), self._add)

    def _add(self, found: tuple[ColumnTally, int | None]) -> None:
        tally, n_events = found
        self._tally = self._tallier.merged(self._tally, tally) if self._tally else tally
        self._n_events = None if n_events is None else n_events + (self._n_events or 0)

    def described(self, fit: ScoredFit) -> DescribedFit:
        """Adds the effects, once the side pass has seen the rows."""
        assert self._tally
        effects = column_effects(self._tallier, self._tally, _MOST_FEATURES)
        return DescribedFit(**vars(fit), by_column=effects, n_events=self._n_events)

    def with_intervals(self, fit: ScoredFit) -> DescribedFit:
        """As `described`, with the Wald intervals of the coefficients and the effects."""
        fit, columns = self.described(fit), self.setup.settings.columns
        is_relative = columns.weights is not None and columns.weight_kind == "relative"
        found = wald_intervals(self.setup.dataset, self.problem, self.path, self.point, is_relative)
        if found is None:
            return fit
        intervals, reach_of = found
        curves = list(fit.by_column.curves)
        plan, means, combined, room = self.problem.plan, fit.model.means, {}, _MOST_POINTS
        multiplied = set(plan.products.ravel().tolist())
        for at, curve in enumerate(curves):
            if curve.centred is None:
                continue
            if len(curve.centred) == 1 and curve.features.start not in multiplied:
                curves[at] = replace(curve, reach=_reach_of_line(curve, intervals))
            elif len(curve.rows) <= room and plan.n_features <= _MOST_FEATURES:
                combined[at], room = combinations(plan, means, curve), room - len(curve.rows)
        if combined:
            reach = reach_of(np.vstack(list(combined.values())))
            ends = np.cumsum([len(each) for each in combined.values()])
            for at, own in zip(combined, np.split(reach, ends[:-1], axis=1)):
                curves[at] = replace(curves[at], reach=own)
        return replace(fit, intervals=intervals, by_column=replace(fit.by_column, curves=curves))


def _reach_of_line(curve: EffectCurve, intervals: Intervals) -> Array:
    assert curve.centred is not None
    at = curve.features.start + 1
    return (intervals.high[:, at, None] - intervals.low[:, at, None]) / 2 * np.abs(curve.centred)
