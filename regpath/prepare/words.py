"""Free text and lists of tags: which columns hold them, and the words that a cell has."""

import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from regpath.arrays import Array
from regpath.prepare.formula import Node, Step, call
from regpath.read.table import MISSING, Table

WORD = "word"
SEPARATORS = (";", "|", ",", " ")
"""What may stand between tags, or as the last, between words."""

_BLANKS = "\t\n\r\xa0\u3000"
_MARKS = string.punctuation + "“”„‘’«»…–—¿¡、。，！？"
_AROUND_TAGS = _BLANKS + " []{}'\""
# Python and the databases lower these each in its own way.
_FOLDED = {"ς": "σ", "İ": "i", "\N{COMBINING DOT ABOVE}": ""}
# So many distinct cells show what a column holds.
_MOST_EXAMINED = 2_000
# A column of sentences that repeat is text too, if they are many and have this many words.
_MANY_CELLS, _LONG_CELL = 50, 4
_FEWEST_ROWS = 5
# Tags come up so often on average. What stands between the commas of sentences does not.
_TAG_USES = 3
# SQLite's parser takes only so many calls within calls.
_MOST_NESTED = 12


def _replacements(separator: str) -> dict[str, str]:
    """Marks end a word. A tag keeps its marks, but for those of a list as programs print it."""
    if separator == " ":
        return _FOLDED | dict.fromkeys(_BLANKS + _MARKS, " ")
    return _FOLDED | dict.fromkeys(_AROUND_TAGS, "")


_TRANSLATIONS = {each: str.maketrans(_replacements(each)) for each in SEPARATORS}


def word_keys(cell: str, separator: str) -> set[str]:
    """The words or tags of a cell, in the form in which they are matched."""
    return set(cell.lower().translate(_TRANSLATIONS[separator]).split(separator)) - {""}


def separator_of(cells: Iterable[str], is_nearly_unique: bool) -> str:
    """What parts the words or tags of these distinct cells, or nothing if each is just a label.

    They are tags or words if these are fewer than the cells that combine them.
    """
    examined = list(islice(cells, _MOST_EXAMINED))
    for separator in SEPARATORS:
        keys = [word_keys(cell, separator) for cell in examined]
        sizes = np.array([len(each) for each in keys])
        distinct = len(set().union(*keys))
        repeat = separator == " " or _TAG_USES * distinct <= sizes.sum()
        if repeat and distinct < len(examined) < sizes.sum() and _is_spelled_out(examined):
            return separator
    is_phrase = np.array([" " in cell for cell in examined]).mean() > 0.5
    is_long = len(examined) >= _MANY_CELLS and sizes.mean() >= _LONG_CELL
    return " " if is_phrase and (is_nearly_unique or is_long) else ""


def _is_spelled_out(cells: Sequence[str]) -> bool:
    """Whether some cells have a separator. A code such as A-12 has only marks, and is one label."""
    return any(separator in cell for cell in cells for separator in SEPARATORS)


def frequent_words(rows_by_cell: Mapping[str, int], separator: str, most: int) -> list[str]:
    """The words or tags that 5 rows or more have and 5 lack, the commonest first."""
    rows: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for cell, n_rows in sorted(rows_by_cell.items(), key=lambda item: (-item[1], item[0])):
        rows.update(dict.fromkeys(word_keys(cell, separator), n_rows))
        for tag in cell.split(separator) if separator != " " else ():
            for key in word_keys(tag, separator):
                spellings.setdefault(key, tag.strip(_AROUND_TAGS))
    total = sum(rows_by_cell.values())
    keys = [key for key, n in rows.items() if _FEWEST_ROWS <= n <= total - _FEWEST_ROWS]
    keys.sort(key=lambda key: (-rows[key], key))
    return [spellings.get(key, key) for key in keys[:most]]


def word_indicators(
    table: Table, name: str, rows: Array, separator: str, words: Sequence[str]
) -> Array:
    """Whether each of these rows has each word, as (words, rows). A gap has none."""
    labels = table.labels[table.positions[name]]
    places = {key: k for k, word in enumerate(words) for key in word_keys(word, separator)}
    codes, of_rows = np.unique(labels.codes[rows], return_inverse=True)
    found = np.zeros((len(words), len(codes)), bool)
    for at, code in enumerate(codes.tolist()):
        keys = () if code == MISSING else word_keys(labels.levels[code], separator)
        found[[places[key] for key in keys if key in places], at] = True
    return found[:, of_rows]


def word_formulas(text: Step, separator: str, words: Sequence[str]) -> list[Node]:
    """The `word_indicators` as formulas of a cell's text, which is in lower case."""
    keys = [key for word in words for key in word_keys(word, separator)]
    # A database may lower only ASCII.
    capitals = {c.upper(): c for c in sorted(set("".join(keys))) if not c.isascii()}
    capitals = {upper: c for upper, c in capitals.items() if upper != c == upper.lower()}
    replacements = list((capitals | _replacements(separator)).items())
    for at in range(0, len(replacements), _MOST_NESTED):
        node: Node = text
        for old, new in replacements[at : at + _MOST_NESTED]:
            node = call("replace", node, old, new)
        text = Step(text.name, node)
    listed = Step(text.name, call("enclosed", text, separator))
    return [call("contains", listed, f"{separator}{key}{separator}") for key in keys]
