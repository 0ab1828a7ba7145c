"""How one model is written and shown, and its Python result. A cross-validation adds to both."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from regpath.model.fitted import FittedModel
from regpath.names import count
from regpath.output.blocks import Block, Headline, paragraph
from regpath.output.files.csv_writer import CsvTable
from regpath.output.files.document import run_document
from regpath.output.page_blocks import Descent, Explorer, PageBlock
from regpath.output.record import Document, RunRecord
from regpath.output.text import number, shortened
from regpath.output.view import FigureMakers, View
from regpath.results.result import Fitted
from regpath.studies.fit.class_blocks import class_blocks, read_confusion
from regpath.studies.fit.coefficient_table import coefficient_blocks, read_coefficients
from regpath.studies.fit.fit_files import fit_findings, fit_tables
from regpath.studies.fit.one_model import OneModel
from regpath.studies.path.path_explorer import CRITERIA, coefficient_explorer, path_explorer
from regpath.studies.path.path_view import PathResult, alpha_meaning, kkt_phrase, model_title
from regpath.studies.shared.score_blocks import (
    class_table,
    deviance_sentences,
    score_blocks,
    score_headlines,
)
from regpath.wording import file

if TYPE_CHECKING:
    from pandas import DataFrame

Found = TypeVar("Found", bound=OneModel)


class FitView(View[Found]):
    def findings(self, outcome: Found) -> Document:
        return fit_findings(outcome)

    def tables(self, outcome: Found) -> dict[str, CsvTable]:
        return fit_tables(outcome)

    def model(self, outcome: Found) -> FittedModel:
        return (outcome.refit or outcome).fit.model

    def inner_runs(self, outcome: Found) -> dict[str, tuple[View[Any], OneModel]]:
        if not outcome.refit:
            return {}
        return {
            "refit": (self if type(outcome.refit) is type(outcome) else FitView(), outcome.refit)
        }

    def figures(self, outcome: Found) -> FigureMakers:
        from regpath.studies.shared.held_out_figures import held_out_figures

        return self.model_figures(outcome) | held_out_figures(outcome.run, outcome.fit)

    def model_figures(self, outcome: Found) -> FigureMakers:
        """The figures of the model itself, and not of its scores."""
        from regpath.studies.fit import fit_figures
        from regpath.studies.fit.effects_figure import effects_figure
        from regpath.studies.path.path_figure import path_figure

        run, path, fit = outcome.run, outcome.path, outcome.fit
        makers: FigureMakers = {}
        if outcome.has_path:
            makers["path"] = partial(path_figure, run, path, fit.point)
        makers["coefficients"] = partial(fit_figures.coefficients_figure, run, path, fit)
        if fit.by_column.curves:
            makers["effects"] = partial(effects_figure, run, fit.by_column.curves)
        if outcome.adam_history:
            makers["loss"] = partial(fit_figures.descent_figure, outcome.adam_history)
        return makers

    def title(self, record: RunRecord) -> str:
        return model_title(record, "{} fit" if "adam" not in record else "{} fit by Adam")

    def blocks(self, record: RunRecord) -> Iterator[Block]:
        criterion = _criterion(record)
        yield from model_headlines(record, f"Chosen by {criterion}" if criterion else "Model")
        yield from coefficient_blocks(record)
        yield from model_blocks(record, deviance_sentences(record))

    def page_blocks(self, record: RunRecord) -> Iterator[PageBlock]:
        explorer = model_explorer(record)
        if criterion := _criterion(record):
            explorer = replace(explorer, marks={f"lowest {criterion}": record["alpha"]})
        yield explorer
        yield from class_blocks(record)


def _criterion(record: RunRecord) -> str | None:
    """The name of the criterion that chose alpha, if one did."""
    return CRITERIA.get(record.options.get("select", ""))


def model_headlines(record: RunRecord, heading: str) -> Iterator[Headline]:
    """The answer of a study with one model: its alpha and size, and its most honest scores."""
    penalty, values = record.model.penalty_kind, {"alpha": number(record["alpha"])}
    if penalty.has_l1_ratio:
        values["L1 ratio"] = number(record["l1_ratio"])
    if "blend" in record:
        values["blend"] = number(record["blend"])
    if "terms" in record:
        values |= {"columns": f"{record['n_columns']:,}", "pairs": f"{record['n_pairs']:,}"}
    else:
        values["features"] = f"{record['n_nonzero']:,} of {len(record.features):,}"
    if events := record.get("events"):
        which = f"{shortened(events['column'])} is '{shortened(events['value'])}'"
        yield Headline(f"The event is where {which}", {"training events": f"{events['n_train']:,}"})
    # A model without a penalty has nothing chosen.
    if penalty.has_alpha:
        yield Headline(heading, values)
    yield from score_headlines(record, record.target_name)


def model_blocks(record: RunRecord, on_scores: list[str]) -> Iterator[Block]:
    """The model's scores, the sentences `on_scores`, and how it was solved."""
    yield from score_blocks(record, record.target_name)
    yield from paragraph(*on_scores)
    if "confusion" in record.tables:
        yield class_table(record, read_confusion(record))
    facts = [f"df {number(record['df'])}", kkt_phrase(record, record["kkt"])]
    if record.model.penalty_kind.has_alpha:
        facts.insert(0, f"alpha {record['alpha']:.6g} ({alpha_meaning(record)})")
    lines = [", ".join(facts)]
    if adam := record.get("adam"):
        epochs, gap = count(adam["epochs"], "epoch"), 100 * max(adam["gap"], 0)
        lines.append(f"After {epochs}, Adam's objective is {gap:.2g}% above the exact one.")
    if refit := record.get("refit"):
        lines.append(
            f"The saved model is fitted again on all {refit['n_rows']:,} rows. The numbers here "
            f"are those of the model that was scored; the saved one's are in {file('refit')}."
        )
    yield from paragraph(*lines)


