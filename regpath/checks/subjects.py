"""What the checks look at: training data, new rows for a saved model, and a solution."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.dataset import Dataset
from regpath.data.first_pass import RowFilter
from regpath.data.sample import SampleReader
from regpath.data.split_labels import Scan
from regpath.fitting.tuning.validation import Validation
from regpath.frozen import cached_property, frozen
from regpath.notes import Notes
from regpath.prepare.column import Column
from regpath.prepare.hashes import cell_keys
from regpath.prepare.plan import Plan
from regpath.prepare.survey import Survey
from regpath.prepare.target import Target
from regpath.read.source import Source
from regpath.read.table import MISSING, Table
from regpath.read.values import as_array, column_ranges
from regpath.settings.command import Settings

_FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLED_VALUES = 4, 256, 500_000


class KnownIndices(NamedTuple):
    """The range and the names of the features in the .svm file that a model is trained on."""

    span: tuple[int, int] | None
    names: Collection[str]


@frozen
class ReadData:
    """The inputs of any command that reads data."""

    settings: Settings
    sources: Sequence[Source]
    target: Target
    new_source: Source | None
    """The source whose rows the model is not trained on, if any."""
    known: KnownIndices


def _some_rows(row_filter: RowFilter, most: int, table: Table, chunk: int) -> Array:
    rows = row_filter(table, chunk).train
    values = as_array(table.values.take(rows := rows[:: -(-len(rows) // most) or 1], axis=1))
    for at in map(table.positions.__getitem__, row_filter.labelled):
        is_word = np.isnan(values[at])
        values[at, is_word] = cell_keys(table, np.array([at]), rows[is_word])[0]
    return values


@frozen
class Cells:
    """The usable rows of one file whose target is known, whether they are fitted or scored."""

    settings: Settings
    source: Source
    all_rows: RowFilter
    survey: Survey
    reader: SampleReader
    features: Sequence[Column]
    """The feature columns to check."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.source.names)}

    @cached_property
    def numeric_features(self) -> Array:
        """The positions of the features' columns that hold numbers."""
        columns = self.features
        return np.array([self.positions[c.name] for c in columns if c.kind == "number"], int)

    @cached_property
    def some_rows(self) -> Array:
        """A sample, as (columns, rows). It rules out most columns, so a clean file takes no pass.

        A class that is a word has a number that stands for it.
        """
        most = int(np.clip(_SAMPLED_VALUES // len(self.positions), _FEWEST_SAMPLED, _MOST_SAMPLED))
        found = np.empty((len(self.positions), 0))
        for part in self.source.map(partial(_some_rows, self.all_rows, most), ""):
            if 2 * (found := np.hstack([found, part])).shape[1] >= most:
                break
        return found


@frozen
class TrainingData(ReadData, Cells):
    """The file that a model is trained on."""

    dataset: Dataset


def subjects_of(settings: Settings, dataset: Dataset) -> list[Cells]:
    """Gives the subjects of a dataset: the training data, and the cells of any test file."""
    data, *test = (
        Cells(settings, source, *surveyed, dataset.train.reader, tuple(dataset.plan.table_columns))
        for source, surveyed in zip(dataset.sources, dataset.surveys)
    )
    training = TrainingData(
        **vars(data),
        dataset=dataset,
        sources=dataset.sources,
        target=dataset.target,
        new_source=test[0].source if test else None,
        known=KnownIndices(data.source.index_range, data.source.names),
    )
    return [training, *test]


@dataclass
class Tally:
    """Counts of the gaps, far values and codes in new rows, for the columns that a plan reads."""

    rows: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    far: Counter[str] = field(default_factory=Counter)
    """By column, the number of rows beyond the training range by more than its width."""
    examples: dict[str, float] = field(default_factory=dict)
    """One such value for each of those columns."""
    numbers: Counter[str] = field(default_factory=Counter)
    """By category, the number of cells that hold a number."""

    @staticmethod
    def of(plan: Plan, table: Table, rows: Array) -> "Tally":
        tally, (lows, highs) = Tally(len(rows)), column_ranges(table.values, rows)
        for column in (c for c in plan.table_columns if c.name not in plan.unread):
            name, at = column.name, table.positions[column.name]
            if column.kind != "number":
                labels = table.labels[at]
                tally.gaps[name] = int((labels.codes[rows] == MISSING).sum())
                tally.numbers[name] = len(rows) - tally.gaps[name] - len(labels.word_rows(rows))
            elif np.isnan(table.sums[at]):
                tally.gaps[name] = int(np.isnan(table.values[at, rows]).sum())
            if column.span:
                low, high = column.span
                least, most = low - (high - low), high + (high - low)
                if lows[at] < least or highs[at] > most:
                    values = table.values[at, rows]
                    far = values[(values < least) | (values > most)]
                    tally.far[name], tally.examples[name] = len(far), float(far[0])
        tally.gaps = +tally.gaps
        return tally

    @staticmethod
    def over(plan: Plan, scan: Scan) -> "Tally":
        tally = Tally()
        for part in scan(partial(Tally.of, plan)):
            tally.absorb(part)
        return tally

    def absorb(self, other: "Tally") -> None:
        self.rows += other.rows
        self.gaps += other.gaps
        self.far += other.far
        self.numbers += other.numbers
        self.examples = other.examples | self.examples


@frozen
class NewRows:
    """The rows that a fitted model predicts or is scored on."""

    settings: Settings
    plan: Plan
    tally: Tally


@frozen
class Solution:
    """The fit of the one model that is to be saved."""

    settings: Settings
    alpha: float
    is_converged: bool
    validation: Validation | None
    notes: Notes
