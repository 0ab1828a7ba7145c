"""Says what the preparation did, so that nothing is dropped, filled or retyped silently."""

from collections import Counter

from regpath.data.first_pass import FirstPass
from regpath.data.request import DataRequest
from regpath.names import count, listing
from regpath.notes import Notes
from regpath.prepare.codes import could_be_level
from regpath.prepare.decide import ColumnDecision
from regpath.prepare.derived_columns import described_parts
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Column, Plan
from regpath.prepare.roles import Roles
from regpath.prepare.survey import Survey
from regpath.prepare.target import Target
from regpath.read.cells import MISSING_NUMBER_MARKS
from regpath.read.source import Source
from regpath.settings.options import PrepareOptions
from regpath.wording import option

_DROPPED = {
    "no_target": "without a target",
    "zero_weight": "of weight 0",
    "incomplete": f"with gaps ({option('impute', 'drop')})",
}
_FILLED = {
    "flag": "the mean",
    "mean": "the mean",
    "median": "the median",
    "iterative": "iterative imputation",
}
_HIGH_DEGREE = 4
_ENCODED = {"onehot": "One-hot encoded", "full": "Encoded in full", "ordinal": "Coded 0, 1, 2, ..."}


def dropped_rows(first_pass: FirstPass, label: str, notes: Notes) -> None:
    for code, why in _DROPPED.items():
        if rows := first_pass.total(code):
            notes.notice(code, f"Dropped {count(rows, 'row')} {why} from {label}.")


def preparation(
    plan: Plan, decisions: list[ColumnDecision], roles: Roles, options: PrepareOptions, notes: Notes
) -> None:
    """Notes the filled gaps, the encodings, and the column options that did nothing."""
    gaps = {decision.name: decision.gaps for decision in decisions}
    filled: dict[tuple[str, str], list[str]] = {}
    for column in plan.table_columns:
        if column.has_gaps and column.is_numeric:
            filled.setdefault(("imputed", _FILLED[options.impute]), []).append(column.name)
        elif column.has_gaps:
            how = "a level of their own" if column.missing_level else "the commonest level"
            filled.setdefault(("imputed_categories", how), []).append(column.name)
    for (code, how), names in filled.items():
        total = count(sum(gaps[name] for name in names), "gap")
        notes.notice(code, f"Filled {total} with {how}, in {listing(names, 4)}.")
    if names := [plan.features[feature] for _, feature in plan.flagged]:
        notes.notice("flagged", f"Added an indicator of the gaps: {listing(names, 4)}.")
    if names := [plan.columns[i].name for i in plan.categories]:
        notes.notice("encoded", f"{_ENCODED[plan.encode]}: {listing(names, 4)}.")
    derived = dict.fromkeys(c.source for c in plan.columns if c.part or c.kind == "text")
    if sources := [c for c in plan.columns if c.name in derived]:
        each = (f"'{c.name}' ({described_parts(c, plan.columns)})" for c in sources)
        notes.notice("derived", f"Took apart: {'; '.join(each)}.")
    if names := [c.name for c in plan.columns if c.kind == "date" and c.name not in derived]:
        notes.notice("date_as_days", f"Used as days since 1970: {listing(names)}.")
    if names := [new for old, new in zip(plan.natural_names, plan.features) if old != new]:
        notes.notice("renamed", f"Gave a suffix to names that were taken: {listing(names)}.")
    used = {column.name for column in plan.columns} | {*roles.required, roles.special.get("offset")}
    labels = {plan.columns[i].name for i in plan.categories}
    idle_transforms = [
        choice.typed if choice.is_wildcard else choice.names[0]
        for choice in roles.transformed
        if not any(name in used and name not in labels for name in choice.names)
    ]
    for referred, names in (
        (option("transform"), list(dict.fromkeys(idle_transforms))),
        (option("reference"), [name for name in roles.references if name not in used]),
    ):
        if names:
            notes.notice(
                "option_unused", f"{referred} does nothing to {listing(names)}: no feature."
            )
    if plan.encode == "full" and any(c.name in roles.references for c in plan.columns):
        notes.notice(
            "option_unused",
            f"{option('reference')} does nothing with {option('encode', 'full')}, which keeps "
            "every level.",
        )
    if names := sorted(roles.categorical - used - {*roles.orders, *roles.special.values()}):
        notes.notice(
            "option_unused",
            f"{option('categorical')} does nothing to {listing(names)}: no feature.",
        )


def idle_terms(plan: Plan, notes: Notes) -> None:
    """Notes the options for terms that another option makes pointless."""
    if plan.interactions and plan.interact:
        notes.notice(
            "option_unused",
            f"{option('interact')} does nothing with {option('interactions', True)}, which "
            "multiplies every pair.",
        )
    if plan.degree > 1 and (names := [column.name for _, column in plan.splined]):
        notes.notice("no_powers", f"Took no powers of columns with a spline: {listing(names)}.")


