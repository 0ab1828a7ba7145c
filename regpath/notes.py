"""What a study tells its caller besides numbers: notices, warnings and progress."""

from collections.abc import Callable
from dataclasses import dataclass, field

from regpath.wording import PYTHON, Wording

Progress = Callable[[str, float], None]
"""Called with a task's label and the share of it that is done."""

WARNING_CODES = (
    "bound_exceeded",
    "grid_edge",
    "mostly_unlabelled",
    "no_refit",
    "no_standard_error",
    "not_fitted",
    "not_unique",
    "plain_is_better",
    "repeated_name",
    "unseen_level",
    "unusable_target",
)
"""The warnings that `allow` can let pass a strict run, beside the checks' codes."""
RETIRED_CODES = (
    "copy_differs",
    "few_informative",
    "rows_drawn_whole",
    "shares_as_labels",
    "suspect_weights",
)
"""Warnings that no longer occur, which stored configs may still allow."""


def silent(label: str, done: float) -> None:
    """The progress callback of a caller who is not watching."""


@dataclass(frozen=True)
class Note:
    code: str
    message: str


@dataclass
class Notes:
    """A notice says what was done; a warning, that the result may mislead."""

    wording: Wording = PYTHON
    notices: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    stops: list[Note] = field(default_factory=list)
    """The warnings that end a run unless they are allowed, with their options not yet worded."""

    def notice(self, code: str, message: str) -> None:
        if (note := Note(code, self.wording(message))) not in self.notices:
            self.notices.append(note)

    def warn(self, code: str, message: str) -> None:
        if (note := Note(code, self.wording(message))) not in self.warnings:
            self.warnings.append(note)

    def stop(self, code: str, message: str) -> None:
        self.warn(code, message)
        if (note := Note(code, message)) not in self.stops:
            self.stops.append(note)

    def extend(self, other: "Notes") -> None:
        self.notices += [note for note in other.notices if note not in self.notices]
        self.warnings += [note for note in other.warnings if note not in self.warnings]
        self.stops += [note for note in other.stops if note not in self.stops]

    def copy(self) -> "Notes":
        return Notes(self.wording, [*self.notices], [*self.warnings], [*self.stops])

    def has(self, code: str) -> bool:
        return any(note.code == code for note in (*self.notices, *self.warnings))
