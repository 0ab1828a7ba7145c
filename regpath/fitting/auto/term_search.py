"""Chooses the features of some training rows: first lines, then curves, then pairs.

Each stage walks down a lasso path over all its candidates, down to where their gradients are noise.
It writes out only those that want to enter, as in grafting (Perkins, Lacker and Theiler, 2003). The
features that were in the model anywhere on that path make the stage's plan. Curves and pairs then
get an even basis beside those, and each feature a penalty factor by the relevance of its term.
"""

from collections.abc import Iterator
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from regpath.arrays import TINY, Array
from regpath.data.rows import HeldRows
from regpath.fitting.auto.candidates import (
    Candidate,
    CurveCandidates,
    PairCandidates,
    Proposal,
)
from regpath.fitting.auto.chosen_plan import plan_with, with_penalty_factors
from regpath.fitting.auto.even_basis import even_basis
from regpath.fitting.auto.relevance import Pilot, learnt_factors
from regpath.fitting.auto.scouting_fit import ScoutingFit
from regpath.fitting.auto.screening import column_evidence, pair_evidence
from regpath.fitting.auto.searched_columns import SearchedColumns
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.penalty_builder import (
    bounds_of,
    column_factors,
    feature_factors,
    searched_factors,
)
from regpath.prepare.imputer import learn_imputer
from regpath.prepare.plan import Plan

STAGES = ("lines", "curves", "pairs")
"""Each has the candidates of those before it, and more."""

# More rows than this sharpen the coefficients, but hardly change which features are wanted.
_MOST_ROWS = 20_000
# The solver's time and memory grow with these. A likelihood holds all its features' values.
_MOST_PARAMS, _FEWEST_FEATURES, _MOST_HELD_VALUES = 900, 150, 25_000_000
# Each fold multiplies all its features in all its rows, so many rows get fewer.
_SHARE_WHEN_TALL = 0.5
_MOST_CURVES, _MOST_PAIRED_COLUMNS = 150, 32
_MOST_PAIRS, _PAIRS_BY_ROUND, _LEAST_EVIDENCE = 48, 16, 1.0
# A walk ends at this share of the gradients' noise. Ramps overlap so much that it is below 1.
_DEPTH = 0.2
_PILOT_DEPTH = 0.7
# Added to each column's squared z-score, as one that the pilot left out may still matter a little.
_BASE_IMPORTANCE = 3
_STEP, _PAIRS_START_ABOVE, _SMALLEST_SPAN = 2.0, 64, 1e-5
_FEWEST_ADDED, _FULL = 60, 0.8
_LEAST_FACTOR = 1e-3


class Found(NamedTuple):
    """The outcome of one stage."""

    plan: Plan
    span: float
    """The l1 at which all the rows' gradients are noise, as a share of the largest."""


