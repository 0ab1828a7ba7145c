"""Scores rows in one pass: all by one predictor, or each fold's rows by that fold's."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.design_choice import design_of, row_width, unseen_inputs
from regpath.data.rows import RowSet, Work, block_rows
from regpath.data.sample import Sample, SampleReader
from regpath.data.splits import Folds
from regpath.families.family import Family, ScoredSplit
from regpath.frozen import frozen
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Inputs, Plan
from regpath.prepare.target import Smearing, Target
from regpath.scores.evaluation import Evaluation, pooled
from regpath.scores.spread import out_of_fold
from regpath.solve.params import Coefficients

_MOST_PLOTTED = 5_000
_MOST_PLOTTED_VALUES = 5_000_000


@frozen
class Predictor:
    """Several models on one preparation, without the features that none of them uses."""

    plan: Plan
    imputer: Imputer
    used: Array
    """The positions of the features that some model uses."""
    centres: Array
    coefficients: Coefficients
    """Those of the centred features. Uncentred, a column near 1e9 would lose its digits."""
    leverages: Array | None = None
    """How far each model overfits its training rows, if the target is transformed."""
    smearing: Smearing | None = None
    """The correction that gives a transformed target's mean. Only a single model has one."""

    def of_model(self, model: int) -> "Predictor":
        leverages = None if self.leverages is None else self.leverages[[model]]
        return replace(self, coefficients=self.coefficients.at(model), leverages=leverages)

    def eta(self, inputs: Inputs, offset: Array | None) -> Array:
        """Gives the linear predictors as (models, outputs, rows), and overwrites the inputs."""
        return next(self.etas(inputs, offset, len(self.coefficients)))

    def etas(self, inputs: Inputs, offset: Array | None, size: int) -> Iterator[Array]:
        """Yields `eta` for `size` models at a time."""
        plan, filled = self.plan, self.imputer.apply(inputs)
        # Taken first, as the design centres the numbers in place.
        unseen = unseen_inputs(plan, filled)
        design = design_of(plan, filled).restricted(self.used).shifted(-self.centres)
        for at in range(0, len(self.coefficients), size):
            eta = design.matvec(coef := self.coefficients.coef[at : at + size])
            for rows, some in unseen:
                values = plan.feature_values(some)[self.used]
                eta[..., rows] = coef @ (values - self.centres[:, None])
            eta += self.coefficients.intercept[at : at + size, :, None]
            yield eta if offset is None else eta + offset


@frozen
class Predictions:
    """An even sample of the scored rows, for figures."""

    actual: Array
    """The target, as (*Target.shape, rows)."""
    weights: Array
    predicted: Array
    """`Family.response` in the target's own units, as (outputs, rows)."""
    ranks: Array = field(default_factory=lambda: np.empty(0, int))
    """The rows' positions among those that were scored."""


class _PlottedRows:
    """Every candidate's predictions for the rows that figures show, in one array.

    Thousands of small arrays, kept between the blocks' large ones, would fragment the heap.
    """

    def __init__(self, rows: int, candidates: int, target: Target) -> None:
        self._values = np.empty((rows, math.prod(target.shape) + 2 + candidates * target.n_outputs))
        self._count = 0

    @property
    def rows(self) -> Array:
        """The rows so far. Each has its target, weight, candidates' predictions and rank."""
        return self._values[: self._count]

    def add(self, rows: Array) -> None:
        start, self._count = self._count, self._count + len(rows)
        self._values[start : self._count] = rows


@dataclass
class HeldOutScores:
    """The evaluations of some candidate models, fold by fold."""

    family: Family
    target: Target
    plotted: _PlottedRows
    fitted_scale: dict[int, list[Evaluation]] = field(default_factory=lambda: defaultdict(list))
    """Each fold's evaluations, on the scale that is fitted."""
    own_units: dict[int, list[Evaluation]] = field(default_factory=lambda: defaultdict(list))
    """The same in the target's own units, for a single model of a transformed target."""
    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)

    def absorb(self, other: "HeldOutScores") -> None:
        for mine, theirs in (
            (self.fitted_scale, other.fitted_scale),
            (self.own_units, other.own_units),
        ):
            for fold, parts in theirs.items():
                mine[fold] += parts
                if not parts[0].keeps_rows:
                    mine[fold] = [pooled(mine[fold])]
        self.plotted.add(other.plotted.rows)
        self.unseen += other.unseen

    def by_fold(self, in_own_units: bool = False) -> list[Evaluation]:
        by_fold = self.own_units if in_own_units else self.fitted_scale
        return [pooled(parts) for _, parts in sorted(by_fold.items())]

    def evaluation(self, candidate: int, in_own_units: bool = False) -> Evaluation:
        """Pools one candidate's evaluations over the folds."""
        by_fold = self.own_units if in_own_units else self.fitted_scale
        parts = (part for _, parts in sorted(by_fold.items()) for part in parts)
        return pooled([part.of_model(candidate) for part in parts])

    def folds_of(self, candidate: int, in_own_units: bool = False) -> list[Evaluation]:
        return [fold.of_model(candidate) for fold in self.by_fold(in_own_units)]

    def metrics(self, candidate: int, transformed: bool) -> dict[str, float]:
        """Gives one candidate's reported scores; on the fitted scale if `transformed`."""
        in_own_units = self.target.is_transformed and not transformed
        folds = self.folds_of(candidate, in_own_units)
        return out_of_fold(self.family.scores(self.target, pooled(folds), in_own_units), folds)

    def predictions(self, candidate: int) -> Predictions:
        columns, shape, n_outputs = self.plotted.rows.T, self.target.shape, self.target.n_outputs
        first = (width := math.prod(shape)) + 1 + candidate * n_outputs
        actual = columns[:width].reshape(*shape, columns.shape[1])
        predicted, ranks = columns[first:][:n_outputs].copy(), columns[-1].astype(int)
        return Predictions(actual.copy(), columns[width].copy(), predicted, ranks)


