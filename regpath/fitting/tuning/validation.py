"""What a cross-validation reports: its curves, fold scores, out-of-fold predictions and notes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regpath.arrays import Array
from regpath.data.dataset import Dataset
from regpath.fitting.grid import given_edge
from regpath.fitting.held_out import (
    HeldOutScores,
    Predictor,
    SidePass,
    scoring_beside,
)
from regpath.fitting.path import Path
from regpath.fitting.problem import Problem
from regpath.fitting.smearing import smeared
from regpath.fitting.solutions import solve_path
from regpath.fitting.tuning.out_of_fold import OutOfFold
from regpath.fitting.tuning.search import Curve, Tuning
from regpath.fitting.tuning.stage_choice import Stage
from regpath.fitting.tuning.timeline import Timeline
from regpath.frozen import frozen
from regpath.prepare.target import Smearing
from regpath.scores.evaluation import Evaluation
from regpath.scores.score import SCORES
from regpath.scores.spread import mean_and_se
from regpath.wording import option

# The share of the plain model's loss by which it must win to be called better.
_CLEAR = 0.1


@frozen
class FoldScores:
    """One model's evaluations, fold by fold."""

    fitted_scale: list[list[Evaluation]]
    """The evaluations on the scale that is fitted, by repeat and fold."""
    own_units: list[list[Evaluation]]
    """The same in the target's own units, which differ only if it is transformed."""

    @staticmethod
    def of(repeats: Sequence[HeldOutScores], candidate: int) -> "FoldScores":
        def evaluations(in_own_units: bool) -> list[list[Evaluation]]:
            by_fold = (scored.by_fold(in_own_units) for scored in repeats)
            return [[fold.of_model(candidate) for fold in folds] for folds in by_fold]

        fitted = evaluations(False)
        return FoldScores(fitted, evaluations(True) if repeats[0].target.is_transformed else fitted)

    def values(self, metric: str, in_own_units: bool = False) -> Array:
        """Gives a score as (repeats, folds)."""
        repeats = self.own_units if in_own_units else self.fitted_scale
        return np.array([[SCORES[metric].of(fold)[0] for fold in folds] for folds in repeats])

    def mean_and_se(self, metric: str, in_own_units: bool = False) -> tuple[float, float]:
        repeats = self.own_units if in_own_units else self.fitted_scale
        mean, se = np.mean([mean_and_se(folds, metric) for folds in repeats], axis=0)
        return float(mean[0]), float(se[0])


@frozen
class Validation:
    """The result of a cross-validation, without the data that it was made from."""

    metric: str
    curves: list[Curve]
    n_nonzero: list[Array]
    """For each curve, the number of features that all training rows select at each alpha."""
    winner: int
    """The position of the best curve. `best` and `within_one_se` are positions on it."""
    best: int
    within_one_se: int | None
    null_score: float
    n_folds: int
    fold_names: list[str]
    marks: Array
    fold_scores: FoldScores
    """The folds' scores at the chosen alpha."""
    out_of_fold: OutOfFold
    """The held-out predictions at the chosen alpha."""
    smearings: list[dict[int, Smearing]]
    """The smearing of a transformed target, by repeat and fold."""
    nested: FoldScores | None
    """The scores of the outer folds, if there are any."""
    splits_cases: bool
    """Whether a row is in several folds, which `marks` cannot say."""
    stages: tuple[Stage, ...]
    """With `auto`, the kinds of terms that were tried. A study puts the plain model first."""
    timeline: Timeline | None = None
    """The plotted predictions with their times, if the folds follow time."""

    @staticmethod
    def of(
        tuning: Tuning,
        problem: Problem,
        path: Path,
        out_of_fold: OutOfFold,
        nested: HeldOutScores | None,
    ) -> "Validation":
        winner, best = tuning.best
        counts = {winner.ratio: path.stats["n_nonzero"]}
        for curve in tuning.curves:
            if curve.ratio not in counts:
                params = solve_path(problem, curve.alphas, curve.ratio).params
                counts[curve.ratio] = problem.coefficients(params).is_nonzero.sum(axis=1)
        return Validation(
            tuning.metric,
            tuning.curves,
            [counts[curve.ratio] for curve in tuning.curves],
            [curve is winner for curve in tuning.curves].index(True),
            best,
            tuning.within_one_se,
            tuning.null_score,
            len(tuning.repeats[0].scored),
            list(tuning.repeats[0].names),
            tuning.marks,
            FoldScores.of(tuning.scored, tuning.candidate),
            out_of_fold,
            [{k: p.smearing for k, p in each.items() if p.smearing} for each in tuning.kept],
            FoldScores.of([nested], 0) if nested else None,
            bool(tuning.repeats[0].cases),
            tuning.stages,
        )

    @property
    def curve(self) -> Curve:
        return self.curves[self.winner]

    @property
    def alpha_min(self) -> float:
        return float(self.curve.alphas[self.best])

    @property
    def alpha_1se(self) -> float | None:
        return None if self.within_one_se is None else float(self.curve.alphas[self.within_one_se])