def model_explorer(record: RunRecord) -> Explorer:
    """The explorer of the model's path, or else of its one point."""
    if "path" in record.tables:
        return path_explorer(record, record["alpha"])
    values, alphas = read_coefficients(record), np.array([record["alpha"]], float)
    scaled, original = values["coef_scaled"][None, :, 1:], values["coef"][None]
    explorer = coefficient_explorer(record, "coefficients.csv", alphas, scaled, original, alphas[0])
    if "loss" not in record.tables:
        return explorer
    loss = {name: each.astype(float) for name, each in record.tables.columns("loss").items()}
    descent = Descent("loss.csv", loss["epoch"], loss["loss"], float(loss["optimum"][0]))
    return replace(explorer, descent=descent)


class FitResult(Fitted, PathResult):
    """One model. Its path is the one that `select=` chose from, or else has just its alpha."""

    _view: ClassVar[View[Any]] = FitView()

    @property
    def l1_ratio(self) -> float:
        return self._document["l1_ratio"]

    @property
    def intercept(self) -> float | dict[str, float]:
        """The intercept. With several outputs, a dict by class or target."""
        return copy.copy(self._document["intercept"])

    @property
    def coefficients(self) -> "DataFrame":
        return self._table("coefficients")

    @property
    def refit(self) -> "FitResult | None":
        """With `refit=True`, the fit of all rows, whose model is this result's `model`."""
        for view, outcome in self._view.inner_runs(self._outcome).values():
            kind = type(self) if view is self._view else FitResult
            return kind(outcome, run_document(outcome.run, view.findings(outcome), []))
        return None

    @property
    def confusion(self) -> "DataFrame | None":
        """The confusion matrix of a multinomial model."""
        return self._table_if_any("confusion")

    @property
    def effects(self) -> "DataFrame":
        """The effect of each column in use, at each of its values or levels."""
        return self._table("effects")

    @property
    def importance(self) -> "DataFrame":
        """The standard deviation of the effect of each column or pair in use, largest first."""
        return self._table("importance")
