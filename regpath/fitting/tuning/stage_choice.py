"""The scores of the kinds of model that `auto` tunes, and the choice among them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array

PLAIN = "plain"
"""The name of the `Stage` without `auto`."""
_SLIGHT_GAIN = 0.01


class Stage(NamedTuple):
    """The score of one kind of terms, at the alpha that it chose."""

    name: str
    mean: float
    se: float
    by_fold: Array
    """As (repeats, folds)."""
    is_used: bool = False

    def error_beside(self, other: "Stage") -> float:
        """The standard error of the two scores' difference, fold by fold."""
        differences = self.by_fold - other.by_fold
        known = differences[np.isfinite(differences)]
        return float(known.std(ddof=1) / differences.shape[1] ** 0.5) if len(known) > 1 else 0.0


def supported_stage(stages: Sequence[Stage], as_loss: Callable[[float], float]) -> int:
    """The simplest stage that the best beats by no more than chance, and only slightly."""
    losses = np.nan_to_num([as_loss(stage.mean) for stage in stages], nan=np.inf)
    best = int(losses.argmin())
    slight = _SLIGHT_GAIN * abs(losses[best])
    for at, stage in enumerate(stages[:best]):
        if losses[at] - losses[best] <= min(stage.error_beside(stages[best]), slight):
            return at
    return best
