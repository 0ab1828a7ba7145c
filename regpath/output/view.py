"""The protocol by which a study's outcome is written and shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from regpath.model.fitted import FittedModel
from regpath.names import count
from regpath.output.blocks import Block, Line, worded
from regpath.output.files.csv_tables import HeldTables
from regpath.output.files.csv_writer import CsvTable
from regpath.output.page_blocks import PageBlock
from regpath.output.record import Document, RunRecord
from regpath.runs.outcome import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FigureMakers = dict[str, Callable[[], "Figure"]]
"""Functions that each draw a figure, by the stem of its file. The first is the main one."""
Found = TypeVar("Found", bound=Outcome)


class View(ABC, Generic[Found]):
    """Turns one study's outcome into files, and those files into blocks.

    The methods that take the outcome say what is stored. Those that take a record say what is
    shown, from what is stored alone, so that a report of a folder shows what the terminal did.
    """

    @abstractmethod
    def findings(self, outcome: Found) -> Document:
        """The study's own keys of run.json."""

    def tables(self, outcome: Found) -> dict[str, CsvTable]:
        """The CSV files, by their stems."""
        return {}

    def figures(self, outcome: Found) -> FigureMakers:
        """The figures. Import their module in here, so that `no_plot` loads no matplotlib."""
        return {}

    def model(self, outcome: Found) -> FittedModel | None:
        """The model to save as model.json."""
        return None

    def other_files(self, outcome: Found) -> Mapping[str, bytes]:
        """Any other files, by name."""
        return {}

    def inner_runs(self, outcome: Found) -> Mapping[str, tuple["View[Any]", Outcome]]:
        """The runs that this one is made of, by the names of their subfolders."""
        return {}

    @abstractmethod
    def title(self, record: RunRecord) -> str:
        """What was done, and to which target."""

    def sizes(self, record: RunRecord) -> list[str]:
        """The counts that follow the title."""
        n_rows, n_test_rows = record["n_rows"], record["n_test_rows"]
        held_out = f" ({n_test_rows:,} more held out)" if n_test_rows else ""
        features = count(len(record.features), "feature")
        if record.options.get("auto"):
            features = count(sum(each["role"] == "feature" for each in record["columns"]), "column")
        return [count(n_rows, "row") + held_out, features]

    @abstractmethod
    def blocks(self, record: RunRecord) -> Iterator[Block]:
        """The answer in a line or two, and then the tables and sentences behind it.

        A report sets what comes before the first table at its top. A sentence or a title may hold
        `option(...)` or `file(...)`, which whoever shows it words.
        """

    def page_blocks(self, record: RunRecord) -> Iterator[PageBlock]:
        """What a report shows besides the blocks and the saved figures."""
        yield from ()

    def summary(self, outcome: Found, document: Document, width: int = 80) -> Iterator[Block]:
        """The title and the blocks of a run that has just ended, for a terminal or a notebook."""
        record = RunRecord(document, HeldTables(self.tables(outcome)), width, outcome.run)
        yield Line(f"{self.title(record)}: {', '.join(self.sizes(record))}", is_bold=True)
        yield from worded(self.blocks(record), outcome.run.settings.wording)
