"""Each row's prediction by a model that did not see it, kept in flat memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.sample import Sample
from regpath.data.splits import Folds
from regpath.fitting.held_out import (
    Predictor,
    SidePass,
)
from regpath.fitting.spooled_list import SpooledList
from regpath.fitting.tuning.search import Tuning


class PredictedRows(NamedTuple):
    """Some rows, each with its fold and the prediction of that fold's model."""

    file_rows: Array
    folds: Array
    actual: Array
    eta: Array
    """The linear predictors, as (outputs, rows)."""
    weights: Array | None = None
    """If the folds share out a row's cases, those in its fold."""


def _predict(
    repeats: Sequence[tuple[Folds, dict[int, Predictor]]], block: Sample
) -> list[PredictedRows]:
    found = []
    for folds, models in repeats:
        rows, n_outputs = folds.dealt(block), next(iter(models.values())).coefficients.coef.shape[1]
        labels, eta = folds.of(rows), np.empty((n_outputs, len(rows)))
        for fold, sample in replace(rows, ranks=np.arange(len(rows))).by_label(labels, copy=True):
            if fold in models:
                (eta[:, sample.ranks],) = models[fold].eta(sample.inputs, sample.offset)
        is_scored = labels >= folds.scored.start
        parts = [part[..., is_scored] for part in (rows.file_rows, labels, rows.actual, eta)]
        weights = None if rows.weights is None else rows.weights[is_scored]
        found.append(PredictedRows(*parts)._replace(weights=weights))
    return found


class OutOfFold:
    """Each row's prediction by the model of the fold that left it out.

    Its `side_pass` fills it. It is read by repeat, and then in the file's order.
    """

    def __init__(self) -> None:
        self._runs = SpooledList[PredictedRows]()
        self._repeats = 0

    def side_pass(self, tuning: Tuning) -> SidePass:
        repeats = list(zip(tuning.repeats, tuning.fold_models))
        return SidePass(partial(_predict, repeats), self._add)

    def _add(self, by_repeat: list[PredictedRows]) -> None:
        self._repeats = len(by_repeat)
        for rows in by_repeat:
            self._runs.append(rows)

    def __iter__(self) -> Iterator[tuple[int, PredictedRows]]:
        """Yields runs of rows, each with its repeat from 1."""
        for repeat in range(self._repeats):
            for place in range(repeat, len(self._runs), self._repeats):
                yield repeat + 1, self._runs[place]
