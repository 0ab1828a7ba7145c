"""How a bootstrap is written and shown, and its Python result."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from regpath.model.fitted import FittedModel
from regpath.names import count
from regpath.output.blocks import Block, Line, Table, paragraph
from regpath.output.files.csv_writer import CsvTable
from regpath.output.labels import across_outputs, whole_target_name
from regpath.output.record import Document, RunRecord
from regpath.output.shown_features import (
    MOST_DRAWN_NAMED,
    cuts_note,
    named_features,
    named_first,
    named_terms,
)
from regpath.output.text import distinct_names, number, percentage, shortened
from regpath.output.view import FigureMakers, View
from regpath.results.result import Fitted
from regpath.studies.bootstrap.resampling import Bootstrap
from regpath.studies.path.path_view import model_title
from regpath.studies.shared.score_blocks import deviance_sentences, score_blocks, score_headlines

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_FEATURES = 20
_MOST_OUTPUTS = 30


def _headers(is_auto: bool) -> tuple[str, str]:
    """What bootstrap.csv calls its first two columns."""
    return ("term", "importance") if is_auto else ("feature", "coef")


def _columns(outcome: Bootstrap) -> dict[str, np.ndarray]:
    """The numbers of bootstrap.csv. Each is (outputs, names)."""
    (_, estimate), (low, high) = _headers(outcome.run.settings.preparing.auto), outcome.ends.values
    return {estimate: outcome.estimates, "selected": outcome.selected, "low": low, "high": high}


def _leading(outcome: Bootstrap, most_named: int | None = None) -> list[int]:
    """Which of the names to show: the named ones, then by standardised size and by selection."""
    run, reach = outcome.run, np.abs(outcome.ends.values).max(axis=0)
    sizes, reaches = np.abs(across_outputs(np.array([outcome.estimates, reach]) * outcome.scales))
    ranked = np.lexsort((-reaches, -outcome.selected.max(axis=0), -sizes))
    named = named_features(run)
    if run.settings.preparing.auto:
        named = sorted(map(outcome.names.index, named_terms(run).intersection(outcome.names)))
    return named_first(named, ranked, _MOST_FEATURES, most_named)


class BootstrapView(View[Bootstrap]):
    def findings(self, outcome: Bootstrap) -> Document:
        run, model = outcome.run, outcome.run.settings.model
        columns, features = _columns(outcome), outcome.names
        by_output = [
            {name: dict(zip(columns, row)) for name, row in zip(features, values.tolist())}
            for values in np.stack(list(columns.values()), axis=-1)
        ]
        return {
            "penalty": model.penalty,
            "convention": model.convention,
            "scored_target": whole_target_name(run),
            "alpha": outcome.fit.model.alpha,
            "alpha_low": float(outcome.alpha_ends[0]),
            "alpha_high": float(outcome.alpha_ends[1]),
            "n_resamples": outcome.n_fitted,
            "n_failed": run.settings.splits.resamples - outcome.n_fitted,
            "failed": [{"why": why, "resamples": each} for why, each in outcome.failed.items()],
            **dict(zip(("metrics", "metrics_transformed"), outcome.metrics)),
            "bootstrap": dict(zip(run.target.outputs, by_output)) or by_output[0],
            "shown": [features[i] for i in _leading(outcome)],
            "assumptions": outcome.ends.meaning,
        }

    def tables(self, outcome: Bootstrap) -> dict[str, CsvTable]:
        columns, run = _columns(outcome), outcome.run
        features, outputs = np.array(outcome.names, object), run.target.outputs
        first = {"output": np.repeat(np.array(outputs, object), len(features))} if outputs else {}
        values = {name: each.ravel() for name, each in columns.items()}
        header, _ = _headers(run.settings.preparing.auto)
        names = {header: np.tile(features, run.target.n_outputs)}
        return {"bootstrap": CsvTable.of(first | names | values)}

    def model(self, outcome: Bootstrap) -> FittedModel:
        return outcome.fit.model

    def figures(self, outcome: Bootstrap) -> FigureMakers:
        from regpath.studies.bootstrap.bootstrap_figures import predictions_figure, spread_figure

        makers: FigureMakers = {}
        if drawn := _leading(outcome, MOST_DRAWN_NAMED):
            makers["bootstrap"] = partial(spread_figure, outcome, drawn)
        if outcome.ends.label:
            makers["bootstrap_predictions"] = partial(predictions_figure, outcome)
        return makers

    def title(self, record: RunRecord) -> str:
        fitted = "{}" if record.model.penalty_kind.has_alpha else "{} fit"
        return model_title(record, f"bootstrap of the {fitted}")

    def blocks(self, record: RunRecord) -> Iterator[Block]:
        yield from score_headlines(record, shortened(record["scored_target"]))
        if record["alpha_low"] < record["alpha_high"]:
            ends = " to ".join(number(record[key]) for key in ("alpha_low", "alpha_high"))
            yield Line(
                f"All rows choose alpha {number(record['alpha'])}; 95% of resamples, {ends}."
            )
        yield from _coefficients(record) if record["shown"] else ()
        yield from paragraph(record["assumptions"])
        yield from score_blocks(record, shortened(record["scored_target"]), with_sentences=False)
        yield from paragraph(
            "Out of bag scores each resample on the rows that it omits, which errs on the cautious "
            "side. Corrected weighs that against the training score, by .632+."
            + " Calibration and a Cox deviance are the training score less its optimism."
            * (not record.model.family_kind.is_quadratic),
            *deviance_sentences(record),
        )


def _coefficients(record: RunRecord) -> Iterator[Block]:
    """A table for each output. The leading features come first, unless all were asked for."""
    by_output = record["bootstrap"] if record.outputs else {"": record["bootstrap"]}
    is_auto = bool(record.options.get("auto"))
    noun, estimate = _headers(is_auto)
    names = list(next(iter(by_output.values()))) if is_auto else record.features
    places = {name: place for place, name in enumerate(names)}
    if most := record.limit(len(record["shown"])):
        names = list(dict.fromkeys([*record["shown"], *names]))[:most]
    shown, listed = [places[name] for name in names], list(by_output.values())
    listed = listed[: record.limit(_MOST_OUTPUTS)]
    counts = {"outputs": (len(listed), len(by_output)), f"{noun}s": (len(shown), len(places))}
    title = "Importance" if is_auto else "Coefficients in original units"
    title += f", over {count(record['n_resamples'], 'resample')}"
    title += cuts_note(counts, "bootstrap.csv")
    for k, values in enumerate(listed):
        headers = [estimate, "selected", "low", "high"]
        cells = [
            [number(v[estimate]), percentage(v["selected"]), number(v["low"]), number(v["high"])]
            for v in map(values.get, names)
        ]
        room = record.room_beside(zip(headers, *cells))
        terms = distinct_names(names, room) if is_auto else record.term_names(shown, room)
        rows = [[term, *row] for term, row in zip(terms, cells)]
        first = distinct_names(list(by_output), room)[k] or "term"
        yield Table("" if k else title, [first, *headers], rows, kind="terms")
        yield from () if is_auto else record.lost_references(shown, room)


class BootstrapResult(Fitted):
    """The whole procedure on resamples. `alpha` and `model` are those of all the rows."""

    _view = BootstrapView()

    @property
    def bootstrap(self) -> "DataFrame":
        """Each coefficient with `low` and `high`: no confidence interval if it is shrunken.

        With `auto=True`, each term's importance in its place.
        """
        return self._table("bootstrap")

    def _facts(self) -> Iterator[str]:
        yield count(self._document["n_resamples"], "resample")
        yield from super()._facts()
