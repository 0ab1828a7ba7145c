"""A fitted model with its whole preparation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError, refuse_if
from regpath.families.family import Family, Forecast
from regpath.fitting.held_out import Predictor
from regpath.model.linear_predictor import LinearPredictor
from regpath.model.prediction_intervals import PredictionIntervals
from regpath.names import made_unique
from regpath.notes import Notes
from regpath.prepare.formula import Node
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Plan
from regpath.prepare.target import Offset, Smearing, Target, Weights
from regpath.read.numbers import NumberFormat
from regpath.settings.options import PredictOptions
from regpath.solve.params import Coefficients
from regpath.wording import command, option


@dataclass(frozen=True, kw_only=True)
class FittedModel:
    """A model at one alpha, with all that it needs to predict from raw rows."""

    family: Family
    plan: Plan
    imputer: Imputer
    target: Target
    offset: Offset | None
    weights: Weights | None
    """The column of weights, to score other rows alike. None if there is none, or not stored."""
    na: tuple[str, ...] | None
    decimal: str | None
    thousands: str | None
    number_formats: Mapping[str, NumberFormat]
    header_rows: tuple[dict[str, str], ...]
    index_range: tuple[int, int] | None
    """The indices of the .svm file that it was trained on, including those it left out."""
    impute: str
    means: Array
    scales: Array
    penalty: str
    convention: str
    alpha: float
    l1_ratio: float
    coefficients: Coefficients
    """The coefficients in original units, as a path of one point."""
    smearing: Smearing | None = None
    """The correction that gives a transformed target's mean. If not stored, none is made."""
    intervals: PredictionIntervals | None = None
    """What a cross-validation kept of its residuals."""
    forecast: Forecast | None = None
    level: float | None = None
    explained: tuple[str, ...] = ()
    """These three are the further columns that `predict` was asked for. They are not saved."""

    def asked_for(self, asked: PredictOptions, notes: Notes) -> "FittedModel":
        """Gives the model that also predicts the columns which these options add."""
        model = self.asked_at(asked.at, notes)
        if asked.explain:
            names = made_unique([part.name for part in self.linear_predictor().parts])
            model = replace(model, explained=tuple(names))
        return model if asked.interval is None else model._asked_for_interval(asked.interval)

    def _asked_for_interval(self, level: float) -> "FittedModel":
        refuse_if(
            not self.family.predicts_amounts,
            f"{option('interval')} is for a number, a count or a cost, and a model of "
            f"{option('family', self.family.name)} predicts none. Leave it out.",
        )
        if self.intervals is None:
            raise RegpathError(
                f"{option('interval')} needs out-of-fold residuals, which this model did not "
                f"store. Fit it again with {command('cv')}."
            )
        highest = self.intervals.highest_level
        refuse_if(
            level > highest,
            f"The model's rows support no {option('interval')} above {highest:g}. Ask for that or "
            "less, or fit it on more rows.",
        )
        return replace(self, level=level)

    def asked_at(self, times: tuple[float, ...], notes: Notes) -> "FittedModel":
        """Gives the model that also forecasts at these times, if its target is a time."""
        if not times:
            return self
        forecast = self.family.forecast(self.target, tuple(dict.fromkeys(times)), notes)
        if forecast is None:
            notes.notice(
                "option_unused",
                f"{option('at')} does nothing with a model of "
                f"{option('family', self.family.name)}; it is for a time to an event.",
            )
        return replace(self, forecast=forecast)

    @property
    def forecast_names(self) -> list[str]:
        return self.forecast.names if self.forecast else []

    @property
    def n_lines(self) -> int:
        """The number of values computed for a row: its linear predictors, forecast and effects."""
        return self.target.n_outputs + len(self.forecast_names) + len(self.explained)

    def split(self, lines: Array) -> list[Array]:
        """Gives views of those three parts of (n_lines, rows)."""
        return np.split(lines, np.cumsum([self.target.n_outputs, len(self.forecast_names)]))

    def linear_predictor(self, from_cells: bool = False) -> LinearPredictor:
        """Its formulas start from the plan's inputs, or else from the table's own cells."""
        return LinearPredictor(self.predictor, self.means, self.target, self.offset, from_cells)

    @property
    def predictor(self) -> Predictor:
        used = np.flatnonzero(self.coefficients.is_nonzero)
        centres = np.zeros(len(used)) if self.family.has_intercept else self.means[used]
        coefficients = self.coefficients.restricted(used)
        return Predictor(
            self.plan, self.imputer, used, centres, coefficients, smearing=self.smearing
        )

    @property
    def needed_columns(self) -> set[str]:
        """The columns of the plan on which the predictions depend."""
        plan = self.plan
        needed = plan.columns_behind(np.flatnonzero(self.coefficients.is_nonzero))
        names = np.array([plan.columns[i].source for i in plan.numeric], object)
        # Iterative imputation fills a column from others, which an earlier step may have filled.
        for step in reversed(self.imputer.regressions):
            if names[step.column] in needed:
                needed.update(names[step.coefs != 0])
        return needed

    def without_idle_columns(self) -> "FittedModel":
        """Gives the same model, reading only the columns that it needs."""
        unread = frozenset(column.name for column in self.plan.table_columns) - self.needed_columns
        return replace(self, plan=replace(self.plan, unread=unread))

    @property
    def read_columns(self) -> list[str]:
        """The columns that are read to compute the linear predictor."""
        names = [c.name for c in self.plan.table_columns if c.name not in self.plan.unread]
        return [*names, *([self.offset.name] if self.offset else [])]

    def predictions(self, lines: Array) -> dict[str, Array]:
        """Gives the columns that `predict` writes, from (n_lines, rows)."""
        eta, forecast, parts = self.split(lines)
        columns = self.family.predictions(self.target, eta)
        if self.smearing:
            medians = {
                name.replace("prediction", "median", 1): values
                for (name, values), part in zip(columns.items(), self.target.parts)
                if part.transform
            }
            columns = dict(zip(columns, self.target.expected(eta, self.smearing))) | medians
        further = zip([*self.forecast_names, *self.explained], [*forecast, *parts])
        return columns | self._ends(eta) | dict(further)

    def prediction_formulas(self) -> dict[str, Node]:
        """Gives the columns that `predict` writes without options, as formulas of the cells."""
        etas, parts = self.linear_predictor(from_cells=True).etas, self.target.parts
        columns = self.family.prediction_formulas(self.target, etas)
        if not self.smearing:
            return columns
        shifts, addends = (each.ravel().tolist() for each in self.smearing)
        means = map(Target.expected_formula, parts, etas, shifts, addends)
        medians = [node for node, part in zip(columns.values(), parts) if part.transform]
        return dict(zip(self.prediction_columns, [*means, *medians]))

    def _ends(self, eta: Array) -> dict[str, Array]:
        if self.intervals is None or self.level is None:
            return {}
        target = self.target
        ends = target.original_scale(self.intervals.ends(self.family.response(eta), self.level))
        suffixes = [f"_{name}" for name in target.outputs] or [""]
        return {
            f"{side}{suffix}": end[k]
            for k, suffix in enumerate(suffixes)
            for side, end in zip(("low", "high"), ends)
        }

    @property
    def prediction_columns(self) -> list[str]:
        return list(self.predictions(np.empty((self.n_lines, 0))))

    def stored_coefficients(self) -> dict[str, Any]:
        """Gives `intercept` and `coefficients` for JSON; by output, if there are several."""
        (intercepts,), (coefs,) = self.coefficients.intercept, self.coefficients.coef
        by_feature = [dict(zip(self.plan.features, coef)) for coef in coefs.tolist()]
        stored = {"intercept": intercepts.tolist(), "coefficients": by_feature}
        outputs = self.target.outputs
        return {
            key: dict(zip(outputs, each)) if outputs else each[0] for key, each in stored.items()
        }
