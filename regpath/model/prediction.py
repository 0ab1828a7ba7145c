"""A saved model's predictions for raw rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.checks.check import require_checks
from regpath.checks.subjects import KnownIndices, NewRows, ReadData, Tally
from regpath.data import notices
from regpath.data.design_choice import row_width
from regpath.data.rows import block_rows
from regpath.errors import RegpathError, refuse_if
from regpath.model.fitted import FittedModel
from regpath.names import Matcher, count, listing, made_unique
from regpath.notes import Notes, Progress
from regpath.prepare.number_formats import note_formats
from regpath.prepare.plan import Plan
from regpath.read.source import Source
from regpath.read.table import Table
from regpath.read.values import SparseValues
from regpath.settings.command import Settings
from regpath.settings.options import ReadOptions
from regpath.wording import option


class Rows(NamedTuple):
    """Some predicted rows."""

    lines: Array
    """The computed values, as (`model.n_lines`, rows)."""
    kept: Array
    """The cells to copy to the output, as (columns, rows) and as they were typed."""

    def at(self, span: slice) -> "Rows":
        return Rows(self.lines[:, span], self.kept[:, span])

    def followed_by(self, other: "Rows") -> "Rows":
        return Rows(*map(np.hstack, zip(self, other)))


class _Predicted(NamedTuple):
    rows: Rows
    tally: Tally
    unseen: Counter[tuple[str, str]]
    trailing_bare: int


def _row_width(plan: Plan, table: Table) -> int:
    """Gives the numbers that a row takes up. New rows may be sparse where the old were not."""
    if not plan.keeps_sparse:
        return row_width(plan)
    if isinstance(table.values, SparseValues):
        return 2 * table.values.matrix.nnz // max(len(table), 1) + 1
    return plan.n_features


def _predict_chunk(model: FittedModel, table: Table, chunk: int) -> _Predicted:
    plan, predictor = model.plan, model.predictor
    lines = np.full((model.n_lines, len(table)), np.nan)
    eta, forecast, parts = model.split(lines)
    explainer = model.linear_predictor() if model.explained else None
    kept = np.empty((0, len(table)), object) if table.copied is None else table.copied
    tally = Tally.of(plan, table, np.arange(len(table) - table.trailing_bare))
    predicted = _Predicted(Rows(lines, kept), tally, Counter(), table.trailing_bare)
    size = block_rows(max(_row_width(plan, table), model.n_lines))
    for start in range(0, len(table), size):
        rows = np.arange(start, min(start + size, len(table)))
        written = rows < len(table) - table.trailing_bare
        inputs = plan.reader.inputs(table, rows)
        predicted.unseen.update(
            plan.reader.unseen_levels(table, rows[written], inputs.codes[:, written])
        )
        offset = model.offset.values(table, rows) if model.offset else None
        if explainer:
            parts[:, rows] = explainer.part_values(inputs, offset)
        eta[:, rows] = predictor.eta(inputs, offset)[0]
    response = model.target.expected(model.family.response(eta), model.smearing)
    if len(bad := np.flatnonzero(~np.isfinite(response).all(axis=0))):
        raise RegpathError(
            f"{table.where(bad[0])}: the prediction is too large to represent, as the row lies far "
            "outside the training data. Check its values and units."
        )
    if model.forecast:
        # Empty rows at the end have no labels, and are dropped unless more rows follow.
        rows = np.arange(len(table) - table.trailing_bare * bool(model.forecast.label_columns))
        forecast[:, rows] = model.forecast.values(table, rows, eta[:, rows])
    return predicted


def note_fills(plan: Plan, gaps: Counter[str], notes: Notes) -> None:
    """Notes the gaps in new rows that were filled from the training rows."""
    filled = [
        c.name
        for c in plan.columns
        if c.name in gaps
        and c.kind != "text"
        and (c.kind != "category" or (plan.fills_categories and not c.missing_level))
    ]
    if filled:
        total = count(sum(gaps[name] for name in filled), "gap")
        notes.notice(
            "imputed", f"Filled {total} from the training rows, in {listing(sorted(filled), 4)}."
        )


def reading_as_in_training(
    model: FittedModel, reading: ReadOptions, needed: list[str], notes: Notes
) -> ReadOptions:
    """Adds the model's gap marks and number notation, where the options give none."""
    reading = replace(
        reading, header_rows=model.header_rows, named_columns=frozenset(needed), is_training=False
    )
    reading = reading if reading.na is not None else replace(reading, na=model.na)
    marks = {"decimal": model.decimal, "thousands": model.thousands}
    if reading.decimal or reading.thousands or not any(marks.values()):
        return reading
    given = " and ".join(option(name, mark) for name, mark in marks.items() if mark)
    notes.notice("saved_notation", f"Read numbers as in training, with {given}.")
    return replace(reading, decimal=model.decimal, thousands=model.thousands)