class TermSearch:
    """The search of one set of rows. It sees no others."""

    def __init__(self, builder: ProblemBuilder, rows: HeldRows, counts_cases: bool) -> None:
        plan, model = builder.plan, builder.spec.model
        self._plan, self._rows_over_searched = plan, max(len(rows) / _MOST_ROWS, 1)
        self._most = _most_features(builder, len(rows))
        self._is_screened = plan.n_features > self._most / 2
        if len(rows) > _MOST_ROWS:
            rows = rows.subset(_drawn(builder, rows))
        sample = rows.sample()
        self._fit = ScoutingFit(builder.family, sample, counts_cases)
        imputer = learn_imputer(plan, sample.inputs, sample.weights, builder.impute(final=False))
        self._columns = SearchedColumns(plan, imputer.apply(sample.inputs), self._fit.shares)
        self._factors = np.maximum(feature_factors(model, plan), _LEAST_FACTOR)
        self._column_factors, self._bounds = column_factors(model, plan), bounds_of(model, plan)
        self._searched_factors = searched_factors(self._column_factors)
        self._candidates: list[Candidate] = []
        self._has_entered = np.empty(0, bool)
        self._curves: list[CurveCandidates] = []
        self._pairs: dict[tuple[int, int], PairCandidates] = {}
        self._top = 0.0

    def stages(self) -> Iterator[Found]:
        """Walks the `STAGES` in turn."""
        start = self._fit
        self._fit = start.copy()
        self._walk(self._largest_l1())
        yield self._found() if self._is_screened else Found(self._plan, self._span())
        free, values = self._screened(self._free_columns()), self._columns.values
        numbers = [i for i in free if self._plan.columns[i].is_numeric]
        curved = [i for i in numbers if len(np.unique(values[i])) > 2]
        self._curves = [
            CurveCandidates(i, values[i], self._fit.shares, self._searched_factors[i])
            for i in curved
        ]
        self._fit, self._candidates, self._has_entered = start, [], np.empty(0, bool)
        l1, pilot = self._walk(self._largest_l1())
        yield self._weighed(pilot, curved, [])
        pairable = [i for i in free if not self._bounds.is_bounded[self._plan.features_of(i)].any()]
        # The pairs explain some of what the curves were bent for.
        self._has_entered[:] = False
        _, pilot = self._walk(min(l1 * _PAIRS_START_ABOVE, max(self._top, l1 * 16)), pairable)
        yield self._weighed(pilot, curved, pairable)

    def _found(self) -> Found:
        chosen = list(compress(self._candidates, self._has_entered))
        return Found(
            plan_with(self._plan, chosen, self._columns.spans, self._is_screened), self._span()
        )

    def _weighed(self, pilot: Pilot | None, curved: list[int], pairable: list[int]) -> Found:
        """The features found and an even basis, with their learnt penalty factors."""
        base, columns, has_entered = self._plan, self._columns, self._has_entered
        if not (pilot and has_entered.any()):
            return self._found()
        paired = _paired_columns(pairable, pilot.importance)
        even = even_basis(columns, curved, paired, pilot.importance, self._most)
        found = list(compress(self._candidates, has_entered))
        factors = learnt_factors(even, found, self._fit.values(has_entered), pilot)
        plan = plan_with(base, list(factors), columns.spans, self._is_screened)
        # The first feature to enter is among the cheapest, so the path starts that much higher.
        span = self._span() * min(factors.values())
        return Found(with_penalty_factors(base, plan, factors, columns.spans), span)

    def _span(self) -> float:
        noise = _DEPTH * self._fit.noise / self._rows_over_searched**0.5
        return max(noise / self._top, _SMALLEST_SPAN) if self._top else 1.0

    def _free_columns(self) -> list[int]:
        """The columns that vary, and whose features no option has fixed."""
        plan, bounds = self._plan, self._bounds
        ends = np.array([bounds.lower, bounds.upper])
        has_cap: Array = np.logical_or(*((ends != 0) & np.isfinite(ends)))
        return [
            i
            for i, values in sorted(self._columns.values.items())
            if len(plan.factors(i)) and values.min() < values.max() and self._column_factors[i]
            if not (plan.columns[i].spline_df or has_cap[plan.features_of(i)].any())
            if plan.columns[i].is_numeric or plan.encode != "ordinal"
        ]

    def _screened(self, columns: list[int]) -> list[int]:
        """Of very many columns: half by their lines, and the others by what those leave."""
        if len(columns) <= _MOST_CURVES:
            return columns
        fit = self._fit
        evidence = column_evidence(self._columns.coarse(columns), fit.residuals, fit.variances)
        sizes = self._sizes()[columns]
        by_line = np.argsort(-sizes, kind="stable")[: _MOST_CURVES // 2]
        evidence[by_line[sizes[by_line] > 0]] = np.inf
        return sorted(columns[k] for k in np.argsort(-evidence, kind="stable")[:_MOST_CURVES])

    def _sizes(self) -> Array:
        """Each column's sum of standardised coefficients."""
        sizes = np.zeros(len(self._plan.columns))
        for candidate, size in zip(self._candidates, np.abs(self._fit.coefs).sum(axis=0)):
            sizes[list(self._columns.behind(candidate))] += size
        return sizes

    def _largest_l1(self) -> float:
        penalised = (p.strength for p in self._proposals(0) if p.factor > _LEAST_FACTOR)
        self._top = float(max(penalised, default=0))
        return self._top

    def _walk(self, l1: float, pairable: list[int] | None = None) -> tuple[float, Pilot | None]:
        """Halves l1 until the end, where one more round catches up. Gives the last l1.

        It also gives the last fit above `_PILOT_DEPTH`, unless there is nothing to explain.
        """
        if not self._top:
            return l1, None
        is_last, pilot = False, self._as_pilot()
        while not is_last:
            end = max(_DEPTH * self._fit.noise, _SMALLEST_SPAN * self._top)
            is_last = l1 / _STEP <= 1.1 * end or self._fit.is_active.sum() > _FULL * self._most
            l1 = max(l1 / _STEP, end)
            for _ in range(1 + is_last):
                self._admit_pairs(pairable or [])
                self._grow(l1)
            if l1 >= _PILOT_DEPTH * self._fit.noise:
                pilot = self._as_pilot()
        return l1, pilot

    def _as_pilot(self) -> Pilot:
        fit = self._fit
        z_scores = self._sizes() * fit.curvature / (fit.noise + TINY)
        return Pilot(fit.working_response(), z_scores**2 + _BASE_IMPORTANCE)

    def _proposals(self, l1: float) -> Iterator[Proposal]:
        residuals = self._fit.residuals
        strengths = np.abs(self._columns.design.rmatvec(residuals)).max(axis=0) / self._factors
        for feature in np.flatnonzero(strengths > l1).tolist():
            yield Proposal(strengths[feature], feature, self._factors[feature])
        for curve in self._curves:
            yield from curve.proposals(residuals, l1)
        for pair in self._pairs.values():
            yield from pair.proposals(residuals, l1)

    def _grow(self, l1: float) -> None:
        """Writes out the candidates that most want to enter, and solves."""
        fit, is_kept = self._fit, self._has_entered
        is_kept = fit.is_active | (is_kept & (is_kept.sum() <= _FULL * self._most))
        kept = list(compress(self._candidates, is_kept))
        known, room = set(kept), min(self._most - len(kept), max(len(kept), _FEWEST_ADDED))
        new = [p for p in self._proposals(l1) if p.candidate not in known]
        new = sorted(new, key=lambda proposal: -proposal.strength)[:room]
        values = self._columns.features([p.candidate for p in new])
        signs = np.array([self._signs(p.candidate) for p in new]).reshape(-1, 2).T
        fit.replace_features(is_kept, values, [p.factor for p in new], signs)
        fit.solve(l1)
        self._candidates = [*kept, *(p.candidate for p in new)]
        self._has_entered = np.pad(self._has_entered[is_kept], (0, len(new))) | fit.is_active

    def _signs(self, candidate: Candidate) -> tuple[float, float]:
        """Its bounds at 0. A ramp has those of its column's line."""
        at = candidate if isinstance(candidate, int) else self._plan.starts[candidate[0].column]
        return -np.inf if self._bounds.lower[at] else 0, np.inf if self._bounds.upper[at] else 0

    def _admit_pairs(self, pairable: list[int]) -> None:
        """Drops the pairs that are not in the model, and takes those the residuals call for."""
        fit = self._fit
        active = set(map(self._columns.behind, compress(self._candidates, fit.is_active)))
        self._pairs = {pair: own for pair, own in self._pairs.items() if pair in active}
        room = min(_MOST_PAIRS - len(self._pairs), _PAIRS_BY_ROUND)
        if len(pairable) < 2 or not room:
            return
        columns = _paired_columns(pairable, self._sizes())
        evidence = pair_evidence(self._columns.coarse(columns), fit.residuals, fit.variances)
        wanted = [
            (-evidence[j, k], a, b)
            for (j, a), (k, b) in combinations(enumerate(columns), 2)
            if evidence[j, k] > _LEAST_EVIDENCE and (a, b) not in self._pairs
            if self._columns.may_pair(a, b)
        ]
        for _, a, b in sorted(wanted)[:room]:
            factor = self._searched_factors[a] * self._searched_factors[b]
            first, second = self._columns.sides(a), self._columns.sides(b)
            self._pairs[a, b] = PairCandidates(first, second, fit.shares, factor)


def _paired_columns(pairable: list[int], sizes: Array) -> list[int]:
    """The columns among which pairs are sought."""
    return sorted(sorted(pairable, key=lambda i: -sizes[i])[:_MOST_PAIRED_COLUMNS])


def _most_features(builder: ProblemBuilder, n_rows: int) -> int:
    share = max(min(_MOST_ROWS / n_rows, 1) ** 0.5, _SHARE_WHEN_TALL)
    most = int(share * _MOST_PARAMS) // builder.n_outputs
    if not builder.family.is_quadratic:
        most = min(most, _MOST_HELD_VALUES // n_rows)
    return max(most, _FEWEST_FEATURES)


def _drawn(builder: ProblemBuilder, rows: HeldRows) -> Array:
    """The positions of a random sample of the rows."""
    return np.sort(np.random.default_rng(builder.spec.seed).permutation(len(rows))[:_MOST_ROWS])
