"""The test rows with one model's predictions, kept in flat memory."""

from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.sample import Sample
from regpath.fitting.held_out import Predictor, SidePass
from regpath.fitting.spooled_list import SpooledList


class TestedRows(NamedTuple):
    """A run of test rows, as in a `Sample`, with a prediction in place of the features."""

    file_rows: Array
    ranks: Array
    target: Array
    actual: Array
    weights: Array
    offset: Array
    eta: Array
    """The linear predictors, as (1, outputs, rows)."""

    def taken(self, rows: Array | slice) -> "TestedRows":
        return TestedRows(*(each[..., rows] for each in self))


def keeping_tested(predictor: Predictor) -> tuple[SpooledList[TestedRows], SidePass]:
    """Gives an empty spool, and the side pass that fills it in the file's order."""
    spool = SpooledList[TestedRows]()
    return spool, SidePass(partial(_tested, predictor), spool.append)


def _tested(predictor: Predictor, block: Sample) -> TestedRows:
    rows = block.taken(np.arange(len(block)))
    return TestedRows(
        rows.file_rows,
        rows.ranks,
        rows.target,
        rows.actual,
        np.ones(len(rows)) if rows.weights is None else rows.weights,
        np.zeros(len(rows)) if rows.offset is None else rows.offset,
        predictor.eta(rows.inputs, rows.offset),
    )
