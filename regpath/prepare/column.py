"""The description of one column of a plan, and the values of a plan's columns in some rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.prepare.splines import Spline
from regpath.read.values import Values

UNSEEN = -2
"""The code of a level that the training rows lack."""


class Part(NamedTuple):
    """What a derived column takes from a column of the table."""

    source: str
    kind: str
    """One of the `CALENDAR_PARTS`, or `WORD`."""
    word: str = ""
    zone: float = 0.0
    """The hours by which the calendar is ahead of UTC."""

    @property
    def label(self) -> str:
        return f"{self.source}: {self.word or self.kind}"


class Ramp(NamedTuple):
    """A feature that is 0 up to `start`, 1 from `end` on, and straight between."""

    start: float
    end: float


def ramp_values(ramps: Sequence[Ramp] | Array, x: Array) -> Array:
    """The ramps at `x`, as (ramps, values)."""
    starts, ends = np.reshape(ramps, (-1, 2)).T[..., None]
    values = x - starts
    values /= ends - starts
    return values.clip(0, 1, out=values)


@frozen
class Column:
    """A column that gives features, with all that was decided about it on the training rows."""

    name: str
    kind: str
    """number, date, category, or text, whose only features are those of its words"""
    transform: str | None = None
    levels: tuple[str, ...] = ()
    """The reference level is first."""
    missing_level: bool = False
    has_gaps: bool = False
    gap_share: float | None = None
    """The share of the training rows with a gap, where that is known."""
    matching: str = "exact"
    """How a cell is matched to a level: see `cell_values.MATCHING`."""
    has_powers: bool = True
    """False for a column of two values, whose powers would be copies of it, or with a spline."""
    density: float | None = None
    """The share of the training rows that are not zero, where those were sparse."""
    spline_df: int = 0
    """The number of a spline's features, which take the place of the column's own."""
    has_flag: bool = False
    """Whether a number's last feature is an indicator of its gaps."""
    span: tuple[float, float] | None = None
    """The least and the greatest number of the training rows, before any transform."""
    shares: tuple[float, ...] | None = None
    """Each level's share in training. An unseen level is this mixture, or else all zeros."""
    date_format: str | None = None
    """The dates' `strptime` format; None where the dates are in ISO form."""
    separator: str = ""
    """What stands between its words or tags, if it gives any: a text, or a category of phrases."""
    part: Part | None = None
    """What it is made from, if it is derived, and so not in the table."""
    ramps: tuple[Ramp, ...] = ()
    """The features that bend a number's line into a curve."""
    coded: tuple[int, ...] | None = None
    """The positions of the levels that have an indicator, unless the encoding decides that."""
    is_idle: bool = False
    """Whether it gives no features, as its parts stand for it or it was screened out."""

    @property
    def source(self) -> str:
        """The column of the table that it is read from."""
        return self.part.source if self.part else self.name

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def label(self) -> str:
        """What people call it: log(Income), date: weekday."""
        if self.part:
            return self.part.label
        return f"{self.transform}({self.name})" if self.transform else self.name

    @property
    def all_levels(self) -> tuple[str, ...]:
        return (*self.levels, "missing") if self.missing_level else self.levels


class Factor(NamedTuple):
    """One side of a product: a column's feature, less an origin."""

    column: int
    feature: int
    """Its position among the column's features."""
    origin: float = 0.0


Product = tuple[Factor, Factor]
"""The earlier column comes first."""


class Inputs(NamedTuple):
    """Some rows of the plan's columns, before or after gaps are filled."""

    numbers: Values
    codes: Array
    splines: Mapping[str, Spline] = {}
    """Each column's spline basis, which is learnt and applied with the imputation."""
    gaps: Mapping[int, Array] = {}
    """Which values were filled, by their row in `numbers`."""
