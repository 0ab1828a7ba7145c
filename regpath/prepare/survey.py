"""Counts of what each column holds. Surveys of chunks merge into that of the table."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from regpath.arrays import Array
from regpath.read.table import MISSING, Table

# Levels and identifiers are tracked only this far, so that memory does not grow with rows.
MOST_TRACKED = 100_000


@dataclass
class TextSurvey:
    rows: int = 0
    """The rows seen as text; fewer than all where some chunks held only numbers."""
    gaps: int = 0
    gap_weight: float = 0
    words: int = 0
    first_word: tuple[str, str] | None = None
    """Its place and its text."""
    levels: Counter[str] | None = field(default_factory=Counter)
    """Rows by level, or None for more than MOST_TRACKED levels."""
    examples: list[str] = field(default_factory=list)
    """The first distinct words."""

    def absorb(self, other: "TextSurvey") -> None:
        self.rows += other.rows
        self.gaps += other.gaps
        self.gap_weight += other.gap_weight
        self.words += other.words
        self.first_word = self.first_word or other.first_word
        self.examples = list(dict.fromkeys(self.examples + other.examples))[:200]
        if self.levels is not None and other.levels is not None:
            self.levels.update(other.levels)
        if other.levels is None or len(self.levels or ()) > MOST_TRACKED:
            self.levels = None


@dataclass
class Survey:
    rows: int
    weight: float
    number_gaps: Array
    """By column, the rows without a number."""
    number_gap_weight: Array
    texts: dict[int, TextSurvey]
    heads: dict[int, Array]
    """The first numbers of the columns that might be identifiers."""

    @staticmethod
    def of(table: Table, rows: Array, weights: Array | None, watched: list[int]) -> "Survey":
        weights = np.ones(len(rows)) if weights is None else weights
        gaps, gap_weight = np.zeros(len(table.names), int), np.zeros(len(table.names))
        for column in np.flatnonzero(np.isnan(table.sums)):
            is_gap = np.isnan(table.values[column, rows])
            gaps[column], gap_weight[column] = is_gap.sum(), weights[is_gap].sum()
        texts = {column: _survey_text(table, column, rows, weights) for column in table.labels}
        heads = {column: table.values[column, rows[:MOST_TRACKED]] for column in watched}
        return Survey(len(rows), float(weights.sum()), gaps, gap_weight, texts, heads)

    def absorb(self, other: "Survey") -> None:
        self.rows += other.rows
        self.weight += other.weight
        self.number_gaps += other.number_gaps
        self.number_gap_weight += other.number_gap_weight
        for column, text in other.texts.items():
            self.texts.setdefault(column, TextSurvey()).absorb(text)
        for column, head in self.heads.items():
            if len(head) < MOST_TRACKED:
                self.heads[column] = np.concatenate([head, other.heads[column]])[:MOST_TRACKED]

    def is_text(self, column: int) -> bool:
        """Whether words are at least as common as numbers."""
        words = self.texts[column].words if column in self.texts else 0
        return words > 0 and words >= self.rows - self.number_gaps[column]


def _survey_text(table: Table, column: int, rows: Array, weights: Array) -> TextSurvey:
    labels = table.labels[column]
    codes, word_rows = labels.codes[rows], labels.word_rows(rows)
    counts = np.bincount(codes[codes != MISSING], minlength=len(labels.levels))
    seen = np.flatnonzero(counts).tolist()
    levels = Counter({labels.levels[code]: int(counts[code]) for code in seen})
    word_codes, firsts = np.unique(labels.codes[word_rows], return_index=True)
    return TextSurvey(
        rows=len(rows),
        gaps=int((codes == MISSING).sum()),
        gap_weight=float(weights[codes == MISSING].sum()),
        words=len(word_rows),
        first_word=(table.where(word_rows[0]), labels.cell(word_rows[0]))
        if len(word_rows)
        else None,
        levels=levels if len(levels) <= MOST_TRACKED else None,
        examples=[labels.levels[code] for code in word_codes[np.argsort(firsts)[:200]]],
    )
