"""How a cross-validation is written and shown, and its Python result."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regpath.arrays import TIE, Array
from regpath.output.blocks import Block, Table
from regpath.output.files.csv_writer import CsvTable
from regpath.output.labels import null_name
from regpath.output.page_blocks import Contest, MeanCurve, PageBlock
from regpath.output.record import Document, RunRecord
from regpath.output.text import number
from regpath.output.view import FigureMakers
from regpath.scores.score import SCORES
from regpath.studies.cv.auto_tables import auto_findings, pairs_table, stage_table, term_blocks
from regpath.studies.cv.cross_validation import CrossValidation
from regpath.studies.cv.cv_tables import validation_tables
from regpath.studies.cv.worst_rows import worst_row_blocks, worst_rows
from regpath.studies.fit.class_blocks import class_blocks
from regpath.studies.fit.coefficient_table import coefficient_blocks
from regpath.studies.fit.fit_view import (
    FitResult,
    FitView,
    model_blocks,
    model_explorer,
    model_headlines,
)
from regpath.studies.path.path_view import model_title
from regpath.studies.shared.score_blocks import deviance_sentences

if TYPE_CHECKING:
    from pandas import DataFrame

_CHOICES = {"best": "alpha_min", "within one se": "alpha_1se"}
_VARIED = {"l1_ratio": "L1 ratio", "blend": "blend"}
_BY_FOLD = (
    "The cross-validated scores are means of the folds. A fold's deviance is what its rows add to "
    "the deviance of its training rows (Verweij and van Houwelingen, 1993), which is on another "
    "scale than the training deviance."
)
_POOLED = (
    "The cross-validated scores are pooled over the out-of-fold predictions, so they may differ "
    "from the curve's mean of the folds."
)
_OPTIMISTIC = "The same folds chose alpha, which makes the cross-validated scores optimistic."


class CVView(FitView[CrossValidation]):
    def findings(self, outcome: CrossValidation) -> Document:
        validation = outcome.validation
        found = super().findings(outcome) | {
            "alpha_min": validation.alpha_min,
            "alpha_1se": validation.alpha_1se,
            "metric": validation.metric,
            "best_score": float(validation.curve.mean[validation.best]),
            "intercept_only_score": validation.null_score,
            "n_folds": validation.n_folds,
        }
        if worst := worst_rows(validation, outcome.fit.model):
            found["worst_rows"] = worst
        if nested := validation.nested:
            names = outcome.run.settings.model.family_kind.reported_scores
            found["nested_se"] = {name: nested.mean_and_se(name, True)[1] for name in names}
            found["nested_scores"] = {name: nested.values(name, True)[0].tolist() for name in names}
        return found | (auto_findings(outcome) if validation.stages else {})

    def tables(self, outcome: CrossValidation) -> dict[str, CsvTable]:
        own = validation_tables(outcome.run, outcome.validation, outcome.fit.model)
        if outcome.validation.stages:
            own["pairs"] = pairs_table(outcome.fit.by_column.surfaces, outcome.run.target.outputs)
        return super().tables(outcome) | own

    def figures(self, outcome: CrossValidation) -> FigureMakers:
        from regpath.studies.cv.cv_figures import cv_figure

        run, validation = outcome.run, outcome.validation
        makers: FigureMakers = {"cv": partial(cv_figure, run, validation, outcome.path)}
        if validation.timeline:
            from regpath.studies.cv.timeline_figure import timeline_figure

            makers["timeline"] = partial(timeline_figure, run, validation, outcome.fit)
        return makers | super().figures(outcome)

    def model_figures(self, outcome: CrossValidation) -> FigureMakers:
        if not outcome.validation.stages:
            return super().model_figures(outcome)
        from regpath.studies.cv.term_figures import term_figures

        return term_figures(outcome.run, outcome.fit.by_column, outcome.validation)

    def title(self, record: RunRecord) -> str:
        return model_title(record, "{}" if record.model.penalty_kind.has_alpha else "{} fit")

    def blocks(self, record: RunRecord) -> Iterator[Block]:
        yield from model_headlines(record, "Chosen by cross-validation")
        if "terms" in record:
            yield stage_table(record, _folds_title(record), _curve_label(record))
            yield from term_blocks(record)
        else:
            yield _choice_table(record)
            yield from coefficient_blocks(record)
        sentences = [*_nested_sentences(record), *deviance_sentences(record)]
        if not record.is_brief:
            is_by_fold = record.model.family_kind.couples_rows
            sentences.append(f"{_BY_FOLD if is_by_fold else _POOLED} {_OPTIMISTIC}")
        yield from model_blocks(record, sentences)
        yield from worst_row_blocks(record)

    def page_blocks(self, record: RunRecord) -> Iterator[PageBlock]:
        if "terms" in record:
            # The explorer would show basis features. The page has the saved figures.
            return
        explorer, (curves, winner) = model_explorer(record), _read_curves(record)
        record.tables.require_match("cv", np.array_equal(winner.mean.alphas, explorer.alphas))
        contest = Contest(
            _curve_label(record, record.fitted_scale),
            winner.mean,
            [curve.mean for curve in curves if curve is not winner],
            record["best_score"],
            null_name(record.model),
            record["intercept_only_score"],
        )
        marks = sorted(_choices(record).items(), key=lambda mark: mark[1] != record["alpha"])
        yield replace(explorer, marks=dict(marks), scores=[contest, *explorer.scores])
        yield from class_blocks(record)


class _Curve(NamedTuple):
    """The rows of cv.csv for one L1 ratio and blend."""

    mean: MeanCurve
    n_nonzero: Array


def _read_curves(record: RunRecord) -> tuple[list[_Curve], _Curve]:
    """All curves, and the one of them that won."""
    table = {name: values.astype(float) for name, values in record.tables.columns("cv").items()}
    keys = [key for key in _VARIED if key in table]
    varied = [key for key in keys if len(np.unique(table[key])) > 1]
    by_row, curves = np.column_stack([table[key] for key in keys]), {}
    for values in dict.fromkeys(map(tuple, by_row.tolist())):
        own = {name: column[(by_row == values).all(axis=1)] for name, column in table.items()}
        name = ", ".join(f"{_VARIED[key]} {own[key][0]:g}" for key in varied)
        mean = MeanCurve(name, own["alpha"], own["mean"], own["se"])
        curves[values] = _Curve(mean, own["n_nonzero"])
    chosen = tuple(record[key] for key in keys)
    record.tables.require_match("cv", chosen in curves and not np.isnan(table["n_nonzero"]).any())
    return list(curves.values()), curves[chosen]


def _choices(record: RunRecord) -> dict[str, float]:
    """The alphas that a rule could choose, by their labels."""
    return {label: record[key] for label, key in _CHOICES.items() if record[key] is not None}


def _curve_label(record: RunRecord, scale: str = "") -> str:
    """What the curve's score is called. The headline's, of all rows at once, is another number."""
    label = SCORES[record["metric"]].label + scale
    # Where too few folds can give the score, it is pooled, and so has no standard error.
    return f"pooled {label}" if record["alpha_1se"] is None else f"folds' mean {label}"


def _choice_table(record: RunRecord) -> Table:
    (curves, winner), score = _read_curves(record), SCORES[record["metric"]]

    def row(label: str, curve: _Curve, alpha: float) -> list[str]:
        _, alphas, means, errors = curve.mean
        at = np.abs(alphas - alpha).argmin()
        scores = number(means[at], 5), number(errors[at])
        return [label, number(alphas[at]), *scores, f"{int(curve.n_nonzero[at]):,}"]

    rows: list[list[str] | None] = [
        row(label + " (used)" * (alpha == record["alpha"]), winner, alpha)
        for label, alpha in _choices(record).items()
    ]
    rows += [
        [null_name(record.model), "", number(record["intercept_only_score"], 5), "", "0"],
        None,
    ]
    for curve in curves if len(curves) > 1 else ():
        losses = np.nan_to_num(score.sign * curve.mean.values, nan=np.inf)
        # As in tuning, a tie goes to the larger alpha.
        best = np.argmax(losses <= losses.min() + TIE * abs(losses.min()))
        rows.append(row(f"best at {curve.mean.name}", curve, curve.mean.alphas[best]))
    return Table(_folds_title(record), ["", "alpha", _curve_label(record), "se", "non-zero"], rows)


def _folds_title(record: RunRecord) -> str:
    repeats = record.options.get("repeats", 1)
    folds = "time-ordered folds" if "time-column" in record.options else "folds"
    folds += f", repeated {repeats} times" if repeats > 1 else ""
    return f"Cross-validation: {record['n_folds']:,} {folds}"


def _nested_sentences(record: RunRecord) -> list[str]:
    """Says how far the nested score can be trusted, if there is one."""
    if "nested_se" not in record:
        return []
    errors, metrics = record["nested_se"], record["metrics"]
    name = record["metric"] if record["metric"] in errors else next(iter(errors))
    score, scores = SCORES[name], record["nested_scores"][name]
    nested, cv = metrics["nested"][name], metrics["cv"][name]
    known = [value for value in scores if value is not None and not math.isnan(value)]
    if len(known) < len(scores):
        return [f"Not every outer fold's {score.label} is known, so its spread is unknown."]
    sentences = [
        f"The nested {score.label} is {number(nested)} ± {number(errors[name], 2)} (standard "
        f"error); the {len(known):,} outer folds run from {number(min(known))} to "
        f"{number(max(known))}."
    ]
    if score.sign * (nested - cv) < 0:
        sentences.append(
            "It beats the cv score, which is the optimistic one, by the luck of this split."
        )
    return sentences


class CVResult(FitResult):
    """The model at the alpha that cross-validation chose, with its path."""

    _view = CVView()

    @property
    def alpha_min(self) -> float:
        """The alpha with the best mean score."""
        return self._document["alpha_min"]

    @property
    def alpha_1se(self) -> float | None:
        """The largest alpha within one standard error of the best."""
        return self._document["alpha_1se"]

    @property
    def cv(self) -> "DataFrame":
        """The mean score at each alpha, with its standard error."""
        return self._table("cv")

    @property
    def pairs(self) -> "DataFrame | None":
        """With `auto=True`, the surface of each pair in use, on a grid of its two columns."""
        return self._table_if_any("pairs")

    @property
    def folds(self) -> "DataFrame":
        """Each row's fold."""
        return self._table("folds")

    @property
    def cv_folds(self) -> "DataFrame":
        """Each fold's score at the chosen alpha."""
        return self._table("cv_folds")

    @property
    def cv_predictions(self) -> "DataFrame":
        """Each row's prediction by the model that did not see it."""
        return self._table("cv_predictions")