def note_tuning(dataset: Dataset, tuning: Tuning) -> None:
    """Notes a best alpha at the grid's edge, no gain, or a missing standard error."""
    (curve, best), notes, grid = tuning.best, dataset.notes, tuning.tuner.grid
    if tuning.extensions:
        notes.notice(
            "grid_extended",
            f"Extended the grid down to {curve.alphas[-1]:.3g}, as the smallest alpha won.",
        )
    at_top = given_edge(grid, curve.alphas, 0, "chosen") if tuning.chosen == 0 else None
    if warning := given_edge(grid, curve.alphas, best) or at_top:
        notes.warn("grid_edge", warning)
    elif tuning.wants_smaller_alphas and not tuning.stages:
        notes.warn(
            "grid_edge",
            f"The best alpha is still at the edge of the grid. Try {option('penalty', 'none')}, "
            f"or a smaller {option('grid_min')}.",
        )
    elif 0 < best == len(curve.alphas) - 1 and not tuning.stages:
        notes.notice("little_penalty", "The smallest alpha is best, and the curve is flat there.")
    if tuning.sign * (curve.mean[best] - tuning.null_score) >= 0:
        notes.notice("no_gain", "No alpha predicts better than a model without features.")
    if tuning.within_one_se is None and len(tuning.repeats[0].scored) > 1:
        pooling = f"Too few folds can give {tuning.metric}, so it has no standard error."
        notes.notice("pooled_metric", pooling)
        if tuning.tuner.splits.rule == "1se":
            notes.warn(
                "no_standard_error",
                f"{option('rule', '1se')} needs a standard error, so the best alpha is used. Use "
                f"fewer folds, or another {option('metric')}.",
            )


def note_plain_model(dataset: Dataset, tuning: Tuning) -> None:
    """Warns if the model without `auto`, which is the first stage, is clearly better."""
    plain, used = tuning.stages[0], next(stage for stage in tuning.stages if stage.is_used)
    of_plain, of_used = tuning.as_loss(plain.mean), tuning.as_loss(used.mean)
    if plain.by_fold.size and of_used - of_plain > max(used.error_beside(plain), _CLEAR * of_plain):
        dataset.notes.warn(
            "plain_is_better",
            f"The plain model scores better on the same folds: {tuning.metric} {plain.mean:.4g} "
            f"against {used.mean:.4g}. Most likely its lines go on beyond the training range, "
            f"where curves stay flat. Leave {option('auto', True)} out.",
        )


def with_smearing(tuning: Tuning, final: Predictor) -> tuple[Tuning, Predictor, list[SidePass]]:
    """Smears the chosen models of a transformed target, to score them in its own units.

    Gives the tuning with that candidate alone, the model of all rows, and side passes. The tuning
    has its scores once those have gone over the training rows.
    """
    rows = tuning.first.rows
    if not rows.reader.target.is_transformed:
        return tuning, final, []
    whole, *kept = smeared(rows, [(None, {0: final}), *zip(tuning.repeats, tuning.fold_models)])
    scored, passes = zip(*(scoring_beside(rows, *each) for each in zip(kept, tuning.repeats)))
    curves = [
        curve._replace(first_candidate=curve.first_candidate - tuning.candidate)
        for curve in tuning.curves
    ]
    return replace(tuning, curves=curves, kept=kept, scored=list(scored)), whole[0], list(passes)
