"""Cox's proportional hazards model (1972), for a time that may be censored."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import ClassVar

import numpy as np

from regpath.arrays import Array
from regpath.families.family import Derivatives, Family, Forecast, Formulation, ScoredSplit
from regpath.frozen import frozen
from regpath.notes import Notes
from regpath.prepare.formula import Node, call
from regpath.prepare.roles import Roles
from regpath.prepare.survival_target import (
    EVENT,
    IS_COPIES,
    STRATUM,
    TIME,
    Baseline,
    Survival,
    SurvivalAt,
    decide_survival,
)
from regpath.prepare.target import Target, TargetDecider
from regpath.scores.evaluation import Evaluation
from regpath.scores.survival_scores import SurvivalFolds, SurvivalRows, total_deviance
from regpath.solve.datafits.cox_likelihood import CoxDatafit, CoxLikelihood
from regpath.solve.datafits.row_blocks import HeldBlocks
from regpath.solve.designs.design import Design
from regpath.solve.inference import CoxRows, WaldRule
from regpath.solve.survival.partial_likelihood import PartialLikelihood
from regpath.solve.survival.risk_sets import RiskSets, Spells


@frozen
class Cox(Family):
    """Times to an event, some of them censored. Loss: minus the log partial likelihood."""

    ties: str

    name, title = "cox", "Cox"
    target_type = Survival
    needs: ClassVar = {"event": "the column that tells an event from a censored time"}
    has_intercept = streams = False
    couples_rows = True
    separated = "the earlier events from the rows that outlast them"
    metrics = ("deviance", "cindex")
    reported_scores = (*metrics, "deviance_explained", "calibration_slope")
    # Separated times gain for ever, but only by growing overconfident.
    negligible_loss = 1e-3
    held_out_figures = ("survival",)
    response_name = "Relative risk"
    ratio_name, eta_name = "hazard ratio", "log hazard"
    wald = WaldRule()

    def label_columns(self, roles: Roles) -> tuple[str, ...]:
        return tuple(roles.special[role] for role in ("event", "strata") if role in roles.special)

    def class_column(self, decider: TargetDecider) -> str:
        return decider.roles.special["event"]

    def decide_target(self, decider: TargetDecider) -> Target:
        return decide_survival(decider)

    def accepts_target(self, target: Target) -> bool:
        assert isinstance(target, Survival)
        n_strata = len(target.strata.classes) if target.strata else 1
        return not (target.classes or target.transform) and len(target.baselines) == n_strata > 0

    def degenerate_target(self, y: Array) -> str | None:
        return None if y[EVENT].any() else "censored, with no events"

    def linearised(self, target: Target, y: Array, offset: Array | None) -> Array:
        """Gives none: later entrants are censored sooner, which is no dependence among rows."""
        return y[:0]

    def _likelihood(self, y: Array, weights: Array) -> PartialLikelihood:
        copies = np.where(y[IS_COPIES], weights, 1) if self.ties == "efron" else None
        return PartialLikelihood(RiskSets.of(Spells(*y[:IS_COPIES])), weights, copies)

    def formulate(
        self,
        design: Design,
        y: Array,
        weights: Array,
        offset: Array | None,
        intercept: bool,
        jobs: int | None = 1,
    ) -> Formulation:
        rows = CoxDatafit.of(self._likelihood(y, weights), design, offset)
        datafit = CoxLikelihood(HeldBlocks(rows, jobs), np.zeros(design.n_features))
        return Formulation(datafit, np.zeros(1), datafit.null_deviance)

    def fitted_rows(self, design: Design, y: Array, weights: Array, eta: Array) -> CoxRows:
        return CoxRows(design, self._likelihood(y, weights), eta[0])

    def derivatives(self, y: Array, weights: Array) -> Derivatives:
        likelihood = self._likelihood(y, weights)

        def at(eta: Array) -> tuple[Array, Array]:
            expected = likelihood.expected(eta) / weights
            return expected - likelihood.sets.is_event, expected

        return at

    @np.errstate(over="ignore")
    def response(self, eta: Array) -> Array:
        """Gives the relative risk."""
        return np.exp(eta)

    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        return {"prediction": call("exp", etas[0])}

    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> SurvivalRows:
        weights = np.ones(y.shape[1]) if weights is None else weights
        offset = np.zeros(y.shape[1]) if offset is None else offset
        return SurvivalRows(self._likelihood, y, weights, offset, eta[:, 0])

    def evaluate_fold(
        self, alone: Evaluation, split: ScoredSplit, etas: Iterable[Array]
    ) -> SurvivalFolds:
        assert isinstance(alone, SurvivalRows)
        y, weights, offset, trains = split
        weights = np.ones(len(trains)) if weights is None else weights
        both, trained = (
            self._likelihood(y, weights),
            self._likelihood(y[:, trains], weights[trains]),
        )

        def added(eta: Array) -> Array:
            return total_deviance(both, eta) - total_deviance(trained, eta[:, trains])

        null = added(np.zeros((1, len(trains))) if offset is None else offset[None])
        by_model = np.concatenate([added(eta[:, 0]) for eta in etas])
        return SurvivalFolds([alone], by_model, float(null[0]))

    def fitted_target(self, target: Target, trained: Evaluation) -> Target:
        assert isinstance(target, Survival) and isinstance(trained, SurvivalRows)
        sets, steps = trained.partial.sets, trained.partial.log_hazards(trained.eta[0])
        codes, places = np.unique(trained.y[STRATUM].astype(int), return_inverse=True)
        last_times = np.full(len(codes), -np.inf)
        np.maximum.at(last_times, places, trained.y[TIME])
        bounds = np.append(np.searchsorted(sets.strata, codes), len(sets))
        baselines = {}
        for code, last_time, own in zip(codes, last_times, map(slice, bounds, bounds[1:])):
            times, logs = sets.times[own].tolist(), np.logaddexp.accumulate(steps[own]).tolist()
            baselines[int(code)] = Baseline(tuple(times), tuple(logs), float(last_time))
        return target.with_baselines(baselines)

    def forecast(self, target: Target, at: tuple[float, ...], notes: Notes) -> Forecast:
        assert isinstance(target, Survival)
        shortest = int(np.argmin([baseline.last_time for baseline in target.baselines]))
        baseline, strata = target.baselines[shortest], target.strata
        if late := [f"{time:g}" for time in compress(at, baseline.is_beyond(at))]:
            where = f" in the stratum '{strata.classes[shortest]}'" if strata else ""
            rows = " for it, as for any stratum that ends too soon" if strata else ""
            notes.notice(
                "beyond_follow_up",
                f"No training row{where} was followed beyond {baseline.last_time:g}, so survival "
                f"at {', '.join(late)} is left empty{rows}.",
            )
        return SurvivalAt(target, at)
