"""Writes a model as a Python module that needs only the standard library."""

import ast
import inspect
import pprint
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from regpath.model.export import helpers
from regpath.model.export.program import Program, chained
from regpath.prepare.cell_values import MATCHING
from regpath.prepare.formula import Call, Cell, Lookup, Node, Piecewise, Step

_WIDTH = 96
_FORMS = {
    "minus": "({} - {})",
    "over": "({} / {})",
    "exp": "math.exp({})",
    "expm1": "math.expm1({})",
    "fill": "({1} if {0} is None else {0})",
    "is_gap": "({} is None)",
    "unless_gap": "(None if {} is None else {})",
    "floor": "math.floor({})",
    "replace": "{}.replace({}, {})",
    "enclosed": "({1} + {0} + {1})",
    "contains": "float({1} in {0})",
}
_ABOUT = '''"""Predicts one row.

    `row` maps each of COLUMNS to a number, a label, an ISO date or None. A cell that cannot be
    used raises ValueError, and a prediction too large to represent raises OverflowError.
    """'''


def python_module(program: Program) -> str:
    return _Writer(program).module()


class _Writer:
    def __init__(self, program: Program) -> None:
        self._program, self._imports = program, {"import math"}
        self._functions: dict[str, str] = {}
        self._constants: dict[str, str] = {}
        self._tables: list[str] = []
        self._own = {
            "GAP_MARKS": program.gap_marks,
            "NUMBER_GAP_MARKS": program.number_gap_marks,
            "GAP_NUMBERS": program.gap_numbers,
            "GAPS_IGNORE_CASE": program.ignores_case,
        }

    def module(self) -> str:
        program = self._program
        body = [self._assignment(step) for step in program.steps]
        body += [f"return {self._copied(helpers.finite)}({{"]
        body += [f"    {name!r}: {self._code(n, 'output')}," for name, n in program.outputs.items()]
        columns = list(dict.fromkeys(cell.column.name for cell in program.cells.values()))
        imports = "\n".join(sorted(self._imports, key=lambda line: (line[0] == "f", line)))
        heading = "\n".join(f"# {line}" for line in program.heading)
        sections = [
            f"{heading}\n\nfrom __future__ import annotations\n\n{imports}\n\n"
            f"COLUMNS = {_literal(columns)}",
            "\n    ".join(["def predict(row: dict) -> dict:", _ABOUT, *body, "})"]),
            "\n".join(self._constants.values()),
            *self._functions.values(),
            "\n".join(self._tables),
        ]
        return "\n\n\n".join(filter(None, sections)) + "\n"

    def _assignment(self, step: Step) -> str:
        name = self._program.names[step]
        code = self._code(step.value, name)
        is_bracketed = isinstance(step.value, Call) and code.startswith("(")
        return f"{name} = {code[1:-1] if is_bracketed and chr(10) not in code else code}"

    def _copied(self, function: Callable[..., Any]) -> str:
        """Copies a function's source into the module with all that it uses, and gives its name."""
        if function.__name__ not in self._functions:
            source = self._functions[function.__name__] = inspect.getsource(function).rstrip()
            used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
            for name in sorted(used & function.__globals__.keys()):
                value = self._own.get(name, function.__globals__[name])
                if inspect.ismodule(value):
                    self._imports.add(f"import {name}")
                elif inspect.isfunction(value):
                    self._copied(value)
                elif name.isupper():
                    self._constants[name] = f"{name} = {_literal(value)}"
                else:
                    self._imports.add(f"from {value.__module__} import {name}")
        return function.__name__

    def _table(self, owner: str, code: str) -> str:
        name = f"{owner.upper()}_{len(self._tables) + 1}"
        self._tables.append(f"{name} = {code}")
        return name

    def _code(self, node: Node, owner: str) -> str:
        match node:
            case Step():
                return self._program.names[node]
            case Cell():
                return self._cell(node, owner)
            case Lookup():
                table = self._table(owner, _literal(node.table))
                return f"{table}.get({self._code(node.key, owner)}, 0.0)"
            case Piecewise():
                table = self._table(owner, _literal((node.breaks, node.pieces)))
                return f"{self._copied(helpers.piecewise)}({self._code(node.x, owner)}, *{table})"
            case Call():
                return _call(node.operation, [self._code(each, owner) for each in node.arguments])
        return repr(node)

    def _cell(self, cell: Cell, owner: str) -> str:
        column, name = cell.column, repr(cell.column.name)
        if column.kind == "category":
            key = self._copied(MATCHING[column.matching])
            levels = textwrap.indent(_literal(list(column.levels)), "    ")
            reader = (
                f"{self._copied(helpers.level_reader)}(\n    {name},\n{levels},\n"
                f"    {key}, gap={cell.gap_code}, unseen={len(column.all_levels)},\n)"
            )
            return f"{self._table(owner, reader)}(row)"
        if column.kind == "text":
            return f"{self._copied(helpers.read_text)}(row, {name})"
        if column.kind == "date":
            form = f", {column.date_format!r}" if column.date_format else ""
            code = f"{self._copied(helpers.read_date)}(row, {name}{form})"
        else:
            strict = ", takes_text=False" * self._program.has_own_notation(column.name)
            code = f"{self._copied(helpers.read_number)}(row, {name}{strict})"
        if column.transform:
            code = f"{self._copied(helpers.transformed)}(math.{column.transform}, {code}, {name})"
        if cell.largest is not None:
            code = f"{self._copied(helpers.required)}({code}, {cell.largest}, {name})"
        return code


def _call(operation: str, arguments: list[str]) -> str:
    match operation:
        case "sum":
            return chained(arguments, _sum)
        case "product":
            return f"({' * '.join(arguments)})"
        case "max" | "min":
            return f"{operation}({', '.join(arguments)})"
        case "first_at_least":
            cases = zip(arguments[::3], arguments[1::3], arguments[2::3])
            return "({} else {})".format(
                " else ".join(f"{then} if {value} >= {bound}" for value, bound, then in cases),
                arguments[-1],
            )
    return _FORMS[operation].format(*arguments)


def _sum(terms: Sequence[str]) -> str:
    if len(line := " + ".join(terms)) < _WIDTH - 30:
        return f"({line})"
    return "(\n        " + "\n        + ".join(terms) + "\n    )"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        # Tables of numbers only, so any space may break the line but that after a colon.
        items = ", ".join(f"{key}:{entry!r}" for key, entry in value.items())
        lines = textwrap.wrap(items, _WIDTH - 12, break_on_hyphens=False)
        return "{\n    " + "\n    ".join(lines).replace(":", ": ") + "\n}"
    return pprint.pformat(value, width=_WIDTH, compact=True)
