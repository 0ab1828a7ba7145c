"""Cross-validates the candidates on some rows, and chooses among them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import TIE, Array
from regpath.data.rows import HeldRows, RowSet, given_folds
from regpath.data.split_labels import ByRank, SplitLabels
from regpath.data.splits import FOLDS, Folds, make_folds, require_every_class
from regpath.errors import RegpathError
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.grid import extended, grid_size, make_grid, require_room_for_grid
from regpath.fitting.held_out import HeldOutScores, Predictor, n_plotted_rows, score_rows
from regpath.fitting.predictors import predictor_of
from regpath.fitting.problem import Problem
from regpath.fitting.solutions import solve_path
from regpath.fitting.tuning.fold_fits import TUNED_BLENDS, FoldFitter, Grids
from regpath.fitting.tuning.stage_choice import PLAIN, Stage, supported_stage
from regpath.frozen import cached_property, frozen
from regpath.limits import require_memory
from regpath.names import count
from regpath.prepare.roles import Roles
from regpath.scores.score import SCORES
from regpath.scores.spread import mean_and_se, why_undefined
from regpath.settings.options import GridOptions, SplitOptions
from regpath.wording import option

UNUSED_ROW, TEST_ROW, FIRST_FOLD = range(3)
"""The values of `Tuning.marks`. A row in fold k has FIRST_FOLD + k."""
_MOST_EXTENSIONS = 3
_WORTHWHILE_GAIN = 1e-3
# Past this many coefficients, the folds of further repeats are fitted again at the chosen alpha.
MOST_KEPT = 20_000_000
# By the number of stages, the share of the work at which each starts. The second has the searches.
_PROGRESS = {1: (0.5, 1), 2: (0.15, 0.2, 1), 3: (0.15, 0.2, 0.85, 1)}


class Curve(NamedTuple):
    """The cross-validated score at each alpha, for one L1 ratio and blend."""

    ratio: float
    blend: float
    alphas: Array
    mean: Array
    se: Array
    first_candidate: int
    """The position of its first alpha among the candidates of all curves."""

    def best(self, metric: str) -> int:
        """Gives the position of the best alpha. A tie goes to the larger."""
        losses = np.nan_to_num(SCORES[metric].sign * self.mean, nan=np.inf)
        return int(np.argmax(losses <= losses.min() + TIE * abs(losses.min())))


@frozen
class Tuning:
    """The scores of all candidates, and the choice among them."""

    tuner: "Tuner"
    metric: str
    curves: list[Curve]
    null_score: float
    """The score of the intercept alone."""
    scored: list[HeldOutScores]
    """The held-out scores of each repeat."""
    repeats: list[Folds]
    kept: list[dict[int, Predictor]]
    """The folds' candidates, for as many repeats as there was room for."""
    first: FoldFitter
    """The fitter of the first repeat."""
    marks: Array
    """What became of each row, as (repeats, file rows)."""
    not_converged: tuple[int, int]
    """The number of solutions that did not converge, and of all."""
    extensions: int = 0
    stages: tuple[Stage, ...] = ()
    """With `auto`, the kinds of terms that were tried. This is the tuning of the one in use."""

    @property
    def candidate(self) -> int:
        """The chosen candidate's position among all."""
        return self.best[0].first_candidate + self.chosen

    @cached_property
    def fold_models(self) -> list[dict[int, Predictor]]:
        """For each repeat, each fold's model at the chosen alpha."""
        curve, jobs = self.best[0], self.tuner.jobs
        models = [{k: p.of_model(self.candidate) for k, p in each.items()} for each in self.kept]
        grids, at = (
            [(curve.ratio, curve.alphas[[self.chosen]])],
            self.tuner.blends.index(curve.blend),
        )
        for folds in self.repeats[len(models) :]:
            fits = self.first.with_folds(folds).fit_all(grids, jobs)
            models.append({k: fit.predictor.of_model(at) for fit, k in zip(fits, folds.scored)})
        return models

    def as_stage(self, name: str) -> Stage:
        (curve, _), score = self.best, SCORES[self.metric]
        by_fold = [[score.of(f)[0] for f in each.folds_of(self.candidate)] for each in self.scored]
        return Stage(
            name, float(curve.mean[self.chosen]), float(curve.se[self.chosen]), np.array(by_fold)
        )

    def refit(self, problem: Problem) -> Predictor:
        """Fits the chosen candidate to all the rows."""
        curve = self.best[0]
        solution = solve_path(problem, curve.alphas[[self.chosen]], curve.ratio)
        return predictor_of(problem, self.first.rows.reader.target, [(solution, curve.blend)])

    def chosen_scores(self) -> tuple[list[HeldOutScores], int]:
        """Gives each repeat's full scores, and the chosen candidate's position in them."""
        if not self.tuner.sums_up:
            return self.scored, self.candidate
        return [*map(partial(score_rows, self.first.rows), self.fold_models, self.repeats)], 0

    @property
    def sign(self) -> int:
        """The factor that makes the metric a loss."""
        return SCORES[self.metric].sign

    def as_loss(self, scores: Any) -> Any:
        """Scores as their distance from a perfect one."""
        return 1 - scores if self.sign < 0 else scores

    @property
    def best(self) -> tuple[Curve, int]:
        """The winning curve, and the position of its best alpha."""
        bests = [(curve, curve.best(self.metric)) for curve in self.curves]
        losses = np.nan_to_num([self.sign * curve.mean[at] for curve, at in bests], nan=np.inf)
        tied = compress(bests, losses <= losses.min() + TIE * abs(losses.min()))
        return max(tied, key=lambda pair: pair[0].alphas[pair[1]])

    @property
    def within_one_se(self) -> int | None:
        """The position of the largest alpha within a standard error of the best, if known."""
        curve, best = self.best
        if np.isnan(curve.se[best]):
            return None
        near = self.sign * curve.mean <= self.sign * curve.mean[best] + curve.se[best]
        return int(np.argmax(near))

    @property
    def chosen(self) -> int:
        """The position on the winning curve of the alpha that `rule` picks."""
        cautious = self.within_one_se if self.tuner.splits.rule == "1se" else None
        return self.best[1] if cautious is None else cautious

    @property
    def wants_smaller_alphas(self) -> bool:
        """Whether an automatic grid ends while the score still gains 0.1% in a factor of 3."""
        (curve, best), grid = self.best, self.tuner.grid
        if grid.alphas is not None or grid.grid_min or not 0 < best == len(curve.alphas) - 1:
            return False
        earlier = max(int(np.count_nonzero(curve.alphas >= 3 * curve.alphas[-1])) - 1, 0)
        losses, null = self.as_loss(curve.mean), self.as_loss(self.null_score)
        # A perfect fit gains for ever.
        negligible = self.tuner.builder.family.negligible_loss * null
        return bool(losses[earlier] - losses[-1] > max(_WORTHWHILE_GAIN * losses[-1], negligible))