def read_for_model(
    source: Source, model: FittedModel, needed: list[str], labelled: Sequence[str], notes: Notes
) -> None:
    """Has the source read these columns as the model's training rows were read."""
    source.require_columns(needed, "model")
    source.keep_text([*model.plan.text_columns, *labelled])
    source.read_numbers_as(
        {name: form for name, form in model.number_formats.items() if name in needed}
    )
    note_formats(source.number_formats, notes)


def predicted_rows(
    model: FittedModel,
    s: Settings,
    notes: Notes,
    progress: Progress,
    cleanup: ExitStack,
) -> tuple[Source, Iterator[Rows]]:
    """Opens the data, and gives its source and its predictions in chunks.

    The columns to keep become `source.copied`. The notes are complete after the last chunk.
    """
    model, running = model.without_idle_columns(), s.running
    labelled = model.forecast.label_columns if model.forecast else []
    needed = list(dict.fromkeys([*model.read_columns, *labelled]))
    reading = replace(reading_as_in_training(model, s.reading, needed, notes), keeps_bare_rows=True)
    source = Source(s.data, reading, running, notes, progress, cleanup)
    matcher, keep = Matcher(source.names), s.predicting.keep
    places = dict.fromkeys(at for item in keep for at in matcher.expand(item, option("keep")))
    source.copied = tuple(source.names[at] for at in places)
    read_for_model(source, model, needed, labelled, notes)
    if running.chunk_rows or running.scheduler or source.is_large:
        source.stream()

    def chunks() -> Iterator[Rows]:
        tally = Tally()
        unseen: Counter[tuple[str, str]] = Counter()
        # Rows without any value keep their place, but at the end they are a spreadsheet's residue.
        waiting = none = Rows(np.empty((model.n_lines, 0)), np.empty((len(places), 0), object))
        for predicted in source.map(partial(_predict_chunk, model), "Predicting"):
            tally.absorb(predicted.tally)
            unseen.update(predicted.unseen)
            if end := predicted.rows.lines.shape[1] - predicted.trailing_bare:
                refuse_if(
                    bool(labelled and waiting.lines.size),
                    f"{source.label} has an empty row, which lacks {listing(labelled)}. Fill it "
                    "in, or delete the row.",
                )
                yield waiting.followed_by(predicted.rows.at(slice(end)))
                waiting = none
            waiting = waiting.followed_by(predicted.rows.at(slice(end, None)))
        if bare := waiting.lines.shape[1]:
            notes.notice(
                "bare_rows",
                f"Made no prediction for {count(bare, 'empty row')} at the end. To have "
                "such a row predicted from the fills, write NA in it.",
            )
        require_checks(subjects_for(s, source, model, needed, tally), notes)
        note_fills(model.plan, tally.gaps, notes)
        if unseen:
            notes.warn("unseen_level", notices.unseen_levels(unseen, source.label, model.plan))

    return source, chunks()


def kept_names(source: Source, taken: Sequence[str], notes: Notes) -> list[str]:
    """Names the kept columns, so that they differ from those of the predictions."""
    names = made_unique(source.copied, taken)
    if changed := [f"'{old}' as '{new}'" for old, new in zip(source.copied, names) if old != new]:
        notes.notice("renamed", f"Kept {', '.join(changed)}, as the name was taken.")
    return names


def subjects_for(
    settings: Settings, source: Source, model: FittedModel, needed: list[str], tally: Tally
) -> list[ReadData | NewRows]:
    """Gives the subjects for the checks on a file that a saved model is applied to."""
    known = KnownIndices(model.index_range, {*needed, *(c.name for c in model.plan.columns)})
    inputs = ReadData(settings, [source], model.target, source, known)
    return [inputs, NewRows(settings, model.plan, tally)]
