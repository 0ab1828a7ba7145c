"""Turns the estimators' parameters into options, and words messages with their names."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.validation import check_consistent_length

from regpath.errors import RegpathError
from regpath.families.family import FAMILIES
from regpath.notes import Notes
from regpath.registry import PENALTIES
from regpath.settings.catalogue import OPTIONS, WITH_AUTO
from regpath.wording import Wording

PARAMETERS = {name: option.parameter for name, option in OPTIONS.items() if option.parameter}
ARGUMENTS_OF_FIT = {"weights": "sample_weight", "group_column": "groups"}
"""What the user of `fit` calls the columns that have a role."""
_BY_COLUMN = {"penalty_factor": None, "lower": -np.inf, "upper": np.inf}
"""The options that may be a number for each column, with any number that stands for none."""
_SCORERS = {
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "neg_brier_score": "brier",
    "roc_auc": "auc",
}


class _EstimatorWording(Wording):
    def option(self, name: str, value: Any) -> str:
        if name in ARGUMENTS_OF_FIT or name == "alpha":
            return super().option(ARGUMENTS_OF_FIT.get(name, name), value)
        if name == "targets":
            return "a y of several columns"
        if (parameter := PARAMETERS.get(name)) is None:
            return f"regpath.fit's {super().option(name, value)}"
        negates = parameter.is_negated and value is not None
        return super().option(parameter.name or name, not value if negates else value)

    def command(self, name: str) -> str:
        return "an estimator whose name ends in CV" if name == "cv" else super().command(name)


WORDING = _EstimatorWording()


def attribute_of(parameter: str) -> str:
    """The attribute for a parameter: scikit-learn takes `transform` to mark a transformer."""
    return "_transform_parameter" if parameter == "transform" else parameter


def as_options(
    parameters: dict[str, Any], columns: list[str], family: str, notes: Notes
) -> dict[str, Any]:
    """The options for an estimator's parameters, in any form that scikit-learn's own take."""
    options: dict[str, Any] = {"features": columns, "family": family}
    for name, declared in PARAMETERS.items():
        if (declared.name or name) in parameters:
            value = parameters[declared.name or name]
            options[name] = not value if declared.is_negated else value
            if declared.is_negated and value not in (True, False):
                notes.warn(
                    "option_unused",
                    f"{declared.name}={value!r:.60} counts as {bool(value)}. Give True or False.",
                )
    if options.get("alphas") is not None and options["n_alphas"] not in (
        None,
        OPTIONS["n_alphas"].default,
    ):
        notes.notice("option_unused", "n_alphas= does nothing with alphas=. Give one of them.")
    for name in ("encode", "n_alphas") if options.get("auto") else ():
        # A parameter at its default counts as not given.
        options[name] = WITH_AUTO[name] if options[name] == OPTIONS[name].default else options[name]
    if isinstance(options.get("alphas"), Integral):
        options["n_alphas"] = options.pop("alphas")
    elif options.get("alphas") is not None:
        del options["n_alphas"]
    if isinstance(scoring := options.get("metric"), str):
        scorers = _SCORERS | dict.fromkeys(FAMILIES[family].deviance_scorers, "deviance")
        options["metric"] = scorers.get(scoring, scoring)
    if isinstance(options["jobs"], Integral) and options["jobs"] < 0:
        options["jobs"] = effective_n_jobs(options["jobs"])
    if isinstance(random := options["seed"], np.random.RandomState | np.random.Generator):
        options["seed"] = int.from_bytes(random.bytes(4))
    for name in ("unpenalized", "categorical"):
        options[name] = _by_name(options[name], columns, name)
    for name in ("transform", "reference", *_BY_COLUMN):
        if isinstance(given := options[name], Mapping):
            options[name] = {_key(key, columns, name): value for key, value in given.items()}
    for name, neutral in _BY_COLUMN.items():
        if name in options and _are_numbers(values := options[name]):
            check_consistent_length(columns, values)
            options[name] = {c: v for c, v in zip(columns, values) if v != neutral} or None
    if "alpha" in parameters:
        options["alpha"] = parameters["alpha"] if _has_alpha(options["penalty"]) else 0
    return options


def named_by(name: str, value: Any) -> list[str]:
    """The columns in an option of pairs. One that cannot be read is refused with the others."""
    with suppress(ValueError):
        return [column for column, _ in OPTIONS[name].parse(value or ())]
    return []


def _key(key: Any, columns: list[str], parameter: str) -> Any:
    is_position = isinstance(key, Integral) and str(key) not in columns
    return _by_name([key], columns, parameter)[0] if is_position else key


def _has_alpha(penalty: Any) -> bool:
    """Whether a penalty has an alpha. An unknown name is refused later, with the options."""
    with suppress(ValueError):
        return PENALTIES[OPTIONS["penalty"].parse(penalty or OPTIONS["penalty"].default)].has_alpha
    return True


def _are_numbers(value: Any) -> bool:
    return np.ndim(value) == 1 and np.asarray(value).dtype.kind in "iufb"


def _by_name(chosen: Any, columns: list[str], parameter: str) -> Any:
    """The names of columns that are given by position, or by a mask."""
    if not _are_numbers(chosen) or not len(chosen):
        return chosen
    try:
        return np.array(columns, object)[np.asarray(chosen)].tolist()
    except IndexError as error:
        raise RegpathError(
            f"{parameter} must name columns of X, or their positions: {error}."
        ) from None
