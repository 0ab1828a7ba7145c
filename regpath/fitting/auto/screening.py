"""Which columns and pairs the residuals call for, judged by their sums in a few coarse bins."""

import numpy as np

from regpath.arrays import TINY, Array
from regpath.fitting.auto.candidates import quantile_knots

_NUMBER_BINS, MOST_BINS = 7, 8
# Each cell's variance gets that of so many average rows, so that a few rows prove nothing.
_PRIOR_ROWS = 3
_MARGIN_SWEEPS = 3


def coarse_bins(values: Array, is_category: bool) -> Array:
    """Each row's bin: a seventh of a number's rows, or one of the commonest levels or the rest."""
    if is_category:
        ranks = np.argsort(np.argsort(-np.bincount(values), kind="stable"))
        return np.minimum(ranks, MOST_BINS - 1)[values]
    knots = quantile_knots(values, _NUMBER_BINS)
    if len(knots) < _NUMBER_BINS + 1:
        return np.searchsorted(knots, values)
    return np.searchsorted(knots[1:-1], values)


def _z_scores(sums: Array, variances: Array, prior: Array, fitted: Array | int) -> Array:
    """A chi-squared in standard deviations, from (outputs, ..., cells).

    `fitted` is the number of degrees of freedom that the sums have lost.
    """
    padded = variances + _PRIOR_ROWS * prior + TINY
    df = np.maximum((variances / padded).sum(axis=-1) - fitted, 1).sum(axis=0)
    return ((sums**2 / padded).sum(axis=(0, -1)) - df) / np.sqrt(2 * df)


def column_evidence(bins: Array, residuals: Array, variances: Array) -> Array:
    """How far the residuals depend on each column, from its `coarse_bins` as (columns, rows).

    The residuals are weighted. They and their variances are (outputs, rows).
    """
    sums, spreads = (
        np.array([[np.bincount(own, each, MOST_BINS) for own in bins] for each in values])
        for values in (residuals, variances)
    )
    return _z_scores(sums, spreads, variances.mean(axis=1)[:, None, None], 1)


def pair_evidence(bins: Array, residuals: Array, variances: Array) -> Array:
    """The same for each pair, beyond what its two columns explain, as (columns, columns).

    It follows FAST (Lou, Caruana, Gehrke and Hooker, 2013), as a chi-squared test on a grid.
    """
    n_columns, n_rows = bins.shape
    slots, places = np.unique(bins + MOST_BINS * np.arange(n_columns)[:, None], return_inverse=True)
    indicators = np.zeros((len(slots), n_rows), np.float32)
    indicators[places.reshape(bins.shape), np.arange(n_rows)] = 1

    def by_cell(values: Array) -> Array:
        """Sums as (outputs, columns, columns, bins, bins). One product gives all pairs'."""
        sums = np.zeros((len(values), *[n_columns * MOST_BINS] * 2))
        for own, each in zip(sums, values):
            scale = np.abs(each).max() or 1
            products = (indicators * (each / scale).astype(np.float32)) @ indicators.T
            own[np.ix_(slots, slots)] = products * scale
        return sums.reshape(-1, n_columns, MOST_BINS, n_columns, MOST_BINS).swapaxes(2, 3)

    sums, spreads = by_cell(residuals), by_cell(variances)
    for axis in (-1, -2) * _MARGIN_SWEEPS:
        shares = spreads / (spreads.sum(axis, keepdims=True) + TINY)
        sums = sums - shares * sums.sum(axis, keepdims=True)
    n_bins = np.bincount(slots // MOST_BINS)
    sums, spreads = (each.reshape(*each.shape[:3], -1) for each in (sums, spreads))
    prior = variances.mean(axis=1)[:, None, None, None]
    return _z_scores(sums, spreads, prior, n_bins[:, None] + n_bins - 1)