@frozen
class Tuner:
    """Makes the folds of any rows, and cross-validates the candidates on them."""

    builder: ProblemBuilder
    grid: GridOptions
    splits: SplitOptions
    roles: Roles
    file_rows: int
    jobs: int | None

    @property
    def blends(self) -> tuple[float, ...]:
        return self.builder.spec.model.blends(TUNED_BLENDS)

    @property
    def sums_up(self) -> bool:
        """Whether the candidates' predictions are summed up, where the family would keep them."""
        assert self.splits.metric
        return not (self.builder.family.is_quadratic or SCORES[self.splits.metric].needs_rows)

    def tune(self, rows: RowSet, progress: Callable[[float], None]) -> tuple[Tuning, Problem]:
        """Cross-validates on these rows. Gives the tuning, and the problem of all of them."""
        searches = self.builder.spec.preparing.auto
        return (self._tune_stages if searches else self._tune_alpha)(rows, progress)

    def plain_stage(self, tuning: Tuning, progress: Callable[[float], None]) -> Stage:
        """Scores the model without `auto` on the folds of a tuning with it."""
        from regpath.fitting.auto.stages import plain_builder

        if (builder := plain_builder(self.builder, self.roles)) is None:
            return Stage(PLAIN, tuning.null_score, np.nan, np.empty((0, 0)))
        rows = tuning.first.rows
        assert isinstance(rows, HeldRows)
        plain = replace(self, builder=builder)._tune_alpha(rows.with_plan(builder.plan), progress)
        return plain[0].as_stage(PLAIN)

    def _tune_stages(
        self, rows: RowSet, progress: Callable[[float], None]
    ) -> tuple[Tuning, Problem]:
        from regpath.fitting.auto.stages import stage_builders

        assert isinstance(rows, HeldRows)
        progress(0)
        rows = replace(rows, already_read=rows.already_read or rows.sample())
        builders = dict(stage_builders(self.builder, rows, self.roles.counts_cases))
        tuned, stages = [], []
        for (name, builder), span in zip(builders.items(), pairwise(_PROGRESS[len(builders)])):
            own = partial(_progress_within, progress, span)
            tuned.append(replace(self, builder=builder)._tune_alpha(rows, own))
            stages.append(tuned[-1][0].as_stage(name))
        used = supported_stage(stages, tuned[0][0].as_loss)
        stages[used] = stages[used]._replace(is_used=True)
        return replace(tuned[used][0], stages=tuple(stages)), tuned[used][1]

    def _tune_alpha(
        self, rows: RowSet, progress: Callable[[float], None]
    ) -> tuple[Tuning, Problem]:
        builder, ratios = self.builder, self.builder.spec.model.ratios
        paths, n_repeats = len(ratios) * len(self.blends), self.splits.repeats
        candidates = paths * grid_size(self.grid)
        require_memory(
            n_repeats * (2 * len(rows) + n_plotted_rows(len(rows), candidates) * candidates),
            f"Keeping {count(n_repeats, 'repeat')}",
            f"Lower {option('repeats')}.",
        )
        repeats = self.folds(rows)
        kept_paths = paths * len(repeats[0].names)
        require_room_for_grid(self.grid, builder.plan.n_features, kept_paths)
        first = self.fitter(rows, repeats[0])
        problem = builder.build(rows, final=True, summary=first.whole())
        if first.merges and builder.needs_qr_factor(problem, final=False):
            first = self.fitter(rows, repeats[0], as_qr=True)
        grids = [
            (ratio, make_grid(self.grid, problem, ratio, builder.grid_span)) for ratio in ratios
        ]
        if not (builder.family.is_quadratic or self.sums_up):
            require_memory(
                2 * len(rows) * len(repeats) * paths * len(grids[0][1]),
                f"Keeping the predictions for {option('metric', self.splits.metric)}",
                f"Use {option('metric', builder.family.metrics[0])}, or fewer alphas.",
            )
        # A wide design is quick to build again, and would take up room beside those of the folds.
        kept = None if problem.is_wide and not builder.imputes_iteratively else problem
        del problem
        for extensions in range(_MOST_EXTENSIONS + 1):
            tuning = _cross_validate(self, first, repeats, grids, progress)
            if not tuning.wants_smaller_alphas or extensions == _MOST_EXTENSIONS:
                break
            winner = tuning.best[0].ratio
            grids = [(r, extended(alphas) if r == winner else alphas) for r, alphas in grids]
        return replace(tuning, extensions=extensions), kept or builder.build(rows, final=True)

    def fitter(self, rows: RowSet, folds: Folds, as_qr: bool = False) -> FoldFitter:
        return FoldFitter(self.builder, rows, folds, as_qr)

    def case_counts(self, rows: RowSet) -> Array | None:
        """Gives each row's number of cases, or None if the folds keep rows whole."""
        return rows.row_weights() if self.roles.counts_cases else None

    def folds(self, rows: RowSet) -> list[Folds]:
        """Makes the folds of each repeat."""
        labels, splits = SplitLabels.read(rows.scan, self.roles), self.splits
        if rows.reader.fold_column:
            repeats = [_folds_of_column(rows, labels)] * splits.repeats
        else:
            seeds = ((splits.seed, FOLDS, repeat) for repeat in range(splits.repeats))
            # A row that is left out alone is compared with the others, so it cannot be in both.
            is_whole = splits.folds == "loo" and self.builder.family.couples_rows
            starts, counts = rows.chunk_starts, None if is_whole else self.case_counts(rows)
            repeats = [
                make_folds(len(rows), splits.folds, labels, seed, "folds", starts, counts)
                for seed in seeds
            ]
        for folds in repeats:
            require_every_class(folds, labels, rows.reader.target)
        return repeats


