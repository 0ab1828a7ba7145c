"""Scores a saved model on rows whose target is known."""

import json
import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from regpath.checks.check import require_checks
from regpath.checks.subjects import Cells, Tally
from regpath.data import notices
from regpath.data.first_pass import FirstPass, RowFilter, run_first_pass
from regpath.data.rows import HeldRows, RowSet, StreamedRows, scan_source
from regpath.data.sample import SampleReader
from regpath.errors import RegpathError, refuse_if
from regpath.fitting.held_out import score_rows
from regpath.fitting.tested_rows import keeping_tested
from regpath.frozen import frozen
from regpath.model.fitted import FittedModel
from regpath.model.model_file import model_file_at, read_model
from regpath.model.prediction import (
    note_fills,
    read_for_model,
    reading_as_in_training,
    subjects_for,
)
from regpath.names import Matcher, count, listing, suggestion, ungarbled
from regpath.notes import Notes, Progress
from regpath.output.files.run_formats import weights_of_model
from regpath.prepare.roles import Roles
from regpath.prepare.target import Weights
from regpath.read.source import Source
from regpath.runs.option_rules import note_idle_options
from regpath.runs.outcome import Outcome, Run
from regpath.settings.command import Settings
from regpath.studies.shared.scored_fit import ScoredFit
from regpath.studies.shared.tested_fit import units_of, with_test_rows
from regpath.studies.shared.timed_scores import TimedScores
from regpath.wording import command, option


@frozen
class Scoring(Outcome):
    """A saved model with its scores, for which every row is a test row."""

    fit: ScoredFit


def score_model(settings: Settings, progress: Progress) -> Scoring:
    """Scores the settings' model, which may be a fitted one, a model.json or its folder."""
    s, model, notes, files = settings, settings.saved_model, Notes(settings.wording), []
    if not isinstance(model, FittedModel):
        files.append(file := checked_model_file(model, s.output.out))
        s, model = replace(s, saved_model=str(file)), read_model(file)
        model = replace(model, weights=model.weights or weights_of_model(_run_beside(file), model))
    asked = {name: s[name] for name in model.family.parameters.keys() & s.given}
    model = replace(model, family=replace(model.family, **asked))
    s = s.with_values(family=model.family.name, **model.family.parameters)
    _note_idle_options(s, notes)
    timed = TimedScores.of(model, model.target, s.predicting.at, notes)
    tested, keeping = keeping_tested(model.predictor)
    with ExitStack() as cleanup:
        source, rows = labelled_rows(model, s, notes, progress, cleanup)
        scored, sha256 = score_rows(rows, {0: model.predictor}, besides=keeping), source.sha256()
        none = frozenset[str]()
        roles = Roles((), None, _split_columns(source, s), [], none, none, none, {}, {})
        units = units_of(rows, source, roles, _weight_kind(model, rows, s), notes)
    if scored.unseen:
        notes.warn("unseen_level", notices.unseen_levels(scored.unseen, source.label, model.plan))
    fit = with_test_rows(ScoredFit(model, 0, timed_scores=timed), scored, tested, units)
    s, inputs = s.anchored(), [path.absolute() for path in (*files, *source.paths)]
    run = Run(s, notes, source.label, inputs, sha256, len(rows), 0, model.plan, model.target, [])
    return Scoring(run, fit)


def _split_columns(source: Source, s: Settings) -> dict[str, str]:
    """The columns that tie rows together, by the option that names each."""
    matcher = Matcher(source.names)
    return {
        role: source.names[matcher.position(s[role], option(role))]
        for role in ("group_column", "time_column")
        if s[role] is not None
    }


def _weight_kind(model: FittedModel, rows: RowSet, s: Settings) -> str | None:
    """The kind that is given, or else the model's, which rescaled its weights if they are relative.

    Other weights have no known kind, and each of their rows counts once in the intervals.
    """
    if s.columns.weight_kind or not model.weights or model.weights.name != rows.reader.weights:
        return s.columns.weight_kind
    return "frequency" if model.weights.scale == 1 else "relative"


def _note_idle_options(s: Settings, notes: Notes) -> None:
    note_idle_options(s, notes)
    if s.output.out is None and "plot_format" in s.given:
        idle = option("plot_format")
        notes.notice("option_unused", f"{idle} does nothing without {option('out')}.")