def _score_block(
    reader: SampleReader,
    predictors: Mapping[int, Predictor],
    folds: Folds | None,
    stride: int,
    candidates: int,
    sums_up: bool,
    besides: Work[Any] | None,
    block: Sample,
) -> tuple[HeldOutScores, Array, Array, Any]:
    """Scores a block. Also gives its file rows, their folds and the result of `besides`."""
    other = besides and besides(block)
    family, target = reader.family, reader.target
    block = folds.dealt(block) if folds else block
    labels = np.zeros(len(block), int) if folds is None else folds.of(block)
    plotted = _PlottedRows(int((block.ranks % stride == 0).sum()), candidates, target)
    scored = HeldOutScores(family, target, plotted, unseen=block.unseen)
    for fold, sample in block.by_label(labels):
        if fold not in predictors:
            continue
        eta = predictors[fold].eta(sample.inputs, sample.offset)
        measure = partial(family.evaluate, weights=sample.weights, offset=sample.offset)
        evaluation = measure(sample.target, eta=eta)
        if folds and family.couples_rows:
            trains = folds.train_for(labels, fold)
            both = block.subset(is_kept := trains | (labels == fold))
            etas = predictors[fold].etas(both.inputs, both.offset, block_rows(len(both)))
            split = ScoredSplit(both.target, both.weights, both.offset, trains[is_kept])
            evaluation = family.evaluate_fold(evaluation, split, etas)
        scored.fitted_scale[fold].append(evaluation.summed() if sums_up else evaluation)
        expected = partial(target.expected, smearing=predictors[fold].smearing)
        if target.is_transformed and candidates == 1:
            scored.own_units[fold].append(measure(sample.actual, eta=expected(eta)))
        if len(shown := np.flatnonzero(sample.ranks % stride == 0)):
            weights = np.ones(len(shown)) if sample.weights is None else sample.weights[shown]
            predicted = expected(family.response(eta[..., shown]))
            actual, ranks = sample.actual[..., shown], sample.ranks[shown]
            plotted.add(np.vstack([actual, weights, *predicted, ranks]).T)
    return scored, block.file_rows, labels, other


class SidePass(NamedTuple):
    """Other work on the same blocks, which spares a streamed file a pass."""

    work: Work[Any]
    """What to do to each block. It must leave the block as it is."""
    take: Callable[[Any], None]
    """Receives each block's result."""

    @staticmethod
    def joined(passes: Sequence["SidePass"]) -> "SidePass":
        def take(results: list[Any]) -> None:
            for each, result in zip(passes, results):
                each.take(result)

        return SidePass(partial(_each, [each.work for each in passes]), take)


def _each(works: Sequence[Work[Any]], block: Sample) -> list[Any]:
    return [work(block) for work in works]


def n_plotted_rows(rows: int, candidates: int) -> int:
    """Gives the most rows whose predictions are kept for figures."""
    return min(rows, _MOST_PLOTTED, max(_MOST_PLOTTED_VALUES // candidates, 1))


def _empty_scores(rows: RowSet, candidates: int, parts: int) -> tuple[HeldOutScores, int]:
    """Gives scores to fill, and the stride between plotted rows, each of up to `parts`."""
    reader, most = rows.reader, len(rows) * parts
    stride = -(-most // n_plotted_rows(most, candidates * reader.target.n_outputs))
    plotted = _PlottedRows(-(-len(rows) // stride) * parts, candidates, reader.target)
    return HeldOutScores(reader.family, reader.target, plotted), stride


def scoring_beside(
    rows: RowSet, predictors: Mapping[int, Predictor], folds: Folds
) -> tuple[HeldOutScores, SidePass]:
    """Gives empty scores for one model a fold, and the side pass that fills them."""
    whole, stride = _empty_scores(rows, 1, folds.most_parts)
    work = partial(_score_block, rows.reader, predictors, folds, stride, 1, False, None)
    return whole, SidePass(partial(_on_copy, work), lambda found: whole.absorb(found[0]))


def _on_copy(work: Work[Any], block: Sample) -> Any:
    return work(block.subset(np.ones(len(block), bool)))


def score_rows(
    rows: RowSet,
    predictors: Mapping[int, Predictor],
    folds: Folds | None = None,
    marks: Sequence[tuple[Array, int]] = (),
    sums_up: bool = False,
    besides: SidePass | None = None,
) -> HeldOutScores:
    """Scores each fold's rows by its predictor; without folds, all rows by predictor 0.

    For each (array, base) in `marks`, each file row's place in the array gets base + its fold. With
    `sums_up`, only sums are kept, and not the rows.
    """
    candidates = len(next(iter(predictors.values())).coefficients)
    reader, values = rows.reader, candidates * rows.reader.target.n_outputs
    parts = folds.most_parts if folds else 1
    whole, stride = _empty_scores(rows, candidates, parts)
    work = partial(
        _score_block,
        reader,
        predictors,
        folds,
        stride,
        candidates,
        sums_up,
        besides and besides.work,
    )
    widths = (row_width(each.plan) for each in predictors.values())
    size = block_rows(max(*widths, values) * parts)
    # Each fold's share of a block must be worth going through its coefficients.
    size = max(size, sum(len(each.used) for each in predictors.values()) // 2)
    size = len(rows) if folds and reader.family.couples_rows else size
    for scored, file_rows, labels, other in rows.map(work, size, "Scoring"):
        whole.absorb(scored)
        if besides:
            besides.take(other)
        for array, base in marks:
            array[file_rows] = base + labels
    return whole
