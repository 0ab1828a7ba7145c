"""Writes and reads model.json, a fitted model as plain JSON.

Besides the coefficients it has `preparation`, which says how a raw row becomes features. Within
that, `terms` says how each feature is computed from the columns.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.families.family import FAMILIES
from regpath.model import schema
from regpath.model.fitted import FittedModel
from regpath.model.migrations import FORMAT, migrated
from regpath.model.prediction_intervals import ConditionalQuantiles, PredictionIntervals
from regpath.model.stored_terms import stored_splines, terms_of, with_stored_terms
from regpath.prepare.column import Part
from regpath.prepare.derived_columns import gives_part
from regpath.prepare.imputer import Imputer
from regpath.prepare.iterative import Regression
from regpath.prepare.plan import UNSEEN, Column, Plan
from regpath.prepare.target import Offset, Smearing, Target, Weights
from regpath.read.numbers import NumberFormat
from regpath.settings.catalogue import OPTIONS
from regpath.solve.params import Coefficients
from regpath.wording import command


def _preparation_document(model: FittedModel) -> dict[str, Any]:
    plan, imputer = model.plan, model.imputer
    columns: list[dict[str, Any]] = [
        {"name": c.name, "kind": c.kind, "gap_share": c.gap_share} for c in plan.columns
    ]
    for i, fill in zip(plan.numeric, imputer.numbers.tolist()):
        columns[i] |= {
            "transform": plan.columns[i].transform,
            "fill": fill,
            "has_powers": plan.columns[i].has_powers,
            "has_flag": plan.columns[i].has_flag,
            "range": plan.columns[i].span,
        }
        if plan.columns[i].kind == "date":
            columns[i]["date_format"] = plan.columns[i].date_format
        if part := plan.columns[i].part:
            columns[i]["part"] = part._asdict()
    for i, limits in zip(plan.numeric, () if imputer.limits is None else imputer.limits.T.tolist()):
        columns[i]["limits"] = limits
    for entry, column in zip(columns, plan.columns):
        entry |= {"separator": column.separator} if column.separator else {}
    for i, mode in zip(plan.categories, imputer.modes.tolist()):
        column = plan.columns[i]
        is_filled = plan.fills_categories and 0 <= mode < len(column.levels)
        fill = column.levels[mode] if is_filled else None
        columns[i] |= {
            "levels": column.levels,
            "missing_level": column.missing_level,
            "fill": fill,
            "matching": column.matching,
            "shares": column.shares,
        }
    regressions = [
        {
            "column": plan.columns[plan.numeric[k]].name,
            "intercept": level,
            "coefs": coefs.tolist(),
        }
        for k, level, coefs in imputer.regressions
    ]
    return {
        "na": model.na,
        "decimal": model.decimal,
        "thousands": model.thousands,
        "number_formats": {name: _stored_format(f) for name, f in model.number_formats.items()},
        "header_rows": model.header_rows,
        "impute": model.impute,
        "impute_categorical": "mode" if plan.fills_categories else "level",
        "encode": plan.encode,
        "degree": plan.degree,
        "interactions": plan.interactions,
        "columns": columns,
        "regressions": regressions,
        "terms": list(terms_of(plan, imputer.splines)),
        **({"is_searched": True} if plan.is_searched else {}),
        **({"learnt_factors": plan.learnt_factors} if plan.learnt_factors else {}),
        "means": model.means.tolist(),
        "scales": model.scales.tolist(),
    }


def _stored_format(form: NumberFormat) -> dict[str, Any]:
    return {key: v for key, v in form._asdict().items() if v or key != "is_time_of_day"}


def _stored_numbers(values: list[float], length: int) -> Array:
    if len(values) != length:
        raise ValueError(f"it has {len(values)} numbers in place of {length}")
    return np.array(values, float)


def _column(stored: schema.Column) -> Column:
    if isinstance(stored, schema.TextColumn):
        return Column(stored.name, "text", gap_share=stored.gap_share, separator=stored.separator)
    if isinstance(stored, schema.CategoryColumn):
        if stored.shares and len(stored.shares) != len(stored.levels) + stored.missing_level:
            raise ValueError(f"the shares of '{stored.name}' do not match its levels")
        return Column(
            stored.name,
            "category",
            None,
            stored.levels,
            stored.missing_level,
            gap_share=stored.gap_share,
            matching=stored.matching,
            shares=stored.shares,
            separator=stored.separator,
        )
    return Column(
        stored.name,
        str(stored.__struct_config__.tag),
        stored.transform,
        gap_share=stored.gap_share,
        has_powers=stored.has_powers,
        has_flag=stored.has_flag,
        span=stored.range,
        date_format=stored.date_format if isinstance(stored, schema.DateColumn) else None,
        part=Part(*msgspec.structs.astuple(stored.part)) if stored.part else None,
    )


def _stored_imputer(stored: schema.Preparation) -> Imputer:
    numeric = [column for column in stored.columns if isinstance(column, schema.NumberColumn)]
    modes = [
        UNSEEN if column.fill is None else column.levels.index(column.fill)
        for column in stored.columns
        if isinstance(column, schema.CategoryColumn)
    ]
    places = {column.name: k for k, column in enumerate(numeric)}
    regressions = tuple(
        Regression(places[step.column], step.intercept, _stored_numbers(step.coefs, len(numeric)))
        for step in stored.regressions
    )
    limits = [column.limits for column in numeric if column.limits]
    if limits and (len(limits) < len(numeric) or any(low > high for low, high in limits)):
        raise ValueError("some number's limits are missing, or do not ascend")
    return Imputer(
        np.array([column.fill for column in numeric]),
        np.array(modes, np.int32),
        regressions,
        splines=stored_splines(stored.terms or []),
        limits=np.array(limits).T if limits else None,
    )


def _stored_plan(preparation: schema.Preparation, has_outputs: bool) -> Plan:
    plan = Plan(
        tuple(map(_column, preparation.columns)),
        preparation.encode,
        preparation.degree,
        preparation.interactions,
        fills_categories=preparation.impute_categorical == "mode",
        has_outputs=has_outputs,
        is_clipped=any(getattr(column, "limits", None) for column in preparation.columns),
        is_searched=preparation.is_searched,
    )
    for column in plan.columns:
        if (part := column.part) and not gives_part(plan.source_of(column), part):
            raise ValueError(f"'{column.name}' cannot be made from '{part.source}'")
    plan = plan if preparation.terms is None else with_stored_terms(plan, preparation.terms)
    if preparation.learnt_factors is None:
        return plan
    factors = _stored_numbers(preparation.learnt_factors, plan.n_features)
    return replace(plan, learnt_factors=tuple(factors.tolist()))


def model_document(model: FittedModel) -> dict[str, Any]:
    """Gives the content of model.json."""
    return {
        "format": FORMAT,
        "family": model.family.name,
        "family_parameters": model.family.parameters,
        "penalty": model.penalty,
        "convention": model.convention,
        "alpha": model.alpha,
        "l1_ratio": model.l1_ratio,
        "target": msgspec.to_builtins(model.target),
        "offset": model.offset and {"name": model.offset.name, "transform": model.offset.transform},
        "weights": msgspec.to_builtins(model.weights),
        **({"index_range": model.index_range} if model.index_range else {}),
        **model.stored_coefficients(),
        **(
            {"smearing": _smearing_document(model.target, model.smearing)} if model.smearing else {}
        ),
        **_intervals_document(model.target, model.intervals),
        "preparation": _preparation_document(model),
    }


def _intervals_document(target: Target, intervals: PredictionIntervals | None) -> dict[str, Any]:
    if intervals is None:
        return {}
    targets = {
        part.name: schema.ConditionalQuantiles(
            each.knots.tolist(), each.quantiles.tolist(), each.growth, each.floor, each.is_whole
        )
        for part, each in zip(target.parts, intervals.by_output)
    }
    stored = schema.PredictionIntervals(intervals.probabilities.tolist(), targets)
    return {"prediction_intervals": msgspec.to_builtins(stored)}


def _smearing_document(target: Target, smearing: Smearing) -> dict[str, Any]:
    return {
        part.name: {"shift": shift.item(), "addend": addend.item()}
        for part, shift, addend in zip(target.parts, *smearing)
        if part.transform
    }


def model_file_at(path: Path) -> Path:
    """The file itself, or the model.json in a run's folder."""
    return path / "model.json" if path.is_dir() else path


