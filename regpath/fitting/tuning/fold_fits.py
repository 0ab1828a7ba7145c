"""Trains and solves every fold, in parallel: from merged summaries where it can, else from rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.passes import FoldPasses, Passes, SharedPasses
from regpath.data.rows import HeldRows, RowSet
from regpath.data.sample import Sample
from regpath.data.splits import Folds
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.held_out import HeldOutScores, Predictor, score_rows
from regpath.fitting.predictors import predictor_of
from regpath.fitting.problem import Problem
from regpath.fitting.solutions import solve_paths
from regpath.fitting.sufficient_statistics import SufficientStatistics, summarise
from regpath.fitting.workers import map_fits
from regpath.frozen import frozen
from regpath.limits import fits_in_memory, require_memory
from regpath.parallel import single_blas_thread

# More folds than this share a summary with their neighbours, as in leave-one-out.
_MOST_BINS = 32
_SHARING_A_PASS = 10
# With fewer features, a fit from summaries is mostly Python, which threads would queue for.
# Ridge's decomposition lets go of the interpreter's lock, and an active set's steps do not.
_THREADS_FOR_RIDGE, _THREADS_FOR_ACTIVE_SET = 200, 600
# In fewer rows, the same holds for a search for terms.
_THREADS_FOR_SEARCHES = 20_000

TUNED_BLENDS = (1.0, 0.75, 0.5, 0.25, 0.0)

Grids = Sequence[tuple[float, Array]]
"""Each L1 ratio with its alphas."""


class FoldFit(NamedTuple):
    predictor: Predictor
    """The candidates, ordered by ratio, blend and alpha, and last the intercept alone."""
    not_converged: int


@frozen
class _Bins:
    """Groups neighbouring folds into `count` bins, each of which gets one summary."""

    folds: Folds
    count: int

    def of_labels(self, labels: Any) -> Any:
        return labels * self.count // len(self.folds.names)

    def __call__(self, sample: Sample) -> Iterator[tuple[int, Sample]]:
        sample = self.folds.dealt(sample)
        return sample.by_label(self.of_labels(self.folds.of(sample)))


class FoldFitter:
    """Builds, solves and scores the folds of one repeat."""

    def __init__(
        self, builder: ProblemBuilder, rows: RowSet, folds: Folds, as_qr: bool = False
    ) -> None:
        self.builder, self.rows, self.folds, self.as_qr = builder, rows, folds, as_qr
        count, size = (
            len(folds.names),
            (builder.plan.n_features + len(builder.plan.gap_places)) ** 2,
        )
        self.summaries: dict[int, SufficientStatistics] = {}
        self.merges = builder.can_merge(len(rows))
        if isinstance(rows, HeldRows):
            count = min(count, _MOST_BINS)
            self.merges = self.merges and fits_in_memory(4 * count * size)
        elif self.merges:
            require_memory(4 * count * size, f"Streaming {count:,} folds", "Use fewer folds.")
        self.bins = _Bins(folds, count)
        if self.merges:
            self.summaries = dict(sorted(summarise(rows, as_qr, bins=self.bins).items()))

    def with_folds(self, folds: Folds) -> "FoldFitter":
        return FoldFitter(self.builder, self.rows, folds, self.as_qr)

    def whole(self) -> SufficientStatistics | None:
        """Gives the summary of all the rows, or None if the folds have no summaries."""
        parts = list(self.summaries.values())
        return SufficientStatistics.merged(self.builder.plan, parts) if parts else None

    def build(self, fold: int) -> Problem:
        """Builds the problem of a fold's training rows."""
        rows, folds, builder = self.rows, self.folds, self.builder
        own_bin, imputer, parts = self.bins.of_labels(fold), None, []
        if isinstance(rows, HeldRows):
            if not self.merges:
                return builder.build(rows.training_for(folds, fold), final=False)
            if builder.needs_rows_to_impute(final=False):
                imputer = builder.imputer_from_rows(rows.training_for(folds, fold), final=False)
            in_own_bin = self.bins.of_labels(np.arange(len(folds.names))) == own_bin
            if len(neighbours := rows.training_for(folds, fold, in_own_bin)):
                parts.append(summarise(neighbours, self.as_qr)[0])
        parts += [
            part for at, part in self.summaries.items() if folds.train_for(np.array(at), own_bin)
        ]
        return builder.build_merged(SufficientStatistics.merged(builder.plan, parts), imputer)

    def fit(self, grids: Grids, folds: Sequence[int]) -> list[FoldFit]:
        """Fits some folds together."""
        return self._solved(grids, [self.build(fold) for fold in folds])

    def _fit_streamed(self, grids: Grids, fold: int, passes: Passes) -> FoldFit:
        own = FoldPasses(passes, self.folds, fold)
        return self._solved(grids, [self.builder.build_streamed(self.rows, own, final=False)])[0]

    def _solved(self, grids: Grids, problems: list[Problem]) -> list[FoldFit]:
        problems = [
            replace(problem, objective=replace(problem.objective, only_predicts=True))
            for problem in problems
        ]
        by_ratio = [
            solve_paths([(each, alphas, ratio) for each in problems]) for ratio, alphas in grids
        ]
        blends, target = self.builder.spec.model.blends(TUNED_BLENDS), self.rows.reader.target
        return [
            FoldFit(
                predictor_of(problem, target, [*product(paths, blends)], and_intercept=True),
                sum(int((~solutions.converged).sum()) for solutions in paths),
            )
            for problem, *paths in zip(problems, *by_ratio)
        ]

    def score(
        self, predictors: Mapping[int, Predictor], marks: Sequence[tuple[Array, int]], sums_up: bool
    ) -> HeldOutScores:
        return score_rows(self.rows, predictors, self.folds, marks, sums_up)

    def _repays_threads(self, grids: Grids) -> bool:
        if self.builder.plan_of:
            return len(self.rows) >= _THREADS_FOR_SEARCHES
        if not self.merges or self.builder.needs_rows_to_impute(final=False):
            return True
        selects = any(ratio for ratio, _ in grids)
        fewest = _THREADS_FOR_ACTIVE_SET if selects else _THREADS_FOR_RIDGE
        return self.builder.plan.n_features >= fewest

    def fit_all(self, grids: Grids, jobs: int | None) -> Iterator[FoldFit]:
        """Yields every scored fold's fit, in order. Streamed folds share their passes."""
        scored = self.folds.scored
        jobs = 1 if jobs is None and not self._repays_threads(grids) else jobs
        if self.merges or isinstance(self.rows, HeldRows):
            fit = partial(self.fit, grids)
            yield from map_fits(fit, scored, self.builder, len(self.rows), jobs)
            return
        import scipy.linalg  # noqa: F401

        for first in range(0, len(scored), _SHARING_A_PASS):
            shared, some = SharedPasses(self.rows), scored[first : first + _SHARING_A_PASS]
            with single_blas_thread():
                yield from shared.run(
                    [partial(self._fit_streamed, grids, fold, shared) for fold in some]
                )
