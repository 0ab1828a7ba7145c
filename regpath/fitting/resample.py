"""One bootstrap resample: drawn, fitted from its raw rows, and scored."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from regpath.arrays import Array
from regpath.data.counted_cases import CountedCases, labels_at
from regpath.data.design_choice import row_width
from regpath.data.rows import HeldRows, RowSet
from regpath.data.sample import Sample
from regpath.data.split_labels import ByRank, SplitLabels
from regpath.data.splits import RESAMPLES, Folds, require_classes_in, require_every_class
from regpath.errors import RegpathError, refuse_if
from regpath.fitting.grid import make_grid
from regpath.fitting.held_out import Predictor, score_rows
from regpath.fitting.predictors import predictor_of
from regpath.fitting.problem import Problem
from regpath.fitting.smearing import smeared_alone
from regpath.fitting.solutions import Solutions, solve_path, solve_paths
from regpath.fitting.tuning.search import Tuner
from regpath.frozen import frozen
from regpath.scores.evaluation import CoupledEvaluation
from regpath.solve.objective import NoMinimumError
from regpath.wording import option

# Limits on the mismatched rows from which .632+ takes its no-information score.
_MOST_PAIRS, _MOST_VALUES = 250_000, 20_000_000
Scores = dict[str, float]
Found = TypeVar("Found")
# The Poisson distribution of a case's copies. More than these have a chance below 1e-18.
_CHANCES = np.exp(-1) / np.cumprod([1.0, *range(1, 20)])
# The ridge that stands in for an unpenalised fit of separated rows.
_SLIGHT_L2 = 1e-4


@frozen
class _MismatchedRows(HeldRows):
    """Rows that take their features from their partners, and so hold no information."""

    partners: HeldRows = field(kw_only=True)

    def sample(self, start: int = 0, size: int | None = None) -> Sample:
        return replace(super().sample(start, size), inputs=self.partners.sample(start, size).inputs)


def _mismatched(rows: HeldRows) -> HeldRows:
    """Pairs each row's target with every row's features, or of many rows with a random few."""
    n, weights = len(rows), rows.row_weights()
    most = min(_MOST_PAIRS, _MOST_VALUES // row_width(rows.reader.plan))
    shifts = np.arange(np.clip(most // n, 1, n))
    own = np.tile(np.arange(n), len(shifts))
    others = np.random.default_rng(0).permutation(n)[(own + np.repeat(shifts, n)) % n]
    paired = replace(rows.subset(own), weights=weights[own] * (weights / weights.mean())[others])
    return _MismatchedRows(**vars(paired), partners=rows.subset(others))


def draw_copies(n_rows: int, groups: Array | None, seed: int, resample: int) -> Array:
    """Draws a resample: how often each row is taken, by itself or with its group."""
    n_units = n_rows if groups is None else int(groups.max()) + 1
    drawn = np.random.default_rng((seed, RESAMPLES, resample)).integers(n_units, size=n_units)
    copies = np.bincount(drawn, minlength=n_units)
    return copies if groups is None else copies[groups]


class _Resample(NamedTuple):
    drawn: HeldRows
    omitted: HeldRows
    tuner: Tuner


class _Stated(NamedTuple):
    """A resample with its problem, and the one alpha at which that is to be solved."""

    resample: _Resample
    problem: Problem
    alphas: Array
    ratio: float
    blend: float


class Failure(NamedTuple):
    """Why a resample has no fit."""

    message: str = ""
    """The template of an error."""
    lacks_minimum: bool = False


class ResampleFit(NamedTuple):
    """What is kept of one resample's model."""

    followed: Any
    """What `Resampler.follow` takes from it."""
    alpha: float
    is_converged: bool
    scores: dict[str, list[Scores]]
    """The scores on the rows "drawn", "all" and "omitted".

    Each is in the target's own units and then, if it is transformed, on that scale.
    """
    predicted: Array
    """The predictions, as (outputs, watched rows)."""
    is_separated: bool
    """Whether the fit has no minimum. Then only the scores, of a slight ridge, are of use."""


@frozen
class _FixedFoldsTuner(Tuner):
    """A tuner whose folds were made beforehand, so that a row's copies share one."""

    given: list[Folds]

    def folds(self, rows: RowSet) -> list[Folds]:
        return self.given


def _coefficients(problem: Problem, coef: Array, rows: HeldRows) -> Array:
    return coef


