"""What differs between databases: quoting, types, dates and limits."""

from typing import NamedTuple

from regpath.errors import RegpathError, refuse_if
from regpath.wording import option

_HAS_ZONE = r"':[0-9.]+ ?(Z|[+-][0-9:]+)$'"
_SECONDS = "EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP%s))"
_BY_ZONE = f"THEN {_SECONDS % 'TZ'} ELSE {_SECONDS % ''} END"


class Dialect(NamedTuple):
    """One database's SQL. The texts with `{0}` are templates for an expression."""

    name: str
    double: str
    greatest: str
    seconds: str
    """Those since 1970 of an ISO text, in UTC unless it has a zone."""
    is_number: str | None
    """The test for a number, where a cast would turn a word into 0 and not fail."""
    character: str
    most_columns: int
    longest_name: float
    """In bytes."""
    tells_case: bool
    """Whether quoted names may differ only by case."""
    position: str = "STRPOS"
    """The function that finds a text within another."""

    @property
    def least(self) -> str:
        return {"GREATEST": "LEAST", "MAX": "MIN"}[self.greatest]

    @property
    def refusing_text(self) -> str:
        """The template that leaves a number as it is, and makes any text unusable."""
        return "IIF(TYPEOF({0}) = 'text', 'text', {0})" if self.is_number else "({0} + 0)"

    def quoted(self, name: str) -> str:
        from sqlglot import exp

        self._require_writable(name)
        refuse_if(
            len(name.encode()) > self.longest_name,
            f"The name '{name}' is longer than the {self.longest_name} bytes that "
            f"{option('dialect', self.name)} keeps. Shorten it and fit again, or use "
            f"{option('to', 'python')}.",
        )
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def text(self, value: str) -> str:
        from sqlglot import exp

        self._require_writable(value)
        return exp.Literal.string(value).sql(self.name)

    def table(self, name: str) -> str:
        """Quotes each part of a name such as sales.orders."""
        parts = name.split(".")
        refuse_if(
            not all(parts),
            f"{option('table')} needs a name such as orders or sales.orders, and got '{name}'.",
        )
        return ".".join(map(self.quoted, parts))

    def _require_writable(self, text: str) -> None:
        if "\0" in text:
            raise RegpathError(
                f"SQL cannot hold the NUL character in {text!r}. Use {option('to', 'python')}."
            )


_DUCKDB_SECONDS = f"CASE WHEN REGEXP_MATCHES({{0}}, {_HAS_ZONE}) {_BY_ZONE}"
_POSTGRES_SECONDS = f"CASE WHEN {{0}} ~ {_HAS_ZONE} {_BY_ZONE}"
_SQLITE_SECONDS = "ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3)"
_SQLITE_IS_NUMBER, _ANY = "CAST({0} AS NUMERIC) = {0}", float("inf")
DIALECTS = {
    each.name: each
    for each in (
        Dialect("duckdb", "DOUBLE", "GREATEST", _DUCKDB_SECONDS, None, "CHR", 100_000, _ANY, False),
        Dialect(
            "postgres",
            "DOUBLE PRECISION",
            "GREATEST",
            _POSTGRES_SECONDS,
            None,
            "CHR",
            1600,
            63,
            True,
        ),
        Dialect(
            "sqlite",
            "REAL",
            "MAX",
            _SQLITE_SECONDS,
            _SQLITE_IS_NUMBER,
            "CHAR",
            2000,
            _ANY,
            False,
            "INSTR",
        ),
    )
}
