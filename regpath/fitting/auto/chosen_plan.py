"""Turns the candidates that a search chose into a plan."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from regpath.fitting.auto.candidates import Candidate, Side, is_product
from regpath.fitting.auto.relevance import DEAREST
from regpath.prepare.column import Column, Factor, Ramp
from regpath.prepare.plan import Plan


def plan_with(
    base: Plan,
    chosen: Sequence[Candidate],
    spans: Mapping[int, tuple[float, float]],
    is_screened: bool,
) -> Plan:
    """Adds ramps and products to the plan of lines. `spans` has the numbers' ranges.

    If it `is_screened`, it keeps only the columns and levels in use.
    """
    shapes: dict[int, set[Ramp | int]] = defaultdict(set)
    for candidate in chosen:
        for column, shape, _ in _sides(base, candidate, spans):
            shapes[column].add(shape)
    asked_for = {i for pair in base.given_pairs for i in pair}
    asked_for |= {i for i, column in enumerate(base.columns) if column.spline_df}
    columns = tuple(
        _with_ramps(column, shapes[i] - {spans.get(i)})
        if shapes[i] or not is_screened or i in asked_for
        else replace(column, is_idle=True)
        for i, column in enumerate(base.columns)
    )
    if is_screened and base.encode != "ordinal":
        columns = tuple(
            replace(c, coded=tuple(sorted(s for s in shapes[i] if isinstance(s, int))))
            if c.kind == "category" and not c.is_idle and i not in asked_for
            else c
            for i, c in enumerate(columns)
        )
    plan = replace(base, columns=columns, is_searched=True)
    products = [
        (_factor(plan, candidate[0], spans), _factor(plan, candidate[1], spans))
        for candidate in chosen
        if is_product(candidate)
    ]
    products.sort(key=lambda both: (both[0].column, both[1].column, both))
    return replace(plan, chosen_products=tuple(products))


def with_penalty_factors(
    base: Plan,
    plan: Plan,
    factors: Mapping[Candidate, float],
    spans: Mapping[int, tuple[float, float]],
) -> Plan:
    """Gives the features of `plan_with` the penalty factors of their candidates."""
    first_product = plan.n_features - len(plan.chosen_products)
    products = {both: first_product + k for k, both in enumerate(plan.chosen_products)}
    learnt = [DEAREST] * plan.n_features
    for candidate, factor in factors.items():
        if isinstance(candidate, int):
            at = _moved(base, plan, candidate)
        elif len(candidate) == 1:
            at = plan.starts[candidate[0].column] + _factor(plan, candidate[0], spans).feature
        else:
            at = products[_factor(plan, candidate[0], spans), _factor(plan, candidate[1], spans)]
        learnt[at] = factor
    return replace(plan, learnt_factors=tuple(learnt))


def _moved(base: Plan, plan: Plan, feature: int) -> int:
    """The position in `plan` of a feature of `base`."""
    if feature >= base.starts[-1]:
        return int(feature - base.starts[-1] + plan.starts[-1])
    i = int(base.groups[feature])
    if feature not in base.factors(i):
        # A flag comes after the ramps.
        return int(plan.starts[i + 1]) - 1
    place = int(feature - base.starts[i])
    if not base.columns[i].is_numeric:
        place = plan.coded_levels(plan.columns[i]).index(base.coded_levels(base.columns[i])[place])
    return int(plan.starts[i]) + place


def _sides(
    base: Plan, candidate: Candidate, spans: Mapping[int, tuple[float, float]]
) -> tuple[Side, ...]:
    """What a candidate needs of its columns. Any given feature of a number counts as its line."""
    if not isinstance(candidate, int):
        return candidate
    if candidate >= base.starts[-1]:
        return ()
    i = int(base.groups[candidate])
    if base.columns[i].is_numeric:
        return (Side(i, Ramp(*spans[i])),)
    return (Side(i, base.coded_levels(base.columns[i])[candidate - base.starts[i]]),)


def _with_ramps(column: Column, shapes: set[Ramp | int]) -> Column:
    return replace(column, ramps=tuple(sorted(s for s in shapes if isinstance(s, Ramp))))


def _factor(plan: Plan, side: Side, spans: Mapping[int, tuple[float, float]]) -> Factor:
    i, shape, origin = side
    if isinstance(shape, int):
        return Factor(i, plan.coded_levels(plan.columns[i]).index(shape), origin)
    if shape == spans[i]:
        # The ramp over the whole range is the line, which is in the column's own units.
        return Factor(i, 0, shape.start * (1 - origin) + shape.end * origin)
    ramp = plan.ramp_features(i)[plan.columns[i].ramps.index(shape)]
    return Factor(i, int(ramp - plan.starts[i]), origin)
