"""What any study with one model stores of it: its keys of run.json, and its CSV tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.fitting.intervals import Intervals
from regpath.fitting.path import Path
from regpath.model.effect_curves import ColumnEffects, EffectCurve
from regpath.output.files.csv_writer import CsvTable
from regpath.output.record import Document
from regpath.runs.outcome import Run
from regpath.solve.inference import LEVEL
from regpath.studies.fit.one_model import OneModel
from regpath.studies.path.path_files import by_output, path_findings, path_tables
from regpath.studies.shared.scored_fit import ScoredFit, score_findings, score_tables


def fit_findings(outcome: OneModel) -> Document:
    path, fit = outcome.path, outcome.fit
    found = path_findings(outcome.run, path) | {
        "alpha": fit.model.alpha,
        **fit.model.stored_coefficients(),
        **{name: path.stats[name][fit.point].item() for name in ("n_nonzero", "df", "kkt")},
        **score_findings(fit),
    }
    found["by_column"] = fit.by_column.layout
    if fit.n_events is not None:
        column, (label,) = outcome.run.target.needed_classes
        found["events"] = {"column": column.name, "value": label, "n_train": fit.n_events}
    if outcome.refit:
        found["refit"] = {"n_rows": outcome.refit.run.n_rows}
    if fit.intervals:
        found["intervals"] = _intervals(fit.intervals, outcome.run)
    if history := path.solutions.adam_history:
        found["adam"] = {
            "epochs": len(history.losses) - 1,
            "exact_objective": float(history.optimum[fit.point]),
            "gap": float(history.gaps[fit.point]),
        }
    return found


def _intervals(intervals: Intervals, run: Run) -> dict[str, Any]:
    """The key `intervals`, whose values are laid out as `coefficients`, with the intercept."""
    names, outputs = ["intercept", *run.plan.features], run.target.outputs
    found: dict[str, Any] = {
        "level": LEVEL,
        "errors": intervals.errors,
        "df": intervals.df,
        "n_groups": intervals.n_groups,
    }
    dfs = {} if intervals.errors == "model" else {"df_by_feature": intervals.dfs}
    for key, values in (intervals.by_name | dfs).items():
        each = [dict(zip(names, line)) for line in values.tolist()]
        found[key] = dict(zip(outputs, each)) if outputs else each[0]
    return found


def fit_tables(outcome: OneModel) -> dict[str, CsvTable]:
    features, outputs = outcome.run.plan.features, outcome.run.target.outputs
    found = path_tables(outcome.path, features, outputs) if outcome.has_path else {}
    found["coefficients"] = _coefficients_table(outcome.path, outcome.fit)
    found["importance"] = _importance_table(outcome.fit.by_column, outputs)
    found["effects"] = _effects_table(outcome)
    found |= score_tables(outcome.fit)
    if history := outcome.adam_history:
        epochs = np.arange(len(history.losses))
        optimum = np.full(len(epochs), history.optimum[-1])
        found["loss"] = CsvTable.of({"epoch": epochs, "loss": history.losses, "optimum": optimum})
    return found


def _coefficients_table(path: Path, fit: ScoredFit) -> CsvTable:
    model, intervals, parts = fit.model, fit.intervals, []
    names, terms = (
        np.array(["intercept", *each], object) for each in (model.plan.features, model.plan.labels)
    )
    (intercepts,), (coefs,) = model.coefficients.intercept, model.coefficients.coef
    for k, (intercept, coef, scaled) in enumerate(
        zip(intercepts, coefs, path.scaled.coef[fit.point])
    ):
        at_means = intercept + coef @ model.means if model.family.has_intercept else 0.0
        columns = {
            "feature": names,
            "coef": np.append(intercept, coef),
            "coef_scaled": np.append(at_means, scaled),
            "term": terms,
        }
        if model.family.ratio_name:
            with np.errstate(over="ignore"):
                columns["ratio"] = np.exp(columns["coef"])
        if intervals:
            columns |= {name: values[k] for name, values in intervals.by_name.items()}
            columns["p_value"] = intervals.p_value[k]
        parts.append(list(columns.values()))
    return by_output(model.target.outputs, list(columns), parts)


def _importance_table(effects: ColumnEffects, outputs: Sequence[str]) -> CsvTable:
    names = np.array(list(effects.importances), object)
    sizes = np.reshape(list(effects.importances.values()), (len(names), len(outputs) or 1))
    return by_output(outputs, ["column", "importance"], ([names, line] for line in sizes.T))


def _effects_table(outcome: OneModel) -> CsvTable:
    fit, outputs, parts = outcome.fit, outcome.run.target.outputs, []
    curves = fit.by_column.curves

    def joined(each: Iterable[Any], dtype: type = float) -> Array:
        return np.concatenate([np.empty(0, dtype), *(np.asarray(one, dtype) for one in each)])

    names = joined(([c.column.source] * len(c.rows) for c in curves), object)
    values = joined([*c.values, *[np.nan] * len(c.levels)] for c in curves)
    levels = joined(([""] * len(c.values) + c.levels for c in curves), object)
    for k in range(len(outputs) or 1):
        effects = joined(c.effects[k] for c in curves)
        columns = {"column": names, "value": values, "effect": effects, "level": levels}
        if fit.model.family.ratio_name:
            with np.errstate(over="ignore"):
                columns["ratio"] = np.exp(effects)
        columns["rows"] = joined((c.rows for c in curves), int)
        if fit.intervals:
            reach = joined(c.rows * np.nan if c.reach is None else c.reach[k] for c in curves)
            columns |= {"low": effects - reach, "high": effects + reach}
        if any(c.column.kind == "date" for c in curves):
            columns["date"] = joined(map(_dates, curves), object)
        if any(c.part for c in curves):
            columns["part"] = joined(([c.part] * len(c.rows) for c in curves), object)
        parts.append(list(columns.values()))
    return by_output(outputs, list(columns), parts)


def _dates(curve: EffectCurve) -> list[str]:
    """The ISO date of each of a curve's points that is one."""
    dates = curve.point_names[: len(curve.values)] if curve.column.kind == "date" else []
    return dates + [""] * (len(curve.rows) - len(dates))
