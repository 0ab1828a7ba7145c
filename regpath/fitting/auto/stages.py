"""The builders of the stages that `auto` chooses among, and of the plain model beside them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from hashlib import blake2b

from regpath.data.rows import HeldRows
from regpath.fitting.auto.term_search import STAGES, Found, TermSearch
from regpath.fitting.builder import ProblemBuilder
from regpath.parallel import single_blas_thread
from regpath.prepare.column import Column
from regpath.prepare.levels import default_reference
from regpath.prepare.plan import Plan
from regpath.prepare.roles import Roles

# How far a grid reaches below the end of its search. It is extended if that end wins.
_BELOW = 0.5


class _Searches:
    """Searches each set of rows once, for all stages."""

    def __init__(self, builder: ProblemBuilder, counts_cases: bool) -> None:
        self._builder, self._counts_cases = builder, counts_cases
        self._known: dict[bytes, list[Found]] = {}

    def __call__(self, rows: HeldRows) -> list[Found]:
        key = blake2b(rows.rows.tobytes() + rows.row_weights().tobytes()).digest()
        if key not in self._known:
            import scipy.linalg  # noqa: F401  Loaded first, so that its BLAS is limited too.

            with single_blas_thread():
                self._known[key] = [*TermSearch(self._builder, rows, self._counts_cases).stages()]
        return self._known[key]

    def plan(self, stage: int, rows: HeldRows) -> Plan:
        return self(rows)[stage].plan


def stage_builders(
    builder: ProblemBuilder, rows: HeldRows, counts_cases: bool
) -> Iterator[tuple[str, ProblemBuilder]]:
    """Yields each of the `STAGES` with its builder, unless it adds nothing on these rows."""
    searches = _Searches(builder, counts_cases)
    lines, curves, pairs = searches(rows)
    is_new = True, any(column.ramps for column in curves.plan.columns), pairs.plan.chosen_products
    for stage, (plan, span) in enumerate((lines, curves, pairs)):
        if is_new[stage]:
            plan_of = partial(searches.plan, stage) if plan.is_searched else None
            own = replace(builder.with_plan(plan), plan_of=plan_of, grid_span=span * _BELOW)
            yield STAGES[stage], own


def plain_builder(builder: ProblemBuilder, roles: Roles) -> ProblemBuilder | None:
    """The builder of the same run without `auto`, or None if that would have no feature."""
    plan, preparing = builder.plan, replace(builder.spec.preparing, auto=False)

    def plain(column: Column) -> Column:
        is_time = column.kind == "date" or column.name == roles.special.get("time_column")
        if column.part or (is_time and column.name not in roles.requested):
            return replace(column, is_idle=True)
        if plan.encode != "full" or len(column.all_levels) < 2 or not column.shares:
            return column
        reference = default_reference(dict(zip(column.levels, column.shares)))
        return replace(
            column, coded=tuple(k for k, v in enumerate(column.all_levels) if v != reference)
        )

    plain_plan = replace(plan, columns=tuple(map(plain, plan.columns)), is_clipped=False)
    if not plain_plan.n_features:
        return None
    return replace(builder, spec=replace(builder.spec, preparing=preparing)).with_plan(plain_plan)