def read_model(path: Path) -> FittedModel:
    """Reads a model of any format. `path` is the file, or the run's folder."""
    path = model_file_at(path)
    document, _ = read_model_document(path)
    with _reading(path):
        return _model(msgspec.convert(document, schema.Model))


def read_model_document(path: Path) -> tuple[dict[str, Any], int]:
    """Reads a model.json into the present format. Also gives the format that it was stored in."""
    with _reading(path):
        document = json.loads(path.read_bytes())
        version = msgspec.convert(document, schema.Versioned).format
        if version > FORMAT:
            raise RegpathError(
                f"{path} has format {version}, from a newer regpath; this one reads up to format "
                f"{FORMAT}. Upgrade regpath."
            )
        return migrated(document), version


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turns whatever an unreadable or damaged file raises into an error for the user."""
    remedy = f"Give the model.json that {command('fit')} or cv wrote, or fit the model again."
    try:
        yield
    except OSError as error:
        raise RegpathError(f"Cannot read the model {path}: {error.strerror}. {remedy}") from None
    except RegpathError:
        raise
    except (msgspec.ValidationError, ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise RegpathError(f"{path} is damaged, or is no model ({cause}). {remedy}") from None


def _model(stored: schema.Model) -> FittedModel:
    preparation, offset, weights = stored.preparation, stored.offset, stored.weights
    parameters = {
        name: OPTIONS[name].parse(value) for name, value in stored.family_parameters.items()
    }
    if set(parameters) != {each.name for each in fields(FAMILIES[stored.family])}:
        raise ValueError("its family_parameters do not match its family")
    family = FAMILIES[stored.family](**parameters)
    msgspec.convert(stored.target, schema.Target)
    target = msgspec.convert(stored.target, family.target_type)
    if not family.accepts_target(target):
        raise ValueError("its classes do not match its family")
    plan = _stored_plan(preparation, bool(target.outputs))
    return FittedModel(
        family=family,
        plan=plan,
        imputer=_stored_imputer(preparation),
        target=target,
        offset=Offset(offset.name, offset.transform) if offset else None,
        weights=Weights(weights.name, weights.scale) if weights else None,
        na=preparation.na,
        decimal=preparation.decimal,
        thousands=preparation.thousands,
        number_formats={
            name: NumberFormat(**msgspec.structs.asdict(f))
            for name, f in preparation.number_formats.items()
        },
        header_rows=preparation.header_rows,
        index_range=stored.index_range,
        impute=preparation.impute,
        means=_stored_numbers(preparation.means, plan.n_features),
        scales=_stored_numbers(preparation.scales, plan.n_features),
        penalty=stored.penalty,
        convention=stored.convention,
        alpha=stored.alpha,
        l1_ratio=stored.l1_ratio,
        coefficients=_coefficients(stored, target.outputs, plan.features),
        smearing=_smearing(stored.smearing, target) if stored.smearing else None,
        intervals=_intervals(stored.prediction_intervals, target),
    )


def _intervals(
    stored: schema.PredictionIntervals | None, target: Target
) -> PredictionIntervals | None:
    if stored is None:
        return None
    probabilities, by_output = np.array(stored.probabilities), []
    for each in (stored.targets[part.name] for part in target.parts):
        knots, quantiles = np.array(each.predictions), np.array(each.quantiles, float)
        is_sorted = all((np.diff(line) > 0).all() for line in (knots, probabilities))
        if quantiles.shape != (len(knots), len(probabilities)) or not is_sorted:
            raise ValueError(
                "the tables of its prediction_intervals do not ascend, or do not match"
            )
        by_output.append(
            ConditionalQuantiles(knots, quantiles, each.growth, each.floor, each.is_whole)
        )
    return PredictionIntervals(probabilities, tuple(by_output))


def _smearing(stored: dict[str, schema.Smearing], target: Target) -> Smearing:
    if set(stored) != {part.name for part in target.parts if part.transform}:
        raise ValueError("its smearing does not match its transformed targets")
    each = [stored.get(part.name, schema.Smearing(0, 0)) for part in target.parts]
    return Smearing(*np.array([(one.shift, one.addend) for one in each], float).T[..., None])


def _coefficients(
    stored: schema.Model, outputs: Sequence[str], features: Sequence[str]
) -> Coefficients:
    values: list[Any] = [stored.intercept, stored.coefficients]
    if outputs and any(set(each) != set(outputs) for each in values):
        raise ValueError("its coefficients do not match its outputs")
    by_output = [[each[name] for name in outputs] if outputs else [each] for each in values]
    intercepts, coefs = msgspec.convert(by_output, schema.ByOutput)
    if any(len(coef) != len(features) for coef in coefs):
        raise ValueError("its coefficients do not match its columns")
    ordered = [[coef[feature] for feature in features] for coef in coefs]
    return Coefficients(np.array([intercepts]), np.array([ordered]))
