"""Writes a model as one SQL query, with a common table expression for each stage of its steps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.util import find_spec

from regpath.errors import refuse_if
from regpath.model.export.program import Program, chained
from regpath.model.export.sql_dialect import Dialect
from regpath.model.export.sql_levels import spellings_of
from regpath.names import made_unique
from regpath.prepare.cell_values import LARGEST_VALUE
from regpath.prepare.date_columns import CLOCK_FORMATS
from regpath.prepare.formula import Call, Cell, Lookup, Node, Piecewise, Step, steps_in
from regpath.wording import option

_MOST_STAGES = 150
# PostgreSQL raises an error where exp overflows, and also where it underflows.
_EXP = "CASE WHEN {0} < -700 THEN 0e0 WHEN {0} < 709.78 THEN EXP({0}) END"
_FORMS = {
    "minus": "({} - {})",
    "over": "({} / {})",
    "exp": _EXP,
    "expm1": f"({_EXP} - 1e0)",
    "fill": "COALESCE({}, {})",
    "is_gap": "CASE WHEN {} IS NULL THEN 1e0 ELSE 0e0 END",
    "unless_gap": "CASE WHEN {} IS NOT NULL THEN {} END",
    "floor": "FLOOR({})",
    "replace": "REPLACE({}, {}, {})",
    "enclosed": "({1} || {0} || {1})",
}
_TRANSFORMS = {
    "log": "CASE WHEN {0} > 0 THEN LN({0}) END",
    "log1p": "CASE WHEN {0} > -1 THEN LN(1 + {0}) END",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
}
_DAY = "(CASE WHEN {0} LIKE '____-__' THEN {0} || '-01' ELSE {0} END)"
# As in `strptime`, a time of day is on the first day of 1900.
_CLOCK = (
    "(CASE WHEN {0} LIKE '_:__' OR {0} LIKE '_:__:__' THEN '1900-01-01 0' || {0} "
    "WHEN {0} LIKE '__:__' OR {0} LIKE '__:__:__' THEN '1900-01-01 ' || {0} END)"
)
_ABOUT = (
    "A row with a cell that cannot be used gets NULL, as does a prediction too large to represent.",
    "Beyond ASCII, a level is matched in its listed spellings, and as far as LOWER folds it.",
)
_IS_USABLE = "is_usable"


def sql_query(program: Program, dialect: Dialect, table: str, keep: Sequence[str]) -> str:
    refuse_if(
        find_spec("sqlglot") is None,
        f'{option("to", "sql")} needs sqlglot. Install it with: pip install ".[sql]"',
    )
    return _Writer(program, dialect).query(table, keep)


class _Writer:
    def __init__(self, program: Program, dialect: Dialect) -> None:
        self._program, self._dialect, self._names = program, dialect, program.names

    def query(self, table: str, keep: Sequence[str]) -> str:
        program, dialect = self._program, self._dialect
        self._require_distinct([*(cell.column.name for cell in program.cells.values()), *keep])
        kept = {f"kept_{k}": self._source(name) for k, name in enumerate(keep, 1)}
        stages = self._stages(kept)
        self._require_room(stages)
        source, prefix, parts = f"{dialect.table(table)} AS source", "stage", []
        while table.lower().startswith(prefix):
            prefix = f"_{prefix}"
        for k, columns in enumerate(stages, 1):
            listed = (n if code == n else f"{code} AS {n}" for n, code in columns.items())
            # Inlined, a value that is used twice would be computed twice, at every stage.
            parts.append(f"{prefix}_{k} AS MATERIALIZED (\n{_select(listed, source)}\n)")
            source = f"{prefix}_{k}"
        names = made_unique(keep, program.outputs)
        final = [f"{code} AS {dialect.quoted(name)}" for code, name in zip(kept, names)]
        final += [
            f"CASE WHEN {_IS_USABLE} THEN {self._code(node)} END AS {dialect.quoted(name)}"
            for name, node in program.outputs.items()
        ]
        heading = "".join(f"-- {line}\n" for line in (*program.heading, *_ABOUT))
        return f"{heading}WITH " + ",\n".join(parts) + f"\n{_select(final, source, '')}\n"

    def _stages(self, kept: dict[str, str]) -> list[dict[str, str]]:
        """Each stage's columns: those that it computes, and those that it hands on."""
        program, names = self._program, self._names
        read, checks = dict(kept), []
        stage_of: dict[Step, int] = {}
        last_use: dict[Step, float] = {}
        for step in program.steps:
            needed = list(steps_in(step.value))
            stage_of[step] = 1 + max((stage_of[each] for each in needed), default=0)
            for each in needed:
                last_use[each] = max(last_use.get(each, 0), stage_of[step])
        n_stages = max(stage_of.values()) + 1
        last_use |= {s: n_stages for node in program.outputs.values() for s in steps_in(node)}
        stages: list[dict[str, str]] = [read, *({n: n for n in kept} for _ in range(1, n_stages))]
        for step in program.steps:
            name, value = names[step], step.value
            if isinstance(value, Cell):
                read[raw := f"raw_{name}"] = self._raw(value)
                code = self._cell(value, raw)
                if value.column.is_numeric:
                    may_lack = f"{raw} IS NULL OR " * (value.largest is None)
                    checks.append(f"({may_lack}ABS({code}) <= {value.largest or LARGEST_VALUE})")
            elif isinstance(value, float):
                code = f"CAST({self._code(value)} AS {self._dialect.double})"
            else:
                code = self._code(value)
            stages[stage_of[step]][name] = code
            for later in stages[stage_of[step] + 1 : int(last_use[step])]:
                later[name] = name
        stages[1][_IS_USABLE] = chained(checks or ["TRUE"], lambda c: _joined("AND", c))
        for later in stages[2:]:
            later[_IS_USABLE] = _IS_USABLE
        return [read or {"one": "1"}, *stages[1:]]

    def _require_distinct(self, names: list[str]) -> None:
        seen: dict[str, str] = {}
        for name in () if self._dialect.tells_case else names:
            # These databases fold only ASCII.
            other = seen.setdefault(name.encode().lower().decode(), name)
            refuse_if(
                other != name,
                f"{option('dialect', self._dialect.name)} cannot tell the columns '{other}' and "
                f"'{name}' apart. Rename one and fit again, or use {option('to', 'python')}.",
            )

    def _require_room(self, stages: list[dict[str, str]]) -> None:
        refuse_if(
            len(stages) > _MOST_STAGES,
            f"The model's {option('impute', 'iterative')} takes {len(stages):,} stages, and SQL "
            f"can have {_MOST_STAGES}. Use {option('to', 'python')}, or fit with "
            f"{option('impute', 'mean')}.",
        )
        width, dialect = max(map(len, stages)), self._dialect
        refuse_if(
            width > dialect.most_columns,
            f"The query needs {width:,} columns, and {option('dialect', dialect.name)} allows "
            f"{dialect.most_columns:,}. Use {option('to', 'python')}, or a larger alpha.",
        )

    def _source(self, name: str) -> str:
        # Without its table, SQLite would take the name of a missing column for a text.
        return f"source.{self._dialect.quoted(name)}"

    def _raw(self, cell: Cell) -> str:
        """A cell with NULL for a gap: a number as it is stored, and all else as text."""
        program, dialect, source = self._program, self._dialect, self._source(cell.column.name)
        blanks = " || ".join(f"{dialect.character}({code})" for code in (9, 10, 13, 160))
        text = f"TRIM(CAST({source} AS TEXT), ' ' || {blanks})"
        marks = program.gap_marks
        if is_number := cell.column.kind == "number":
            marks, text = [*marks, *program.number_gap_marks], f"TRIM(CAST({source} AS TEXT))"
            if program.has_own_notation(cell.column.name):
                # As text, 1.200 or a dash could mean something else than it did in training.
                marks, source = program.gap_marks, dialect.refusing_text.format(source)
        tested = text
        if program.ignores_case:
            tested, marks = f"LOWER({text})", [mark.lower() for mark in marks]
        elif is_number:
            marks = [*marks, "NaN", "nan"]
        cases = [f"WHEN {tested} IN ({', '.join(map(dialect.text, marks))}) THEN NULL"]
        if is_number and program.gap_numbers:
            numbers = ", ".join(map(self._code, program.gap_numbers))
            cases.append(f"WHEN CAST({source} AS {dialect.double}) IN ({numbers}) THEN NULL")
        return _case("", cases, source if is_number else text)

    def _cell(self, cell: Cell, raw: str) -> str:
        column, dialect = cell.column, self._dialect
        if column.kind == "category":
            return self._level(cell, raw)
        if column.kind == "text":
            return f"LOWER(COALESCE({raw}, ''))"
        if column.kind == "date":
            day = (_CLOCK if column.date_format in CLOCK_FORMATS else _DAY).format(raw)
            seconds = f"CAST({dialect.seconds.format(day)} AS {dialect.double})"
            code = f"CASE WHEN {day} LIKE '____-__-__%' THEN {seconds} / 86400 END"
        else:
            code = f"CAST({raw} AS {dialect.double})"
            if dialect.is_number:
                code = f"CASE WHEN {dialect.is_number.format(raw)} THEN {code} END"
        return _TRANSFORMS[column.transform].format(code) if column.transform else code

    def _level(self, cell: Cell, raw: str) -> str:
        spellings, text = spellings_of(cell.column), self._dialect.text
        by_code = defaultdict(list)
        for spelling, code in spellings.exact.items():
            by_code[code].append(text(spelling))
        cases = [f"WHEN {raw} IS NULL THEN {cell.gap_code}"]
        cases += [f"WHEN {raw} IN ({', '.join(each)}) THEN {k}" for k, each in by_code.items()]
        otherwise = str(len(cell.column.all_levels))
        if spellings.folded:
            keys = [f"WHEN {text(key)} THEN {code}" for key, code in spellings.folded.items()]
            fold = spellings.fold.format(raw, self._dialect.character)
            otherwise = _case(f" {fold}", keys, otherwise, "  ")
        return _case("", cases, otherwise)

    def _code(self, node: Node) -> str:
        match node:
            case Step():
                return self._names[node]
            case Lookup():
                cases = [f"WHEN {key} THEN {self._code(v)}" for key, v in node.table.items()]
                code = _case(f" {self._code(node.key)}", cases, "0e0")
                return f"CAST({code} AS {self._dialect.double})"
            case Piecewise():
                x = self._code(node.x)
                *inner, last = (self._polynomial(x, piece) for piece in node.pieces)
                ends = map(self._code, node.breaks)
                return _case("", [f"WHEN {x} < {e} THEN {p}" for e, p in zip(ends, inner)], last)
            case Call():
                return self._call(node.operation, [self._code(each) for each in node.arguments])
            case str():
                return self._dialect.text(node)
        # With an exponent it is no integer to divide, nor a decimal of DuckDB's.
        return repr(node) if "e" in repr(node) else f"{node!r}e0"

    def _polynomial(self, x: str, piece: Sequence[float]) -> str:
        origin, *factors = piece
        while len(factors) > 1 and not factors[-1]:
            factors.pop()
        code = self._code(factors.pop())
        for factor in reversed(factors):
            code = f"({self._code(factor)} + ({x} - {self._code(origin)}) * {code})"
        return code

    def _call(self, operation: str, arguments: list[str]) -> str:
        match operation:
            case "sum":
                return chained(arguments, lambda terms: _joined("+", terms))
            case "product":
                return f"({' * '.join(arguments)})"
            case "contains":
                found = f"{self._dialect.position}({', '.join(arguments)}) > 0"
                return f"CAST(CASE WHEN {found} THEN 1 ELSE 0 END AS {self._dialect.double})"
            case "max" | "min":
                name = self._dialect.greatest if operation == "max" else self._dialect.least
                return chained(arguments, lambda a: f"{name}({', '.join(a)})" if a[1:] else a[0])
            case "first_at_least":
                cases = zip(arguments[::3], arguments[1::3], arguments[2::3])
                return _case("", [f"WHEN {v} >= {b} THEN {r}" for v, b, r in cases], arguments[-1])
        return _FORMS[operation].format(*arguments)


def _case(subject: str, cases: list[str], otherwise: str, indent: str = "") -> str:
    lines = "".join(f"\n{indent}      {line}" for line in [*cases, f"ELSE {otherwise}"])
    return f"CASE{subject}{lines}\n{indent}    END"


def _joined(operator: str, terms: Sequence[str]) -> str:
    space = " " if sum(map(len, terms)) < 60 else "\n      "
    return f"({f'{space}{operator} '.join(terms)})"


def _select(columns: Iterable[str], source: str, indent: str = "  ") -> str:
    listed = ",".join(f"\n{indent}  {column}" for column in columns)
    return f"{indent}SELECT{listed}\n{indent}FROM {source}"
