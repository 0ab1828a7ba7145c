"""Learns each feature's penalty factor, from how much its term matters.

A block's prior variance is estimated by automatic relevance determination (MacKay, 1992), in a
quadratic approximation of the loss. Coefficients are in units of the standard error that each would
have alone, so a variance is a ratio of signal to noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regpath.arrays import TINY, Array
from regpath.fitting.auto.candidates import Candidate, is_product
from regpath.fitting.auto.even_basis import EvenBasis

_ROUNDS = 4
# A block's variance is drawn to what its kind and its columns' importance lead one to expect, as
# if by so many more degrees of freedom. By kind alone, one strong line would free all the others.
_PRIOR_DF = 1.0
# A pair's variance starts at this share of a curve's.
_FIRST_PAIR_SHARE = 0.01
# It outweighs the rounding of single precision.
_RIDGE = 1e-4
# No variance falls to 0, from which it could not come back.
_LEAST_VARIANCE = 1e-4
# With these scales, the best alpha is about the gradients' noise for both kinds of feature.
_EVEN_SCALE, _FOUND_SCALE = 0.85, 3**0.5
# A found product pays more, as it was the best of so many.
_FOUND_PRODUCT = 1.3
# No feature is nearly free, as the variances are only estimates.
_CHEAPEST = 0.15
DEAREST = 3.0
"""The factor of a feature that neither the search nor its term's relevance speaks for."""


class WorkingResponse(NamedTuple):
    """A weighted least squares that stands for the loss, around some fit."""

    weights: Array
    """By row. They sum to 1."""
    scores: Array
    """As (outputs, rows). A centred feature's products with them sum to its z-score."""
    explained: float
    """How far the fit lowers an output's sum of squares, in units of the noise's variance."""


class Pilot(NamedTuple):
    """What a fit says before it goes on to fit noise."""

    response: WorkingResponse
    importance: Array
    """By column, about the square of its z-score. All are positive."""


def learnt_factors(
    even: EvenBasis, found: Sequence[Candidate], found_values: Array, pilot: Pilot
) -> dict[Candidate, float]:
    """The factors of the features that a search `found`, and of the even ones that could enter.

    An even feature's is inverse to its prior standard deviation. A found one's follows the size of
    what the even ones leave of it, so that the lasso judges it by what it adds to them.
    It overwrites the values of both.
    """
    gram, z_scores, across = _moments(even.values, found_values, pilot.response)
    variances = _prior_variances(even, gram, z_scores, pilot)
    left = _unexplained(gram + np.diag(1 / variances), across, found_values)
    factors = {
        each: _FOUND_SCALE * size * (_FOUND_PRODUCT if is_product(each) else 1)
        for each, size in zip(found, np.sqrt(left).tolist())
    }
    for each, factor in zip(even.candidates, (_EVEN_SCALE / np.sqrt(variances)).tolist()):
        if factor < factors.get(each, DEAREST):
            factors[each] = factor
    return {each: max(factor, _CHEAPEST) for each, factor in factors.items()}


def _moments(even: Array, found: Array, response: WorkingResponse) -> tuple[Array, Array, Array]:
    """The even features' products with each other, the scores and the found. It weights both."""
    weights = response.weights.astype(np.float32)
    for values in (even, found):
        values -= (values @ weights)[:, None]
    z_scores = even @ response.scores.T.astype(np.float32)
    for values in (even, found):
        values *= np.sqrt(weights)
    gram = (even @ even.T).astype(float)
    gram[np.diag_indices_from(gram)] += _RIDGE * (1 + gram.diagonal())
    return gram, z_scores.astype(float), (even @ found.T).astype(float)


def _unexplained(precision: Array, across: Array, found: Array) -> Array:
    """The share of each found feature's variance that a ridge on the even ones leaves."""
    from scipy.linalg import solve_triangular

    from regpath.solve.linalg.cholesky import cholesky

    along = solve_triangular(cholesky(precision), across, "T")
    return np.maximum(1 - (along**2).sum(axis=0) / (np.einsum("ij,ij->i", found, found) + TINY), 0)


def _prior_variances(even: EvenBasis, gram: Array, z_scores: Array, pilot: Pilot) -> Array:
    """Each even feature's, by a few of MacKay's updates. `z_scores` are (features, outputs)."""
    from scipy.linalg.lapack import dtrtri

    from regpath.solve.linalg.cholesky import cholesky

    importance, n_rows = pilot.importance, even.values.shape[1]
    places = {block: k for k, block in enumerate(dict.fromkeys(even.blocks))}
    block_of, shares = np.array([places[block] for block in even.blocks]), even.shares
    kind_of = np.unique([block.kind for block in places], return_inverse=True)[1]
    is_pair = np.array([len(block.columns) > 1 for block in places])
    expected = np.array([importance[[*b.columns]].prod() ** (1 / len(b.columns)) for b in places])
    expected /= (np.bincount(kind_of, expected) / np.bincount(kind_of))[kind_of]
    n_columns = len({column for block in places for column in block.columns})
    of_block = expected * np.where(is_pair, _FIRST_PAIR_SHARE, 1) * n_rows / n_columns
    for _ in range(_ROUNDS):
        deviations = np.sqrt(of_block[block_of] * shares)
        inverse = dtrtri(cholesky(gram * np.outer(deviations, deviations) + np.eye(len(gram))))[0]
        halfway = inverse.T @ (deviations[:, None] * z_scores)
        # What the pilot explains and the even basis cannot, such as a spike, is noise to it.
        missed = max(pilot.response.explained - (halfway**2).sum(axis=0).mean(), 0)
        # The posterior means are in units of the prior deviations.
        means = inverse @ halfway / np.sqrt(1 + missed / n_rows)
        df = np.bincount(block_of, np.maximum(1 - (inverse**2).sum(axis=1), 0))
        squares = of_block * np.bincount(block_of, (means**2).mean(axis=1))
        trust = 1 / (df + _PRIOR_DF)
        pooled_df = np.bincount(kind_of, trust * df) + _LEAST_VARIANCE**2
        of_kind = np.bincount(kind_of, trust * squares / expected) / pooled_df
        of_block = trust * (squares + _PRIOR_DF * of_kind[kind_of] * expected) + _LEAST_VARIANCE
    return of_block[block_of] * shares + _LEAST_VARIANCE**2
