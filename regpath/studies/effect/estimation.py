"""Estimates one column's effect on the target, with the controls that two lassos choose."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regpath.arrays import Array
from regpath.data.dataset import Dataset
from regpath.data.design_choice import design_of, fits_sparsely
from regpath.data.rows import HeldRows
from regpath.data.split_labels import SplitLabels
from regpath.errors import RegpathError, refuse_if
from regpath.fitting.intervals import FEW_BY_WEIGHT, filled_columns
from regpath.fitting.problem import Scaling
from regpath.frozen import frozen
from regpath.names import Matcher, count, listing
from regpath.notes import Progress
from regpath.prepare.imputer import learn_imputer
from regpath.prepare.plan import Plan
from regpath.runs.outcome import Outcome
from regpath.runs.run_setup import Setup, Study
from regpath.settings.command import Settings
from regpath.solve.control_span import Category
from regpath.solve.double_selection import SPANNED, Controls, Estimate
from regpath.solve.sandwich import FEWEST_GROUPS
from regpath.wording import option

_MOST_DRAWN = 5_000
_LARGEST_UNIT = 1e280


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    se: float
    low: float
    high: float
    p_value: float

    @staticmethod
    def of(found: Estimate, unit: float) -> "Interval":
        from scipy.special import stdtr, stdtrit

        value, se, df = found[:3]
        margin, t = se * float(stdtrit(df, 0.975)), abs(value) / se if se else math.inf
        value, se, margin = (unit * float(size) for size in (value, se, margin))
        return Interval(value, se, value - margin, value + margin, 2 * float(stdtr(df, -t)))


@frozen
class Effect(Outcome):
    """The treatment's effect with and without the controls, and how those were chosen."""

    column: str
    feature: int
    adjusted: Interval
    unadjusted: Interval
    n_candidates: int
    n_groups: int | None
    chosen_by: dict[str, list[int]]
    """The features that the target and the treatment select, and those that are kept."""
    residuals: Array
    """What the controls leave of the treatment and the target: (2, an even sample of rows)."""


def effect(s: Settings, progress: Progress) -> Outcome:
    refuse_if(
        s.own.treatment is None,
        f"effect needs the column whose effect is wanted. Name it with {option('treatment')}.",
    )
    if s.columns.features:
        s = s.with_values(features=tuple(dict.fromkeys([*s.columns.features, s["treatment"]])))
    return Study(_effect, streams=False)(s, progress)


def _note_risk(dataset: Dataset, target: Array) -> None:
    low, high, name = float(target.min()), float(target.max()), dataset.target.name
    if dataset.target.transform or not np.isin(target, (low, high)).all():
        return
    estimate = "the estimate" if high - low == 1 else f"the estimate over {high - low:g}"
    dataset.notes.notice(
        "risk_difference",
        f"'{name}' has two values, so {estimate} is a difference in risk: the change in the "
        f"probability that it is {high:g}.",
    )


def _treatment(s: Settings, dataset: Dataset) -> tuple[str, int]:
    """Finds the treatment's column and its feature, and refuses one that has no single slope."""
    plan, named = dataset.plan, option("treatment")
    names = [decision.name for decision in dataset.decisions]
    decision = dataset.decisions[Matcher(names).position(s["treatment"], named)]
    name, used = decision.name, [column.name for column in plan.columns]
    refuse_if(
        name == dataset.target.name,
        f"'{name}' is both the target and the treatment. Name the target with {option('target')}.",
    )
    is_taken = name in (*dataset.roles.dropped, *dataset.roles.special.values())
    keep = f"keep it with {option('features', [name, '*'])}"
    refuse_if(
        name not in used,
        f"{named}: '{name}' is no feature ({decision.reason}). Name another, or "
        f"{'take it out of that option' if is_taken else keep}.",
    )
    column = plan.columns[at := used.index(name)]
    refuse_if(
        column.has_gaps,
        f"The treatment '{name}' has gaps, and filling them would make up treatments. Leave those "
        f"rows out, with {option('impute', 'drop')}.",
    )
    is_category = column.kind == "category"
    refuse_if(
        is_category and len(column.levels) != 2,
        f"The treatment '{name}' has {count(len(column.levels), 'level')}, and must be a number or "
        "have two. Keep the rows of two levels, or recode it.",
    )
    refuse_if(
        column.spline_df,
        f"An effect is one slope, so the treatment takes no spline. Take '{name}' out of "
        f"{option('spline')}.",
    )
    return name, int(plan.starts[at + 1] - 1 if is_category else plan.starts[at])


def _candidates(dataset: Dataset, feature: int) -> Array:
    """The features that may be controls. One made from the treatment would take up its effect."""
    plan = dataset.plan
    is_other = plan.by_feature(np.arange(len(plan.columns)) != plan.groups[feature]) > 0
    derived = [plan.features[i] for i in np.flatnonzero(~is_other) if i != feature]
    if derived:
        dataset.notes.notice(
            "no_controls", f"Made from the treatment, and so no controls: {listing(derived)}."
        )
    return np.flatnonzero(is_other)


def _categories(plan: Plan, codes: Array, candidates: Array) -> list[Category]:
    """The columns whose candidates are indicators of their levels."""
    found = []
    for own, i in zip(codes, plan.categories):
        first, stop = np.searchsorted(candidates, plan.starts[i : i + 2]).tolist()
        if plan.encode != "ordinal" and first < stop and own.min() >= 0:
            of_rows = first + plan.indicator_places(plan.columns[i], own)
            found.append(Category(range(first, stop), of_rows))
    return found


