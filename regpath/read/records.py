"""Lines of text -> records, for a given separator."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

SPACES = " "
WIDE_SPACES = "  "
"""Aligned columns whose cells may hold single spaces."""

# Under a wrong separator, a whole line of a wide file is one field.
csv.field_size_limit(2**31 - 1)


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


def unix_lines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def records(text: str, sep: str, first_line: int = 1, strict: bool = False) -> Iterator[Record]:
    lines: Iterator[str] = io.StringIO(text)
    if sep == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif sep == WIDE_SPACES:
        lines, sep = (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines), "\t"
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)
    line = first_line
    for cells in reader:
        yield Record(line, first_line + reader.line_num - 1, cells)
        line = first_line + reader.line_num
