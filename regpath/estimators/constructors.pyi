# Written by `make stubs`, from the declarations. Do not edit.
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator, RandomState

from regpath.settings.python_types import Splitter

@dataclass(kw_only=True)
class Common:
    categorical: str | Iterable[str] | Iterable[int] | None = None
    impute: str = "mean"
    impute_categorical: str = "level"
    encode: str = "onehot"
    reference: Mapping[Any, str | float] | str | Iterable[str] | None = None
    reference_rule: str | None = None
    transform: Mapping[Any, str] | str | Iterable[str] | None = None
    degree: int = 1
    interactions: bool = False
    interact: str | Iterable[str | Iterable[str]] | None = None
    spline: Mapping[str, int] | str | Iterable[str] | None = None
    scale: str = "standard"
    penalty: str | None = None
    l1_ratio: float | str | Iterable[float] | None = None
    concavity: float | None = None
    convention: str = "sklearn"
    fit_intercept: bool = True
    penalty_factor: Mapping[Any, float] | str | Iterable[str] | Iterable[float] | None = None
    unpenalized: str | Iterable[str] | Iterable[int] | None = None
    positive: bool = False
    lower: Mapping[Any, float] | str | Iterable[str] | Iterable[float] | None = None
    upper: Mapping[Any, float] | str | Iterable[str] | Iterable[float] | None = None
    adaptive: bool = False
    relax: bool = False
    n_alphas: int = 100
    tol: float = 1e-09
    max_iter: int = 10000
    random_state: int | RandomState | Generator | None = 0
    n_jobs: int | None = None

@dataclass(kw_only=True)
class OfRegressors(Common):
    family: str = "gaussian"
    power: float | None = None

@dataclass(kw_only=True)
class OfClassifiers(Common):
    joint: bool | None = None

@dataclass(kw_only=True)
class OfTuned(Common):
    auto: bool = False
    alphas: float | str | Iterable[float] | None = None
    cv: int | str | Splitter | Iterable[Any] | None = 5
    scoring: str | None = None
    rule: str = "min"

@dataclass(kw_only=False)
class RegressorParameters(OfRegressors):
    alpha: float = 1.0

@dataclass(kw_only=False)
class RegressorCVParameters(OfRegressors, OfTuned): ...

@dataclass(kw_only=False)
class ClassifierParameters(OfClassifiers):
    alpha: float = 0.01

@dataclass(kw_only=False)
class ClassifierCVParameters(OfClassifiers, OfTuned): ...