def _effect(setup: Setup) -> Effect:
    s, dataset, rows = setup.settings, setup.dataset, setup.dataset.train
    assert isinstance(rows, HeldRows)
    name, feature = _treatment(s, dataset)
    if s.preparing.scale != "standard":
        dataset.notes.notice(
            "option_unused", f"{option('scale')} does nothing, as each control has its own factor."
        )
    plan, sample, candidates = dataset.plan, rows.sample(), _candidates(dataset, feature)
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights
    shares, groups = weights / weights.sum(), SplitLabels.read(rows.scan, dataset.roles).groups
    n_groups = None if groups is None else int(groups.max()) + 1
    _require_interval(dataset, n_groups)
    filled = learn_imputer(plan, sample.inputs, sample.weights, s.preparing.impute).apply(
        sample.inputs
    )
    design = design_of(plan, filled, sparse=fits_sparsely(plan, len(rows)))
    design, origin, offset = design.centred(sample.weights)
    standard = replace(setup.builder.spec, preparing=replace(s.preparing, scale="standard"))
    scaling = Scaling.of(origin + offset, design.squared_norms(shares), standard)
    roots = np.sqrt(shares)
    design = design.scaled_rows(roots, overwrite=True)
    treatment, of_treatment = _in_unit(design.restricted(np.array([feature])).to_array()[0])
    target, of_target = _in_unit(sample.target)
    y = (target - shares @ target) * roots
    refuse_if(
        y @ y <= SPANNED * (shares @ target**2),
        f"'{dataset.target.name}' is constant, so nothing has an effect on it. Name another with "
        f"{option('target')}.",
    )
    _note_risk(dataset, sample.target)
    controls = Controls(
        design.scaled_features(scaling.multipliers, overwrite=True).restricted(candidates),
        roots,
        np.ones(len(rows)) if s.columns.weight_kind == "relative" else weights,
        setup.builder.penalty.factors[candidates] == 0,
        _categories(plan, filled.codes, candidates),
    )
    remedy = "Add rows" if len(rows) <= 2 else FEW_BY_WEIGHT
    refuse_if(controls.n <= 2, f"An effect and its error need at least 3 rows. {remedy}.")
    chosen = _selections(dataset, controls, {"target": y, "treatment": treatment})
    used = np.union1d(*chosen.values())
    adjusted = controls.estimate(used, treatment, y, groups)
    if math.isnan(adjusted.value):
        raise _unidentified(name, [plan.features[i] for i in candidates[used]], adjusted)
    unadjusted = controls.estimate(used[:0], treatment, y, groups)
    unit = "row" if groups is None else "group"
    refuse_if(
        math.isnan(adjusted.se + unadjusted.se),
        f"The effect of '{name}' rests on a single {unit}, so it cannot be told from that {unit}'s "
        f"own noise. Add {unit}s in which the treatment varies, or leave out controls that nearly "
        f"restate it, with {option('drop')}.",
    )
    chosen["kept"] = np.flatnonzero(controls.is_kept)
    residuals = np.array([adjusted.treatment * of_treatment, adjusted.target * of_target]) / roots
    found = Effect(
        setup.run(),
        name,
        feature,
        Interval.of(adjusted, of_target / of_treatment),
        Interval.of(unadjusted, of_target / of_treatment),
        len(candidates),
        n_groups,
        {by: candidates[each].tolist() for by, each in chosen.items()},
        residuals[:, :: -(-len(rows) // _MOST_DRAWN)],
    )
    refuse_if(
        not 1 / _LARGEST_UNIT < of_target / of_treatment < _LARGEST_UNIT,
        f"'{name}' and '{dataset.target.name}' differ too much in size to compute an effect. Give "
        "one of them in other units.",
    )
    return found


def _in_unit(values: Array) -> tuple[Array, float]:
    """Divides values by their largest, so that no power overflows or vanishes. Also gives that."""
    unit = float(np.abs(values).max()) or 1.0
    return values / unit, unit


def _require_interval(dataset: Dataset, n_groups: int | None) -> None:
    if filled := filled_columns(dataset.plan):
        raise RegpathError(
            f"There are gaps in {listing(filled)}. A filled control leaves some confounding in the "
            f"effect, so use the complete rows, with {option('impute', 'drop')}."
        )
    if n_groups and n_groups < FEWEST_GROUPS:
        name = dataset.roles.special["group_column"]
        raise RegpathError(
            f"'{name}' has {count(n_groups, 'group')}, and an interval needs {FEWEST_GROUPS} or "
            f"more. For the effect within these groups alone, leave {option('group_column')} out, "
            f"and name '{name}' in {option('categorical')} and {option('unpenalized')}."
        )


def _selections(
    dataset: Dataset, controls: Controls, vectors: dict[str, Array]
) -> dict[str, Array]:
    chosen: dict[str, Array] = {}
    for whose, vector in vectors.items():
        dataset.progress("Selecting", len(chosen) / len(vectors))
        chosen[whose], is_settled = controls.select(vector)
        if not is_settled:
            dataset.notes.notice(
                "selection_unsettled",
                f"The {whose}'s lasso goes to and fro between selections; the last is used.",
            )
    return chosen


def _unidentified(name: str, controls: list[str], found: Estimate) -> RegpathError:
    if found.df <= 0:
        return RegpathError(
            f"The treatment and {count(len(controls), 'control')} leave no row to estimate an "
            f"error from. Add rows, or name fewer columns in {option('unpenalized')}."
        )
    return RegpathError(
        f"The treatment '{name}' follows exactly from the controls {listing(controls)}, so its own "
        f"effect cannot be told. Leave out those that restate it, with {option('drop')}."
    )
