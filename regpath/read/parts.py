"""DATA -> the parts of one table: a file, standard input, a folder, a glob or a DataFrame."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Protocol

from regpath.errors import RegpathError
from regpath.names import listing, suggestion
from regpath.notes import Notes
from regpath.read.delimited import DECOMPRESSORS, DelimitedFile
from regpath.read.table import Table
from regpath.settings import Settings

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq")


class Piece(Protocol):
    """Some consecutive rows of a part, not yet parsed."""

    @property
    def bytes_read(self) -> int: ...
    def read(self, as_text: frozenset[str]) -> Table: ...
    def portable(self) -> "Piece": ...


class Part(Protocol):
    label: str
    names: list[str]
    unnamed_first: bool
    categorical: frozenset[str]
    size: int

    @property
    def path(self) -> Path | None: ...
    @property
    def estimated_rows(self) -> float: ...
    def pieces(self, rows: int | None) -> Iterator[Piece]: ...


def open_parts(data: Any, settings: Settings, notes: Notes, cleanup: ExitStack) -> list[Part]:
    if not isinstance(data, str):
        from regpath.read.frame import Frame

        return [Frame(data, settings, notes)]
    if data == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise RegpathError("Nothing is piped to standard input. Pipe a table, or name a file.")
        return [_open(_spooled(sys.stdin.buffer, cleanup), "standard input", settings, notes)]
    parts = []
    for path in _paths(data):
        try:
            file = (
                path
                if path.is_file()
                else _spooled(cleanup.enter_context(path.open("rb")), cleanup)
            )
            parts.append(_open(file, str(path), settings, notes))
        except OSError as error:
            raise RegpathError(f"Cannot read {path}: {error.strerror}. Check the file.") from None
    for part in parts[1:]:
        if differing := sorted(set(part.names) ^ set(parts[0].names)):
            raise RegpathError(
                f"{part.label} and {parts[0].label} differ in the columns {listing(differing)}. "
                "Parts of one table need the same header; narrow the pattern to those."
            )
    if len(parts) > 1:
        notes.notice(
            "parts", f"Read {len(parts):,} files as one table, in the order of their names."
        )
    return parts


def _spooled(stream: IO[bytes], cleanup: ExitStack) -> Path:
    """A pipe can be read once, and the table is read several times."""
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="regpath-"))) / "piped"
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _paths(data: str) -> list[Path]:
    path = Path(data)
    if path.is_dir():
        if any(child.is_dir() and "=" in child.name for child in path.iterdir()):
            raise RegpathError(
                f"{data} keeps a column in the names of its subfolders, which would be lost. "
                f"Write the column into the files, or accept that with a glob: '{path}/*/*'."
            )
        if found := [child for child in sorted(path.iterdir()) if _is_table(child)]:
            return found
        raise RegpathError(f"The folder {data} has no .csv, .tsv or .parquet file. Name a file.")
    if os.path.exists(data):
        return [path]
    if found := [Path(m) for m in sorted(glob.glob(data, recursive=True)) if os.path.isfile(m)]:
        return found
    hint = suggestion(data, map(str, path.parent.glob("*"))) or " Check the path."
    raise RegpathError(f"There is no file {data}.{hint}")


def _is_table(path: Path) -> bool:
    plain = path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path
    return path.is_file() and path.name[0] not in "._" and plain.suffix.lower() in _TABLE_SUFFIXES


def _open(path: Path, label: str, settings: Settings, notes: Notes) -> Part:
    with path.open("rb") as file:
        is_parquet = file.read(5) == b"PAR1\x15"
    if is_parquet or path.suffix.lower() in (".parquet", ".pq"):
        from regpath.read.parquet import ParquetFile

        return ParquetFile(path, label, settings, notes)
    return DelimitedFile(path, label, settings, notes)