def checked_model_file(place: str | os.PathLike[str], out: str | None) -> Path:
    """Finds the model's file, and refuses an `out` that would replace the run beside it."""
    refuse_if(
        not isinstance(place, str | os.PathLike),
        f"The model cannot be of type {type(place).__name__}. Give a fitted model or the path of "
        "a model.json, and then the data.",
    )
    file = model_file_at(Path(os.path.expanduser(place)))
    refuse_if(
        out is not None
        and Path(out).resolve() == file.parent.resolve()
        and _run_beside(file).get("command", "score") != "score",
        f"{out} is the model's own folder, whose run these scores would replace. Name another "
        f"with {option('out')}.",
    )
    return file


def _run_beside(file: Path) -> dict[str, Any]:
    """The run.json in a model's folder, or nothing."""
    with suppress(OSError, ValueError, TypeError):
        return {**json.loads(file.with_name("run.json").read_bytes())}
    return {}


def labelled_rows(
    model: FittedModel,
    s: Settings,
    notes: Notes,
    progress: Progress,
    cleanup: ExitStack,
) -> tuple[Source, RowSet]:
    """Opens and checks the data. Weights that the settings name replace the model's own."""
    running, weights_column = s.running, s.columns.weights
    # Where a gap in any column drops the row, every column bears on the scores.
    complete = tuple(model.plan.table_columns) if model.impute == "drop" else ()
    model, target = model if complete else model.without_idle_columns(), model.target
    needed = list(dict.fromkeys([*model.read_columns, *(part.name for part in target.parts)]))
    labelled = tuple(part.name for part in target.parts if part.classes)
    reading = reading_as_in_training(model, s.reading, needed, notes)
    source = Source(s.data, reading, running, notes, progress, cleanup)
    _require_target(source, target.required)
    weights = _weights(source, model.weights, weights_column, notes)
    read_for_model(source, model, [*needed, *([weights.name] if weights else [])], labelled, notes)
    source.keep_text(_split_columns(source, s).values())
    if running.chunk_rows or running.scheduler or source.is_large:
        source.stream()

    name, scale = (weights.name, weights.scale) if weights else (None, 1.0)
    row_filter = RowFilter(target.required, labelled, name, complete=complete)
    first_pass = run_first_pass(source, row_filter, [])
    _require_rows(first_pass, source, target.required)
    notices.dropped_rows(first_pass, source.label, notes)
    if (unlabelled := first_pass.total("no_target")) > first_pass.total("train"):
        notes.warn(
            "mostly_unlabelled",
            f"The scores are of {count(first_pass.total('train'), 'row')} alone, as {unlabelled:,} "
            f"have no value for {listing(target.required)}. Fill those in, or leave the rows out.",
        )
    tally = Tally.over(
        model.without_idle_columns().plan, partial(scan_source, source, row_filter, "train")
    )
    reader = SampleReader(model.plan, model.family, target, name, scale, model.offset)
    # The features are checked against their training ranges instead.
    targets = Cells(s, source, row_filter, first_pass.survey, reader, features=())
    require_checks([*subjects_for(s, source, model, needed, tally), targets], notes)
    note_fills(model.plan, tally.gaps, notes)
    if source.streaming:
        return source, StreamedRows(reader, source, row_filter, first_pass, "train")
    return source, HeldRows(reader, source.table, row_filter(source.table, 0).train, running.jobs)


def _require_target(source: Source, required: tuple[str, ...]) -> None:
    matcher = Matcher(source.names)
    if missing := [
        name for name in required if {matcher.find(name), matcher.find(ungarbled(name))} == {None}
    ]:
        raise RegpathError(
            f"{source.label} lacks {listing(missing)}, which the predictions are scored against."
            f"{suggestion(missing[0], source.names)} Add it, or for predictions alone use "
            f"{command('predict')}."
        )


def _weights(
    source: Source, own: Weights | None, given: str | None, notes: Notes
) -> Weights | None:
    matcher = Matcher(source.names)
    owned = matcher.find(own.name) if own else None
    if given is not None and (place := matcher.position(given, option("weights"))) != owned:
        return Weights(source.names[place])
    if own and owned is None:
        notes.notice(
            "test_unweighted", f"{source.label} has no '{own.name}': its rows count alike."
        )
        return None
    return own


def _require_rows(first_pass: FirstPass, source: Source, required: tuple[str, ...]) -> None:
    if first_pass.total("train"):
        return
    reasons = {
        "no_target": f"no value for {listing(required)}",
        "zero_weight": "weight 0",
        "incomplete": f"a gap, and the model was fitted with {option('impute', 'drop')}",
    }
    cause = max(reasons, key=first_pass.total)
    why = f"Of its rows, {first_pass.total(cause):,} have {reasons[cause]}. Fill them in"
    raise RegpathError(
        f"{source.label} has no row to score. {why if first_pass.total(cause) else 'Add rows'}."
    )