def _progress_within(
    progress: Callable[[float], None], span: tuple[float, float], done: float
) -> None:
    progress(span[0] + done * (span[1] - span[0]))


def _folds_of_column(rows: RowSet, labels: SplitLabels) -> Folds:
    # Chunks read their own folds, so a pass to list them is made only to check the classes.
    folds = Folds(rows.reader.fold_levels)
    if not rows.chunk_starts or labels.classes is not None:
        names, listed = given_folds(rows)
        folds = Folds(names, ByRank(listed, rows.chunk_starts))
    if len(folds.names) < 2:
        raise RegpathError(
            f"'{rows.reader.fold_column}' puts every row in one fold, which leaves nothing to "
            "train on. Give it at least two values."
        )
    return folds


def _cross_validate(
    tuner: Tuner,
    first: FoldFitter,
    repeats: list[Folds],
    grids: Grids,
    progress: Callable[[float], None],
) -> Tuning:
    metric, names, n_folds = tuner.splits.metric, list(repeats[0].names), len(repeats[0].scored)
    assert metric
    marks = np.zeros((len(repeats), tuner.file_rows), np.min_scalar_type(len(names) + FIRST_FOLD))
    scored, done, not_converged = [], 0, 0
    kept: list[dict[int, Predictor]] = []
    n_values = 0
    for repeat, folds in enumerate(repeats):
        fitter = first.with_folds(folds) if repeat else first
        predictors = {}
        for fit, fold in zip(fitter.fit_all(grids, tuner.jobs), folds.scored):
            predictors[fold], done = fit.predictor, done + 1
            not_converged += fit.not_converged
            progress(done / (len(repeats) * n_folds))
        marked = [(marks[repeat], FIRST_FOLD)]
        scored.append(fitter.score(predictors, marked, tuner.sums_up))
        if n_values < MOST_KEPT:
            kept.append(predictors)
            n_values += sum(each.coefficients.coef.size for each in predictors.values())
    mean, se = np.mean([mean_and_se(one.by_fold(), metric) for one in scored], axis=0)
    if np.isnan(mean).all():
        raise RegpathError(why_undefined(metric))
    curves, start = [], 0
    for ratio, alphas in grids:
        for blend in tuner.blends:
            span = slice(start, start + len(alphas))
            curves.append(Curve(ratio, blend, alphas, mean[span], se[span], start))
            start = span.stop
    solved = not_converged, done * sum(len(alphas) for _, alphas in grids)
    return Tuning(
        tuner, metric, curves, float(mean[-1]), scored, repeats, kept, first, marks, solved
    )
