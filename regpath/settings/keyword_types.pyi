# Written by `make stubs`, from the declarations. Do not edit.
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from regpath.settings.python_types import Data, File, SavedModel, Values

class _Config(TypedDict, total=False):
    config: File | None
    sep: str | None
    decimal: str | None
    thousands: str | None
    encoding: str | None
    skip_rows: int | None
    no_header: bool
    na: str | float | Iterable[str | float] | None
    date_format: str | None
    sheet: str | int | None
    drop_lines: str | int | Iterable[str | int] | None
    jobs: int | None
    json: bool
    quiet: bool
    strict: bool
    allow: str | Iterable[str] | None

class _Target(TypedDict, total=False):
    target: str | None
    features: str | Iterable[str] | None
    drop: str | Iterable[str] | None
    categorical: str | Iterable[str] | None
    numeric: str | Iterable[str] | None
    max_missing: float | None
    impute: str
    impute_categorical: str
    encode: str
    reference: Mapping[str, str | float] | str | Iterable[str] | None
    reference_rule: str | None
    transform: Mapping[str, str] | str | Iterable[str] | None
    degree: int
    interactions: bool
    interact: str | Iterable[str | Iterable[str]] | None
    spline: Mapping[str, int] | str | Iterable[str] | None
    scale: str

class _Targets(TypedDict, total=False):
    targets: str | Iterable[str] | None
    event: str | Values | None
    start: str | Values | None
    strata: str | Values | None
    positive_class: str | float | None
    fold_column: str | Values | None
    family: str
    power: float | None

class _Weights(TypedDict, total=False):
    weights: str | Values | None
    weight_kind: str | None

class _Offset(TypedDict, total=False):
    offset: str | Values | None

class _GroupColumn(TypedDict, total=False):
    group_column: str | Values | None

class _TimeColumn(TypedDict, total=False):
    time_column: str | Values | None

class _Penalty(TypedDict, total=False):
    penalty: str
    l1_ratio: float | str | Iterable[float] | None
    concavity: float | None
    convention: str
    no_intercept: bool
    penalty_factor: Mapping[str, float] | str | Iterable[str] | None
    alphas: float | str | Iterable[float] | None
    grid_min: float | None
    grid_max: float | None
    seed: int

class _Ties(TypedDict, total=False):
    ties: str | None
    joint: bool | None
    highlight: str | Iterable[str] | None

class _Unpenalized(TypedDict, total=False):
    unpenalized: str | Iterable[str] | None

class _Positive(TypedDict, total=False):
    positive: bool
    lower: Mapping[str, float] | str | Iterable[str] | None
    upper: Mapping[str, float] | str | Iterable[str] | None
    adaptive: bool
    n_alphas: int
    tol: float
    max_iter: int

class _Relax(TypedDict, total=False):
    relax: bool
    blend: float | str | Iterable[float] | None

class _Solver(TypedDict, total=False):
    solver: str
    epochs: int | None
    learning_rate: float | None
    batch_size: int | None

class _TestSize(TypedDict, total=False):
    test_size: float | None

class _Test(TypedDict, total=False):
    test: Data | None

class _TestCurve(TypedDict, total=False):
    test_curve: bool

class _ChunkRows(TypedDict, total=False):
    chunk_rows: int | None
    scheduler: str | None

class _Out(TypedDict, total=False):
    out: File | None

class _NoPlot(TypedDict, total=False):
    no_plot: bool
    plot_format: str
    require: str | Iterable[str] | None
    baseline: File | None

class _ShowAll(TypedDict, total=False):
    show_all: bool

class _CutOff(TypedDict, total=False):
    cut_off: float | None

class _Alpha(TypedDict, total=False):
    alpha: float | None

class _Select(TypedDict, total=False):
    select: str | None

class _Refit(TypedDict, total=False):
    refit: bool

class _At(TypedDict, total=False):
    at: float | str | Iterable[float] | None

class _Auto(TypedDict, total=False):
    auto: bool

class _Folds(TypedDict, total=False):
    folds: int | str
    repeats: int
    metric: str | None
    rule: str

class _Nested(TypedDict, total=False):
    nested: int | None

class _Vary(TypedDict, total=False):
    vary: Mapping[str, Iterable[Any]] | str | Iterable[str] | None

class _Resamples(TypedDict, total=False):
    resamples: int

class _Treatment(TypedDict, total=False):
    treatment: str | None

class _Subsamples(TypedDict, total=False):
    subsamples: int
    threshold: float
    max_false: float

class _Truth(TypedDict, total=False):
    truth: File | SavedModel | None
    noise: float | None

class _Kind(TypedDict, total=False):
    kind: str | Iterable[str] | None
    show: str | Iterable[str] | None
    frames: int
    fps: float | None
    format: str

class _Interval(TypedDict, total=False):
    interval: float | None
    explain: bool
    keep: str | Iterable[str] | None

class Path(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Relax,
    _Solver,
    _TestSize,
    _Test,
    _TestCurve,
    _ChunkRows,
    _Out,
    _NoPlot,
    _ShowAll,
): ...
class Fit(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Relax,
    _Solver,
    _TestSize,
    _Test,
    _ChunkRows,
    _Out,
    _NoPlot,
    _ShowAll,
    _CutOff,
    _Alpha,
    _Select,
    _Refit,
    _At,
): ...
class Cv(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Relax,
    _Solver,
    _TestSize,
    _Test,
    _ChunkRows,
    _Out,
    _NoPlot,
    _ShowAll,
    _CutOff,
    _Refit,
    _At,
    _Auto,
    _Folds,
    _Nested,
): ...
class Compare(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Relax,
    _Solver,
    _TestSize,
    _Test,
    _ChunkRows,
    _Out,
    _NoPlot,
    _CutOff,
    _Auto,
    _Folds,
    _Nested,
    _Vary,
): ...
class Bootstrap(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Relax,
    _Solver,
    _Out,
    _NoPlot,
    _ShowAll,
    _CutOff,
    _Alpha,
    _Auto,
    _Folds,
    _Resamples,
): ...
class Effect(_Config, _Target, _Weights, _GroupColumn, _Unpenalized, _Out, _NoPlot, _Treatment): ...
class Stability(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _Offset,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _Positive,
    _Out,
    _NoPlot,
    _ShowAll,
    _Subsamples,
): ...
class Simulate(
    _Config,
    _Target,
    _GroupColumn,
    _Penalty,
    _Unpenalized,
    _Positive,
    _Relax,
    _TestSize,
    _Test,
    _Out,
    _NoPlot,
    _Resamples,
    _Truth,
): ...
class Score(
    _Config, _Weights, _GroupColumn, _TimeColumn, _ChunkRows, _Out, _NoPlot, _CutOff, _At
): ...
class Inspect(
    _Config, _Target, _Targets, _Weights, _Offset, _GroupColumn, _TimeColumn, _ChunkRows, _Auto
): ...
class Animate(
    _Config,
    _Target,
    _Targets,
    _Weights,
    _GroupColumn,
    _TimeColumn,
    _Penalty,
    _Ties,
    _Unpenalized,
    _TestSize,
    _Out,
    _Kind,
): ...
class Predict(_Config, _ChunkRows, _At, _Interval): ...
