"""Finds how each column is read and prepared, on every row, without fitting."""

from dataclasses import replace
from functools import partial

import numpy as np

from regpath.arrays import CONSTANT_SPREAD, Array
from regpath.checks.check import run_checks
from regpath.checks.subjects import subjects_of
from regpath.data.dataset import Dataset, open_dataset
from regpath.data.first_pass import RowFilter
from regpath.data.sample import SampleReader
from regpath.errors import RegpathError
from regpath.names import listing
from regpath.notes import Progress
from regpath.prepare.plan import Plan
from regpath.read.table import Table
from regpath.read.values import column_ranges
from regpath.runs.option_rules import check_model, note_idle_options
from regpath.runs.outcome import Outcome, Run
from regpath.runs.run_setup import data_request
from regpath.settings.command import Settings


def _ranges(plan: Plan, row_filter: RowFilter, table: Table, chunk: int) -> tuple[Array, Array]:
    return column_ranges(plan.reader.inputs(table, row_filter(table, chunk).train).numbers)


def inspect(settings: Settings, progress: Progress) -> Outcome:
    check_model(settings)
    request = replace(data_request(settings, makes_folds=False), requires_target=False)
    with open_dataset(request, settings.notes.copy(), progress) as dataset:
        note_idle_options(settings, dataset.notes)
        plan, low, high = dataset.plan, np.array(np.inf), np.array(-np.inf)
        for lows, highs in dataset.sources[0].map(
            partial(_ranges, plan, dataset.row_filter), "Checking"
        ):
            low, high = np.minimum(low, lows), np.maximum(high, highs)
        if not dataset.notes.has("unusable_target"):
            _check_target(dataset)
        run_checks(subjects_of(settings, dataset), dataset.notes)
        is_constant = high - low <= 2 * CONSTANT_SPREAD * np.abs(high)
        constant = {plan.columns[i].name for i in np.array(plan.numeric, int)[is_constant]}
        constant |= {column.name for column in plan.columns if len(column.all_levels) == 1}
        if constant:
            dataset.notes.notice(
                "constant", f"Constant, so given the coefficient 0: {listing(sorted(constant))}."
            )
        run = Run.of(settings.with_values(**dataset.decided), dataset)
        decisions = [
            decision._replace(reason="constant: coefficient 0")
            if decision.name in constant
            else decision
            for decision in run.decisions
        ]
        return Outcome(replace(run, decisions=decisions))


def _actual(reader: SampleReader, row_filter: RowFilter, table: Table, chunk: int) -> None:
    reader.actual(table, row_filter(table, chunk).train)


def _check_target(dataset: Dataset) -> None:
    """Warns of a target outside the family's range. It takes a pass, where there is a range."""
    if dataset.family.target_range.low > -np.inf:
        try:
            list(
                dataset.sources[0].map(
                    partial(_actual, dataset.train.reader, dataset.row_filter), "Checking"
                )
            )
        except RegpathError as error:
            dataset.notes.warn("unusable_target", error.template)
