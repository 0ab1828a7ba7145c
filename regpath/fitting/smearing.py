"""Learns from a model's training residuals how to predict the mean of a transformed target.

This is Duan's (1983) smearing: the mean, over the residuals e, of the inverse of eta + e.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.design_choice import row_width
from regpath.data.rows import RowSet, block_rows
from regpath.data.sample import Sample, SampleReader
from regpath.data.splits import Folds, even_sample
from regpath.fitting.held_out import Predictor
from regpath.prepare.target import Smearing, Target

MOST_ROWS_FOR_FOLDS = 50_000
"""The size of the sample that the folds of a tall file share, as each goes over nearly all rows."""

Models = tuple[Folds | None, Mapping[int, Predictor]]
"""Some folds and the one model of each; or None, and the model of all rows under 0."""


class _ResidualSums(NamedTuple):
    """Weighted sums of some rows' residuals e, for each output."""

    weight: float
    powers: Array
    """The sums of e, of e², of the centred fit, and of its product with e."""
    log_exp: Array
    """The log of the sum of exp(e)."""

    @staticmethod
    def of(reader: SampleReader, predictor: Predictor, sample: Sample) -> "_ResidualSums":
        (eta,) = predictor.eta(sample.inputs, sample.offset)
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        e, fit = sample.target - eta, eta - predictor.coefficients.intercept.T
        top = e.max(axis=1)
        log_exp = top + np.log(np.exp(e - top[:, None]) @ weights)
        return _ResidualSums(weights.sum(), np.array([e, e * e, fit, fit * e]) @ weights, log_exp)

    def merged(self, other: "_ResidualSums") -> "_ResidualSums":
        log_exp = np.logaddexp(self.log_exp, other.log_exp)
        return _ResidualSums(self.weight + other.weight, self.powers + other.powers, log_exp)

    def smearing(self, target: Target, leverage: float) -> Smearing:
        mean, square, fit, product = self.powers / self.weight
        variance = np.maximum(square - mean**2, 0)
        hidden = _hidden_variance(variance, product - fit * mean, leverage)
        log_factor = self.log_exp - np.log(self.weight) + hidden / 2
        return target.smearing(mean, variance + hidden, log_factor)


def _hidden_variance(variance: Array, covariance: Array, leverage: float) -> Array:
    """Estimates how much more new rows' residuals vary than training ones. That is taken as normal.

    A left-out row's residual is about e / (1 - leverage), as in generalised cross-validation
    (Golub, Heath and Wahba, 1979). But no more is missing from the mean than the target's variance
    less that of the left-out fits. So least squares, whose fits vary too much, gets nothing.
    """
    growth = 1 / (1 - leverage)
    left_out = variance * growth**2
    unexplained = variance * growth * (2 - growth) + 2 * covariance * growth
    return np.maximum(np.minimum(left_out, unexplained) - variance, 0)


def _of_block(
    reader: SampleReader, groups: Sequence[Models], share: float, block: Sample
) -> dict[tuple[int, int], _ResidualSums]:
    return {
        (group, fold): _ResidualSums.of(reader, models[fold], sample)
        for group, (folds, models) in enumerate(groups)
        for fold, sample in _training_rows(folds, share, block)
    }


def _training_rows(
    folds: Folds | None, share: float, block: Sample
) -> Iterator[tuple[int, Sample]]:
    """Yields each fold that trains on some of the block, with a copy of those rows."""
    if folds is None:
        yield 0, block.subset(np.ones(len(block), bool))
        return
    block = folds.dealt(block)
    labels, is_sampled = folds.of(block), even_sample(block.ranks, share)
    for fold in folds.scored:
        if (trains := folds.train_for(labels, fold)).any():
            sampled = trains & is_sampled
            yield fold, block.subset(sampled if sampled.any() else trains)


def smeared(rows: RowSet, groups: Sequence[Models]) -> list[dict[int, Predictor]]:
    """Gives each model the smearing of its own training rows. One pass serves them all."""
    reader = rows.reader
    if not reader.target.is_transformed:
        return [dict(models) for _, models in groups]
    work = partial(_of_block, reader, groups, MOST_ROWS_FOR_FOLDS / len(rows))
    totals: dict[tuple[int, int], _ResidualSums] = {}
    for found in rows.map(work, block_rows(row_width(reader.plan)), "Smearing"):
        for key, part in found.items():
            totals[key] = totals[key].merged(part) if key in totals else part

    def with_smearing(predictor: Predictor, residuals: _ResidualSums) -> Predictor:
        leverage = 0 if predictor.leverages is None else predictor.leverages.item()
        return replace(predictor, smearing=residuals.smearing(reader.target, leverage))

    return [
        {fold: with_smearing(each, totals[group, fold]) for fold, each in models.items()}
        for group, (_, models) in enumerate(groups)
    ]


def smeared_alone(rows: RowSet, predictor: Predictor) -> Predictor:
    """Gives one model of all these rows its smearing."""
    return smeared(rows, [(None, {0: predictor})])[0][0]
