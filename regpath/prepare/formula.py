"""A small language for what a model computes from one row, and its evaluation in NumPy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.prepare.column import Column


@frozen
class Cell:
    """A column's cell: a number or date after its transform, or else the position of its level.

    An unseen level comes after all the others. A text is in lower case, and its gap is empty.
    """

    column: Column
    gap_code: int = 0
    """The position that a category's gap takes. A number's gap stays one."""
    largest: float | None = None
    """If given, the number may be neither a gap nor greater in size than this."""


@frozen
class Step:
    """A value that is computed once. Its name is for the reader, and need not be unique."""

    name: str
    value: "Node"


@frozen
class Call:
    """One of the `OPERATIONS`, applied to its arguments."""

    operation: str
    arguments: tuple["Node", ...]


@frozen
class Lookup:
    """The entry of a table at a whole number, or 0 where the table has none."""

    key: "Node"
    table: Mapping[int, float]


@frozen
class Piecewise:
    """A polynomial for each interval that the ascending `breaks` leave, the outer two included."""

    x: "Node"
    breaks: Sequence[float]
    pieces: Sequence[Sequence[float]]
    """Each is an origin, and then the factors of the powers of x less that origin, from 0 up."""


Node = float | str | Cell | Step | Call | Lookup | Piecewise


def _first_at_least(*arguments: Any) -> Array:
    *cases, otherwise = arguments
    holds = [value >= bound for value, bound in zip(cases[::3], cases[1::3])]
    return np.select(holds, cases[2::3], otherwise)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda *terms: reduce(np.add, terms),
    "product": lambda *factors: reduce(np.multiply, factors),
    "max": lambda *values: reduce(np.maximum, values),
    "min": lambda *values: reduce(np.minimum, values),
    "floor": np.floor,
    "minus": np.subtract,
    "over": np.divide,
    "exp": np.exp,
    "expm1": np.expm1,
    "fill": lambda value, filler: np.where(np.isnan(value), filler, value),
    "is_gap": lambda value: np.isnan(value) * 1.0,
    "unless_gap": lambda value, result: np.where(np.isnan(value), np.nan, result),
    # Triples of a value, a bound and a result, and last the result if no value reaches its bound.
    "first_at_least": _first_at_least,
}
"""Exports also have replace, enclosed and contains, for texts. Here words are read as columns."""


def call(operation: str, *arguments: Node) -> Call:
    return Call(operation, arguments)


def total(terms: Iterable[Node]) -> Node:
    kept = [term for term in terms if term != 0.0] or [0.0]
    return kept[0] if len(kept) == 1 else call("sum", *kept)


def times(factor: float, value: Node) -> Node:
    return 0.0 if not factor else value if factor == 1 else call("product", float(factor), value)


def lookup(key: Node, values: Array) -> Node:
    table = {code: value for code, value in enumerate(values.tolist()) if value}
    return Lookup(key, table) if table else 0.0


def steps_in(node: Node) -> Iterator[Step]:
    """The steps that a node names directly."""
    match node:
        case Step():
            yield node
        case Call():
            for argument in node.arguments:
                yield from steps_in(argument)
        case Lookup(key=inner) | Piecewise(x=inner):
            yield from steps_in(inner)


def steps_behind(nodes: Iterable[Node]) -> list[Step]:
    """All the steps that the nodes need, each after those that it needs itself."""
    ordered: dict[Step, None] = {}
    # Iterative imputation chains more steps than Python's stack would hold.
    stack = [(step, False) for node in nodes for step in steps_in(node)][::-1]
    while stack:
        step, is_ready = stack.pop()
        if is_ready:
            ordered[step] = None
        elif step not in ordered:
            stack += [(step, True), *[(each, False) for each in steps_in(step.value)][::-1]]
    return list(ordered)


def evaluate(nodes: Sequence[Node], read: Callable[[Cell], Array]) -> list[Any]:
    """Computes each node for some rows, whose cells `read` gives. A constant stays one number."""
    known: dict[Step, Any] = {}

    def value(node: Node) -> Any:
        match node:
            case Step():
                return known[node]
            case Cell():
                return read(node)
            case Call():
                return OPERATIONS[node.operation](*map(value, node.arguments))
            case Lookup():
                keys, places = np.unique(value(node.key), return_inverse=True)
                return np.array([node.table.get(key, 0.0) for key in keys.tolist()])[places]
            case Piecewise():
                at = np.searchsorted(node.breaks, x := value(node.x), side="right")
                origin, *factors = np.array(node.pieces)[at].T
                return np.polynomial.polynomial.polyval(x - origin, factors, tensor=False)
        return node

    for step in steps_behind(nodes):
        known[step] = value(step.value)
    return [value(node) for node in nodes]
