"""The `terms` of model.json, which say how each feature is computed from the columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from regpath.model import schema
from regpath.prepare.column import Column, Factor, Ramp
from regpath.prepare.plan import Plan
from regpath.prepare.splines import Spline

Term = dict[str, Any]


def terms_of(plan: Plan, splines: Mapping[str, Spline]) -> Iterator[Term]:
    """Yields the entry in `terms` of each feature."""
    names = iter(plan.features)
    for column in (c for c in plan.columns if not c.is_idle):
        flags: list[tuple[str, Term]] = [("missing", {})] * column.has_flag
        for kind, more in (*_of_column(plan, column, splines), *flags):
            yield {"name": next(names), "kind": kind, "column": column.name, **more}
    n_given = plan.products.shape[1] - len(plan.chosen_products)
    for k, (name, both) in enumerate(zip(names, plan.products.T.tolist())):
        term = {"name": name, "kind": "product", "factors": [plan.features[i] for i in both]}
        yield term if k < n_given else term | {"origins": plan.origins[:, k].tolist()}


def _of_column(
    plan: Plan, column: Column, splines: Mapping[str, Spline]
) -> Iterator[tuple[str, Term]]:
    if column.spline_df:
        spline = splines[column.name]
        for pieces in spline.pieces.tolist():
            yield "spline", {"knots": spline.knots.tolist(), "pieces": pieces}
    elif column.is_numeric:
        yield "plain", {}
        for power in range(2, plan.degree + 1 if column.has_powers else 0):
            yield "power", {"power": power}
        yield from (("ramp", ramp._asdict()) for ramp in column.ramps)
    elif column.kind == "category" and plan.encode == "ordinal":
        yield "ordinal", {}
    else:
        levels = _stored_levels(column)
        yield from (("indicator", {"level": levels[k]}) for k in plan.coded_levels(column))


def _stored_levels(column: Column) -> list[str | None]:
    """A level may itself be spelled 'missing', so that of the gaps has no name."""
    return [*column.levels, *[None] * column.missing_level]


def stored_splines(terms: list[Term]) -> dict[str, Spline]:
    by_column = defaultdict(list)
    listed = [term for term in terms if term["kind"] == "spline"]
    for term in msgspec.convert(listed, list[schema.SplineTerm]):
        by_column[term.column].append(term)
    splines = {}
    for name, own in by_column.items():
        knots = np.array(own[0].knots)
        if (knots[1:] <= knots[:-1]).any() or any(len(t.pieces) != len(knots) - 1 for t in own):
            raise ValueError(f"the knots of '{name}' do not ascend, or do not match its pieces")
        splines[name] = Spline(knots, np.array([term.pieces for term in own]))
    return splines


def with_stored_terms(plan: Plan, terms: list[Term]) -> Plan:
    """Completes the plan of the stored columns. It refuses terms that no such plan has."""
    splines, by_column = stored_splines(terms), defaultdict(list)
    for term in terms:
        by_column[term.get("column")].append(term)
    columns = tuple(_completed(plan, c, by_column[c.name], splines) for c in plan.columns)
    products = msgspec.convert(by_column[None], list[schema.ProductTerm])
    factors = {
        term["name"]: Factor(i, k)
        for i, column in enumerate(columns if products else ())
        for k, term in enumerate(by_column[column.name])
    }
    given: dict[tuple[str, str], None] = {}
    chosen = []
    for product in products:
        a, b = map(factors.__getitem__, product.factors)
        if not product.origins:
            given[columns[a.column].name, columns[b.column].name] = None
        else:
            origin_a, origin_b = product.origins
            chosen.append((a._replace(origin=origin_a), b._replace(origin=origin_b)))
    if chosen != sorted(chosen, key=lambda both: (both[0].column, both[1].column)):
        raise ValueError("its products are not in the order of their columns")
    interact = () if plan.interactions else tuple(given)
    plan = replace(plan, columns=columns, interact=interact, chosen_products=tuple(chosen))
    _require_same_terms(terms, plan, splines)
    return plan


def _completed(
    plan: Plan, column: Column, terms: list[Term], splines: Mapping[str, Spline]
) -> Column:
    if not terms and (plan.is_clipped or plan.is_searched):
        return replace(column, is_idle=True)
    if column.name in splines and column.is_numeric:
        return replace(column, spline_df=len(splines[column.name].pieces), has_powers=False)
    if not plan.is_searched:
        return column
    if column.is_numeric:
        ramps = msgspec.convert([t for t in terms if t["kind"] == "ramp"], list[schema.RampTerm])
        if any(ramp.start >= ramp.end for ramp in ramps):
            raise ValueError(f"a ramp of '{column.name}' does not start before its end")
        return replace(column, ramps=tuple(Ramp(ramp.start, ramp.end) for ramp in ramps))
    places = {level: k for k, level in enumerate(_stored_levels(column))}
    coded = tuple(places[term["level"]] for term in terms if term["kind"] == "indicator")
    return replace(column, coded=coded or None)


def _require_same_terms(terms: list[Term], plan: Plan, splines: Mapping[str, Spline]) -> None:
    """Refuses terms that differ from the plan's, which is what predictions follow."""
    if len(terms) != plan.n_features:
        raise ValueError(f"it has {len(terms):,} terms for {plan.n_features:,} features")
    for stored, expected in zip(terms, terms_of(plan, splines)):
        if stored != expected:
            raise ValueError(f"the term '{expected['name']}' does not match its columns")