def ungrouped_rows(roles: Roles, notes: Notes) -> None:
    """Notes that a subject's spells are held out one by one. Call it if rows are split."""
    if "start" in roles.special and not roles.split_columns:
        notes.notice(
            "ungrouped_rows",
            f"With {option('start')} a subject may have several rows, and these are held out one "
            f"by one, which flatters the scores. {option('group_column')} names the subject, and "
            "keeps its rows together.",
        )


def high_degree(plan: Plan, notes: Notes) -> None:
    """Suggests a spline in place of high powers."""
    if plan.degree < _HIGH_DEGREE:
        return
    if raised := [c.name for c in plan.columns if c.is_numeric and c.has_powers]:
        offer = option("spline", {raised[0] if len(raised) == 1 else "*": plan.degree})
        notes.notice(
            "high_degree",
            f"Powers up to {plan.degree:,} are nearly dependent, so they often fit a curve badly. "
            f"Try {offer} in place of {option('degree')}.",
        )


def spread_knots(imputer: Imputer, notes: Notes) -> None:
    """Notes the splines whose knots were moved apart because of tied values."""
    if names := [name for name, spline in imputer.splines.items() if spline.is_spread]:
        notes.notice(
            "tied_knots",
            "Put the knots at quantiles of the distinct values, as too many rows share a value, "
            f"in {listing(names)}.",
        )


def idle_class_options(target: Target, roles: Roles, request: DataRequest, notes: Notes) -> None:
    """Notes the options for classes that do nothing to this target."""
    named = {
        "positive_class": request.columns.positive_class is not None,
        "reference": bool(roles.references.keys() & {*roles.required}),
    }
    why = "which is fitted as numbers"
    if request.takes_family:
        why += f". To classify, give {option('family', 'binomial')}"
    if target.classes:
        why = "as every class has its own coefficients"
    elif notes.has("shares"):
        why = "which holds shares"
    for keyword in named if not notes.has("positive_class") else ():
        if named[keyword]:
            notes.notice(
                "option_unused", f"{option(keyword)} does nothing to '{target.name}', {why}."
            )


def no_powers_of_two_values(names: set[str], notes: Notes) -> None:
    if names:
        notes.notice(
            "no_powers", f"Took no powers of columns with two values: {listing(sorted(names))}."
        )


def codes_as_gaps(
    columns: tuple[Column, ...], source: Source, survey: Survey, notes: Notes
) -> None:
    """Notes gap marks that may be levels: NA is also Namibia, and Na is sodium."""
    if source.notation.na is not None:
        return
    positions, found = {name: at for at, name in enumerate(source.names)}, []
    for column in (column for column in columns if column.kind == "category"):
        marks = survey.texts[positions[column.name]].gap_marks if column.has_gaps else ()
        for mark in sorted(filter(str.isalpha, marks)):
            if "" in marks or could_be_level(mark, column.levels):
                found.append(f"{column.name}={mark}")
    if found:
        notes.notice(
            "code_as_gap",
            f"Read as gaps, though they may be levels: {listing(found, 4)}. With "
            f"{option('na', '')}, only empty cells are gaps.",
        )


def doubtful_readings(plan: Plan, source: Source, roles: Roles, notes: Notes) -> None:
    """Notes columns that were read by the rules, but that people often mean otherwise."""
    numbers = [column.name for column in plan.table_columns if column.kind == "number"]
    first = source.names[0]
    if source.unnamed_first and numbers[:1] == [first] and first not in roles.requested:
        notes.notice(
            "unnamed_feature",
            f"The first column has no name, and is used as a feature as its values repeat. If it "
            f"numbers the rows, give {option('drop', [first])}.",
        )
    categories = [plan.columns[i] for i in plan.categories]
    marks = [f"{c.name}={v}" for c in categories for v in c.levels if v in MISSING_NUMBER_MARKS]
    if marks and source.notation.na is None:
        notes.notice(
            "mark_as_level",
            f"Kept as levels: {listing(marks, 4)}. {option('na')} lists marks of a gap.",
        )


def unseen_levels(unseen: Counter[tuple[str, str]], where: str, plan: Plan) -> str:
    """Words the warning for levels that the training rows lack."""
    levels = [f"{name}={level}" for name, level in sorted(unseen)]
    scored = "given their column's average effect"
    if not any(column.shares for column in plan.columns):
        scored = "encoded as zeros (fit this model again for their column's average effect)"
    return (
        f"In {where}, {count(unseen.total(), 'cell')} had a level that the training rows lack, "
        f"{scored}: {listing(levels, 5)}."
    )
