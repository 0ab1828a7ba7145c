"""What a run with `auto` stores and shows in place of coefficients: its stages and its terms."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.fitting.tuning.stage_choice import PLAIN
from regpath.model.effect_curves import EffectCurve, PairSurface
from regpath.names import listing
from regpath.output.blocks import Block, Line, Table, paragraph
from regpath.output.files.csv_writer import CsvTable
from regpath.output.labels import null_name, plain_name
from regpath.output.record import Document, RunRecord
from regpath.output.shown_features import MOST_FEATURES, cuts_note, named_terms
from regpath.output.text import distinct_names, number, shortened
from regpath.studies.cv.cross_validation import CrossValidation
from regpath.studies.cv.term_sketches import sketched_terms
from regpath.studies.path.path_files import by_output
from regpath.wording import file

_STAGE_NAMES = {"lines": "lines", "curves": "curves", "pairs": "curves and pairs"}
_MOST_OUTPUTS, _MOST_TERMS_OF_EACH, _MOST_SHAPES = 3, 8, 3
# In pairs.csv a number has at most so many even steps, and as many that follow the rows.
_STEPS = 10
# A terminal leaves out a term with under this share of the first one's importance.
_SLIGHT = 0.03


def auto_findings(outcome: CrossValidation) -> Document:
    outputs, effects = outcome.run.target.outputs, outcome.fit.by_column
    stages = outcome.validation.stages
    terms = [sketched_terms(effects, k) for k in range(len(outputs) or 1)]
    columns = {curve.column.source for curve in effects.curves}
    # Two parts of one date are a pair, though their term is the date.
    pairs = (effects.importances.keys() - columns) | {each.name for each in effects.surfaces}
    return {
        "stage": next(stage.name for stage in stages if stage.is_used),
        "stages": {stage.name: {"score": stage.mean, "se": stage.se} for stage in stages},
        "n_columns": len(columns),
        "n_pairs": len(pairs),
        "terms": dict(zip(outputs, terms)) or terms[0],
    }


def pairs_table(surfaces: Sequence[PairSurface], outputs: Sequence[str]) -> CsvTable:
    sides = (f"{side}{end}" for side in ("first", "second") for end in ("", "_value", "_level"))
    names = ["pair", *sides, "effect"]
    nothing = [np.empty(0, float if n.endswith(("_value", "effect")) else object) for n in names]
    parts = (
        list(map(np.concatenate, zip(nothing, *(_rows_of(each, k) for each in surfaces))))
        for k in range(len(outputs) or 1)
    )
    return by_output(outputs, names, parts)


def _listed(curve: EffectCurve, points: Array) -> Array:
    """The places among a column's `points` that pairs.csv has."""
    if len(points) <= 3 * _STEPS:
        return np.arange(len(points))
    steps, shares = np.linspace(0, 1, _STEPS + 1), np.cumsum(curve.rows[points])
    even = curve.values.searchsorted(curve.values[0] + steps * np.ptp(curve.values))
    return np.union1d(even.clip(max=len(points) - 1), shares.searchsorted(steps * shares[-1]))


def _rows_of(surface: PairSurface, output: int) -> list[Array]:
    cells = np.meshgrid(*map(_listed, surface.curves, surface.points), indexing="ij")
    columns = [np.full(cells[0].size, surface.name, object)]
    for curve, points, places in zip(surface.curves, surface.points, cells):
        at = points[places.ravel()]
        values = curve.values[at] if len(curve.values) else np.full(len(at), np.nan)
        names = np.array(curve.point_names, object)[at]
        columns += [np.full(len(at), curve.label, object), values, names]
    return [*columns, surface.effects[output][tuple(cells)].ravel()]


def stage_table(record: RunRecord, title: str, score: str) -> Table:
    names = _STAGE_NAMES | {PLAIN: plain_name(record.model)}
    rows = [
        [
            names[name] + " (used)" * (name == record["stage"]),
            number(stage["score"], 5),
            number(stage["se"]),
        ]
        for name, stage in record["stages"].items()
    ]
    null = [null_name(record.model), number(record["intercept_only_score"], 5), ""]
    return Table(title, ["", score, "se"], [null, *rows])


def term_blocks(record: RunRecord) -> Iterator[Block]:
    """A table of the columns and pairs for each output, and how to read it."""
    listed = list(record["terms"].values()) if record.outputs else [record["terms"]]
    names = distinct_names(record.output_names)[: record.limit(_MOST_OUTPUTS)]
    most = record.limit(_MOST_TERMS_OF_EACH if record.outputs else MOST_FEATURES)
    named = named_terms(record.run) if record.run else set()
    has_pairs = False
    for name, terms in zip(names, listed):
        least = _SLIGHT * terms[0]["importance"] if terms and record.limit(1) == 1 else 0
        first = [term for term in terms if term["importance"] >= least][:most]
        shown = [term for term in terms if term in first or term["term"] in named]
        counts = {"terms": (len(shown), len(terms))}
        if name == names[0]:
            counts[record.outputs_noun] = len(names), len(listed)
        title = f"Effects{name and f' on {name}'}{cuts_note(counts, 'importance.csv')}"
        if shown:
            yield _term_table(record, title, shown)
        shapes = (shape for term in shown for shape in term["shapes"][: record.limit(_MOST_SHAPES)])
        has_pairs |= any(len(shape["columns"]) > 1 for shape in shapes)
    used = {term["term"] for terms in listed for term in terms}
    if unused := sorted(named.intersection(c["name"] for c in record["columns"]) - used):
        yield Line(f"Not in the model: {listing(unused)}.")
    if any(listed):
        files = ["effects.csv", *["pairs.csv"] * has_pairs]
        unit = record.model.family_kind.eta_name or "prediction"
        yield from paragraph(
            f"Importance is the standard deviation of a term's effect on the {unit}. The bars run "
            "from a number's least value up, or from the lowest level to the highest."
            + " A pair's run along its first column, at two values of its second." * has_pairs
            + f" The numbers are in {' and '.join(map(file, files))}."
        )


def _term_rows(term: dict[str, Any], most: int | None) -> Iterator[list[str]]:
    """A row for a curve, and two for a surface. Several of those stand under their term."""
    size, shapes = number(term["importance"]), term["shapes"][:most]
    if is_headed := len(shapes) != 1:
        yield [term["label"], size, "", ""]
    indent, size = ("  ", "") if is_headed else ("", size)
    for shape in shapes:
        starts = indent, f"{indent} × "
        for start, name, *cells in zip(starts, shape["columns"], shape["bars"], shape["along"]):
            yield [start + name, size, *cells]
            size = ""


def _term_table(record: RunRecord, title: str, terms: Sequence[dict[str, Any]]) -> Table:
    headers = ["term", "importance", "effect", "from, to"]
    rows = [row for term in terms for row in _term_rows(term, record.limit(_MOST_SHAPES))]
    names, sizes, bars, spans = zip(headers, *rows)
    room = record.room_beside([sizes, bars, [""]])
    short = distinct_names(names, max(room - max(map(len, spans)), room * 11 // 20))
    left = room - max(map(len, short))
    cells = [[name, *row[1:3], shortened(row[3], left)] for name, row in zip(short[1:], rows)]
    return Table(title, headers, cells, "lrll", "terms")