@frozen
class Resampler:
    """Draws, fits and scores the resamples of some rows, each from its own seed."""

    tuner: Tuner
    tunes: bool
    rows: HeldRows
    labels: SplitLabels
    has_relative_weights: bool
    cases: CountedCases | None
    watched: Array
    """The positions of the rows whose predictions are kept."""
    follow: Callable[[Problem, Array, HeldRows], Any] = _coefficients
    """Gives what is kept of a model, from its coefficients as (outputs, features), and its rows."""

    def fit(self, resamples: Sequence[int]) -> list[ResampleFit | Failure]:
        """Fits some resamples, whose final models are solved together."""
        stated = [_attempt(self._state, resample) for resample in resamples]
        ready = [each for each in stated if isinstance(each, _Stated)]
        solved: Sequence[Solutions | None] = [None] * len(ready)
        if len(ready) > 1 and ready[0].alphas.all():
            # If one has no minimum, solving each alone shows which.
            with suppress(NoMinimumError, RegpathError):
                solved = solve_paths([(each.problem, each.alphas, each.ratio) for each in ready])
        fits = (_attempt(self._finish, *pair) for pair in zip(ready, solved))
        return [next(fits) if isinstance(each, _Stated) else each for each in stated]

    def _finish(self, stated: _Stated, solution: Solutions | None) -> ResampleFit:
        """Scores a resample's solution, and first finds it if it is not given."""
        (drawn, omitted, tuner), problem, alphas, ratio, blend = stated
        try:
            solution = solution or solve_path(problem, alphas, ratio)
            alpha, is_separated = float(alphas[0]), False
        except NoMinimumError:
            if tuner.builder.spec.model.penalty_kind.has_alpha:
                raise
            # These resamples overfit the most, so the scores would be too good without them.
            alpha, is_separated = 0.0, True
            solution, blend = solve_path(problem, np.array([_SLIGHT_L2]), 0), 1.0
        is_converged = is_separated or bool(solution.converged[0])
        predictor = predictor_of(problem, drawn.reader.target, [(solution, blend)])
        predictor = smeared_alone(drawn, predictor)
        coef = problem.original_units(problem.coefficients(solution.blended(blend))).coef[0]
        scores = _drawn_and_all(drawn, self.rows, predictor)
        if len(omitted):
            scores["omitted"] = _scores(omitted, predictor)
        followed, predicted = self.follow(problem, coef, drawn), self.predicted(predictor)
        return ResampleFit(followed, alpha, is_converged, scores, predicted, is_separated)

    def no_information(self, predictor: Predictor) -> list[Scores]:
        """Scores a model on mismatched rows. It is empty where rows have no loss of their own."""
        if self.rows.reader.family.couples_rows:
            return [{}]
        return _scores(_mismatched(self.rows), predictor)

    def predicted(self, predictor: Predictor) -> Array:
        """Predicts the watched rows, in the target's own units."""
        reader, sample = self.rows.reader, self.rows.subset(self.watched).sample()
        eta = predictor.eta(sample.inputs, sample.offset)
        return reader.target.expected(reader.family.response(eta), predictor.smearing)[0]

    def _draw(self, resample: int) -> _Resample:
        rows, cases, seed = self.rows, self.cases, self.tuner.splits.seed
        if cases is None:
            copies = draw_copies(len(rows), self.labels.groups, seed, resample)
            require_classes_in([copies > 0], self.labels, rows.reader.target)
            drawn, tuner = self._drawn(copies)
            return _Resample(drawn, rows.subset(copies == 0), tuner)
        if cases.can_be_listed:
            copies = draw_copies(len(cases.origins), None, seed, resample)
            return self._of_listed_cases(cases, copies)
        return self._of_many_cases(cases, np.random.default_rng((seed, RESAMPLES, resample)))

    def _of_listed_cases(self, cases: CountedCases, copies: Array) -> _Resample:
        """Makes the resample that a file with a row for each case would give."""
        origins, folds = cases.origins[copies > 0], []
        require_classes_in([cases.by_row(copies) > 0], self.labels, self.rows.reader.target)
        if self.tunes:
            distinct = self.rows.subset(origins).reweighted(np.ones(len(origins)))
            folds = self._tuner_for(copies > 0).folds(distinct)
        return self._of_parts(origins, copies[copies > 0], folds, cases.by_row(copies == 0))

    def _of_many_cases(self, cases: CountedCases, random: np.random.Generator) -> _Resample:
        """Draws a resample by counts alone, for cases that are too many to list.

        Each case's number of copies is independent (Hanley and MacGibbon, 2006).
        """
        rows, n_folds = self.rows, self.tuner.splits.folds
        by_copies = random.multinomial(cases.counts, _CHANCES)
        origins, fewer = np.nonzero(by_copies[:, 1:])
        counts, copies, folds = by_copies[origins, fewer + 1], fewer + 1, []
        is_drawn = by_copies[:, 0] < cases.counts
        require_classes_in([is_drawn], self.labels, rows.reader.target)
        if self.tunes and rows.reader.fold_column:
            folds = self.tuner.folds(rows.subset(origins))
        elif self.tunes:
            refuse_if(
                isinstance(n_folds, str),
                f"The weights count too many cases for {option('folds', n_folds)}. Use "
                f"{option('folds', 10)}.",
            )
            by_fold = random.multinomial(counts, np.full(int(n_folds), 1 / int(n_folds)))
            parts, labels = np.nonzero(by_fold)
            origins, counts, copies = origins[parts], by_fold[parts, labels], copies[parts]
            folds = [Folds([str(k + 1) for k in range(int(n_folds))], ByRank(labels))]
            require_every_class(folds[0], labels_at(self.labels, origins), rows.reader.target)
        return self._of_parts(origins, counts * copies, folds, by_copies[:, 0])

    def _of_parts(
        self, origins: Array, weights: Array, folds: list[Folds], omitted: Array
    ) -> _Resample:
        """Makes a resample of parts, each of which is all the copies of some cases of a row.

        Parts with the same row and folds merge.
        """
        keys = np.array([origins, *(each.listed for each in folds)])
        (origins, *labels), merged = np.unique(keys, axis=1, return_inverse=True)
        drawn = self.rows.subset(origins).reweighted(np.bincount(merged, weights))
        given = [Folds(each.names, ByRank(own)) for each, own in zip(folds, labels)]
        tuner = _FixedFoldsTuner(**vars(self.tuner), given=given)
        return _Resample(drawn, self.rows.reweighted(omitted.astype(float)), tuner)

    def _tuner_for(self, is_drawn: Array) -> Tuner:
        """Lowers the number of folds if needed, as a resample omits a third of the units."""
        groups, splits = self.labels.groups, self.tuner.splits
        n_units = int(is_drawn.sum()) if groups is None else len(np.unique(groups[is_drawn]))
        if isinstance(splits.folds, str) or splits.folds <= n_units:
            return self.tuner
        return replace(self.tuner, splits=replace(splits, folds=n_units))

    def _drawn(self, copies: Array) -> tuple[HeldRows, Tuner]:
        """Gives the drawn rows and their tuner: as weights, unless real copies would differ."""
        distinct, counts = self.rows.subset(copies > 0), copies[copies > 0]
        tuner = self._tuner_for(copies > 0)
        if not (tuner.builder.imputes_iteratively or self.has_relative_weights):
            drawn = self.rows.reweighted(self.rows.row_weights() * copies)
            given = tuner.folds(distinct) if self.tunes else []
            return drawn, _FixedFoldsTuner(**vars(tuner), given=given)
        origins = np.repeat(np.arange(len(distinct)), counts)
        copied = distinct.subset(origins)
        if self.has_relative_weights:
            weights = copied.sample().weights
            assert weights is not None
            scale = copied.reader.weight_scale / weights.mean()
            reader = replace(copied.reader, weight_scale=scale)
            copied = replace(copied, reader=reader, already_read=None)
        if not self.tunes:
            return copied, tuner
        # All copies of a row stay in one fold, or it would be scored by a model that had seen it.
        sample = distinct.sample()
        folds = [Folds(f.names, ByRank(f.of(sample)[origins])) for f in tuner.folds(distinct)]
        return copied, _FixedFoldsTuner(**vars(tuner), given=folds)

    def _state(self, resample: int) -> _Stated:
        rows, _, tuner = drawn = self._draw(resample)
        model = tuner.builder.spec.model
        if self.tunes:
            tuning, problem = tuner.tune(rows, lambda done: None)
            curve = tuning.best[0]
            alphas, ratio, blend = curve.alphas[[tuning.chosen]], curve.ratio, curve.blend
        else:
            problem, ratio = tuner.builder.build(rows, final=True), model.ratios[0]
            alphas, blend = make_grid(tuner.grid, problem, ratio), model.blends()[0]
        return _Stated(drawn, problem, alphas, ratio, blend)


def _attempt(step: Callable[..., Found], *arguments: object) -> Found | Failure:
    try:
        return step(*arguments)
    except NoMinimumError:
        return Failure(lacks_minimum=True)
    except RegpathError as error:
        return Failure(error.template)


def _drawn_and_all(
    drawn: HeldRows, rows: HeldRows, predictor: Predictor
) -> dict[str, list[Scores]]:
    family, target = rows.reader.family, rows.reader.target
    if not family.couples_rows:
        return {"drawn": _scores(drawn, predictor), "all": _scores(rows, predictor)}
    own, whole = (
        cast(CoupledEvaluation, score_rows(part, {0: predictor}).evaluation(0))
        for part in (drawn, rows)
    )
    parts = {"drawn": own.on_scale_of(whole), "all": whole}
    return {name: [family.scores(target, one, False)] for name, one in parts.items()}


def _scores(rows: HeldRows, predictor: Predictor) -> list[Scores]:
    scored = score_rows(rows, {0: predictor})
    scales = (False, True) if rows.reader.target.is_transformed else (False,)
    return [scored.metrics(0, transformed) for transformed in scales]
