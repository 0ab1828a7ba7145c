"""`at`: the scores of a survival model's forecasts at some times, as `brier_<time>`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.rows import HeldRows, RowSet
from regpath.data.splits import Folds
from regpath.errors import refuse_if
from regpath.fitting.held_out import Predictor
from regpath.frozen import frozen
from regpath.model.fitted import FittedModel
from regpath.notes import Notes
from regpath.prepare.survival_target import IS_COPIES, STRATUM, Survival
from regpath.prepare.target import Target
from regpath.scores.evaluation import Evaluation
from regpath.scores.survival_brier import brier_scores
from regpath.scores.survival_scores import SurvivalRows
from regpath.solve.survival.risk_sets import Spells
from regpath.wording import option


@frozen
class TimedScores:
    """Scores a model at the times that were asked for. Without times it gives no scores."""

    fitted: Target | None = None
    read_as: Target | None = None
    """The target whose codes the rows' strata have. The fitted one may lack some strata."""
    at: tuple[float, ...] = ()

    @staticmethod
    def of(model: FittedModel, read_as: Target, at: Sequence[float], notes: Notes) -> "TimedScores":
        if model.asked_at(at := tuple(dict.fromkeys(at)), notes).forecast is None:
            return TimedScores()
        assert isinstance(model.target, Survival)
        refuse_if(
            model.target.start,
            f"{option('at')} scores survival from time 0, and with {option('start')} rows enter "
            f"later, so their censoring cannot be weighted. Leave {option('at')} out.",
        )
        return TimedScores(model.target, read_as, at)

    def __call__(self, rows: Evaluation) -> dict[str, float]:
        if not self.at:
            return {}
        assert isinstance(rows, SurvivalRows)
        return self._scores(rows.y, rows.weights, self._survival(self.fitted, rows.y, rows.eta[0]))

    def out_of_fold(
        self, rows: RowSet, repeats: Sequence[Folds], models: Sequence[dict[int, Predictor]]
    ) -> dict[str, float]:
        """Scores each fold by its own model and baseline hazard, as a mean over the repeats."""
        if not self.at:
            return {}
        assert isinstance(rows, HeldRows)
        each = [*map(partial(self._of_repeat, rows), repeats, models)]
        return {name: float(np.mean([one[name] for one in each])) for name in each[0]}

    def _of_repeat(
        self, rows: HeldRows, folds: Folds, models: dict[int, Predictor]
    ) -> dict[str, float]:
        reader, dealt, parts = rows.reader, folds.dealt(rows.sample()), []
        labels = folds.of(dealt)
        for fold, held in dealt.by_label(labels, copy=True):
            if fold not in models:
                continue
            trains = dealt.subset(folds.train_for(labels, fold))
            eta = models[fold].eta(trains.inputs, trains.offset)
            trained = reader.family.evaluate(trains.target, trains.weights, trains.offset, eta)
            fitted = reader.family.fitted_target(reader.target, trained)
            eta = models[fold].eta(held.inputs, held.offset)[0, 0]
            weights = np.ones(len(held)) if held.weights is None else held.weights
            parts.append((held.target, weights, self._survival(fitted, held.target, eta)))
        return self._scores(*(np.concatenate(each, axis=-1) for each in zip(*parts)))

    @np.errstate(over="ignore")
    def _survival(self, fitted: Target | None, y: Array, eta: Array) -> Array:
        """Gives the chances of survival as (times, rows); NaN in a stratum without a baseline."""
        assert isinstance(fitted, Survival) and isinstance(self.read_as, Survival)
        own, read = (t.strata.classes if t.strata else ("",) for t in (fitted, self.read_as))
        known = {name: each.log_hazard(self.at) for name, each in zip(own, fitted.baselines)}
        logs = np.array([known.get(name, np.full(len(self.at), np.nan)) for name in read]).T
        return np.exp(-np.exp(logs[:, y[STRATUM].astype(int)] + eta))

    def _scores(self, y: Array, weights: Array, survival: Array) -> dict[str, float]:
        scores = brier_scores(Spells(*y[:IS_COPIES]), weights, survival, self.at)
        names = (f"brier_{str(float(time)).removesuffix('.0')}" for time in self.at)
        return dict(zip(names, scores.tolist()))
