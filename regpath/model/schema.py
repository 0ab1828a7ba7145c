"""The shape of model.json in its present format, against which a file is validated.

None also stands for a value that the model's file did not store.
"""

import sys
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Share = Annotated[float, Meta(ge=0, le=1)]
Matching = Literal["exact", "truth", "spelling", "alike", "code"]
Transform = Literal["log", "log1p", "sqrt"] | None
Separator = Literal[";", "|", ",", " "]


class Part(Struct):
    source: str
    kind: Literal["hour", "weekday", "day of year", "word"]
    word: str = ""
    zone: Annotated[float, Meta(gt=-100, lt=100)] = 0.0


class NumberColumn(Struct, tag_field="kind", tag="number", kw_only=True):
    name: str
    transform: Transform
    fill: Finite
    gap_share: Share | None
    has_powers: bool
    has_flag: bool
    range: tuple[Finite, Finite] | None
    limits: tuple[Finite, Finite] | None = None
    part: Part | None = None


class DateColumn(NumberColumn, tag="date"):
    date_format: str | None


class CategoryColumn(Struct, tag_field="kind", tag="category"):
    name: str
    levels: tuple[str, ...]
    missing_level: bool
    fill: str | None
    gap_share: Share | None
    matching: Matching
    shares: tuple[Share, ...] | None
    separator: Separator | Literal[""] = ""


class TextColumn(Struct, tag_field="kind", tag="text"):
    name: str
    gap_share: Share | None
    separator: Separator


Column = NumberColumn | DateColumn | CategoryColumn | TextColumn


class Regression(Struct):
    column: str
    intercept: Finite
    coefs: list[Finite]


class SplineTerm(Struct):
    column: str
    knots: Annotated[list[Finite], Meta(min_length=2)]
    pieces: list[tuple[Finite, Finite, Finite, Finite]]


class RampTerm(Struct):
    start: Finite
    end: Finite


class ProductTerm(Struct):
    factors: tuple[str, str]
    origins: tuple[Finite, Finite] | None = None


class NumberFormat(Struct):
    unit: str
    decimal: Literal[".", ","] | None
    dash_is_zero: bool
    others_are_gaps: bool
    bare_are_gaps: bool
    is_time_of_day: bool = False


class Preparation(Struct):
    """How a raw row becomes features."""

    na: tuple[str, ...] | None
    decimal: Literal[".", ","] | None
    thousands: Literal[",", ".", " ", "'", "_"] | None
    number_formats: dict[str, NumberFormat]
    header_rows: tuple[dict[str, str], ...]
    impute: str
    impute_categorical: Literal["level", "mode"]
    encode: Literal["onehot", "full", "ordinal"]
    degree: Annotated[int, Meta(ge=1, lt=10**6)]
    interactions: bool
    columns: Annotated[list[Column], Meta(min_length=1)]
    regressions: list[Regression]
    terms: list[dict[str, Any]] | None
    """How each feature is computed. If not stored, it follows from the other keys."""
    means: list[Finite]
    scales: list[Finite]
    is_searched: bool = False
    """Whether the `terms` were chosen, so that they alone say which features there are."""
    learnt_factors: list[Finite] | None = None
    """By term, the penalty factor that `auto` learnt."""


class Versioned(Struct):
    """Any stored JSON file, of which only the format is known so far."""

    format: Annotated[int, Meta(ge=1)]


class Offset(Struct):
    name: str
    transform: Transform


class Weights(Struct):
    name: str
    scale: Annotated[float, Meta(gt=0, le=sys.float_info.max)]


class Target(Struct):
    """What every target has. A family's own kind of target may have more."""

    name: str
    transform: Transform
    classes: tuple[str, ...]
    matching: Matching


class Smearing(Struct):
    shift: Finite
    addend: Finite


class ConditionalQuantiles(Struct):
    predictions: Annotated[list[Finite], Meta(min_length=1)]
    quantiles: list[list[Finite]]
    growth: Finite
    floor: Finite | None
    is_whole: bool


class PredictionIntervals(Struct):
    probabilities: Annotated[list[Share], Meta(min_length=1)]
    targets: dict[str, ConditionalQuantiles]


class Model(Versioned):
    family: str
    family_parameters: dict[str, Any]
    penalty: str
    convention: str
    alpha: Finite
    l1_ratio: Finite
    target: dict[str, Any]
    offset: Offset | None
    intercept: Finite | dict[str, Finite]
    coefficients: dict[str, Any]
    preparation: Preparation
    weights: Weights | None = None
    index_range: tuple[int, int] | None = None
    smearing: dict[str, Smearing] | None = None
    prediction_intervals: PredictionIntervals | None = None


ByOutput = tuple[list[Finite], list[dict[str, Finite]]]
"""The intercepts and the coefficients, each with an entry for every output."""
