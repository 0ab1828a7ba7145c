"""The penalty that the options describe, on the params of a plan."""

from collections.abc import Iterable, Sequence

import numpy as np

from regpath.arrays import Array
from regpath.errors import RegpathError
from regpath.names import Matcher
from regpath.prepare.feature_matcher import FeatureMatcher
from regpath.prepare.plan import Plan
from regpath.settings.options import ModelOptions
from regpath.solve.params import ParamLayout
from regpath.solve.penalties.bounds import Bounds
from regpath.solve.penalties.group import GroupLasso
from regpath.solve.penalties.penalty import Penalty, PenaltyKind
from regpath.wording import option


def column_factors(model: ModelOptions, plan: Plan) -> Array:
    """The factors that the options give to each column. A derived one has its source's."""
    names = [column.name for column in plan.table_columns]
    factors, matcher = np.ones(len(names)), Matcher(names, "feature column")
    given = model.penalty_factor
    _assign(factors, ((matcher.expand(name, option("penalty_factor")), f) for name, f in given))
    for name in model.unpenalized:
        factors[matcher.expand(name, option("unpenalized"))] = 0
    # Derived columns follow their source.
    return factors[np.cumsum([not column.part for column in plan.columns]) - 1]


def feature_factors(model: ModelOptions, plan: Plan) -> Array:
    """The factors that the options give to each feature."""
    by_column = column_factors(model, plan)
    factors = plan.by_feature(by_column)
    if plan.is_searched:
        ramps = [k for i in plan.numeric for k in plan.ramp_features(i)]
        found = [*ramps, *range(plan.n_features - len(plan.chosen_products), plan.n_features)]
        factors[found] = plan.by_feature(searched_factors(by_column))[found]
    return factors


def searched_factors(by_column: Array) -> Array:
    """The columns' factors for their ramps and products. Cheaper, so many would fit the noise."""
    return np.maximum(by_column, 1)


def penalty_of(model: ModelOptions, plan: Plan, layout: ParamLayout) -> Penalty:
    factors, groups = feature_factors(model, plan), plan.groups
    if model.convention == "glmnet" and factors.any():
        factors *= len(factors) / factors.sum()
    kind = model.penalty_kind
    if plan.learnt_factors:
        factors *= _learnt_factors(plan, kind)
    if (
        layout.n_outputs > 1
        and kind.has_l1
        and (kind.selects_columns or model.family_kind.is_joint)
    ):
        units = layout.by_param(groups if kind.selects_columns else np.arange(len(groups)), -1)
        return GroupLasso.of(layout.by_param(factors, 0), units, layout.n_outputs)
    own = bounds_of(model, plan)
    bounds = Bounds(layout.by_param(own.lower, -np.inf), layout.by_param(own.upper, np.inf))
    return kind.build(layout.by_param(factors, 0), bounds, layout.by_param(groups, -1))


def _learnt_factors(plan: Plan, kind: PenaltyKind) -> Array:
    """The plan's are a lasso's. A ridge takes their squares, and a group the least of its own."""
    factors = np.array(plan.learnt_factors) ** kind.norm_order
    if not kind.selects_columns:
        return factors
    least = np.full(plan.groups.max() + 1, np.inf)
    np.minimum.at(least, plan.groups, factors)
    return least[plan.groups]


def bounds_of(model: ModelOptions, plan: Plan) -> Bounds:
    """By feature, in original units."""
    bounds = (Bounds.all_non_negative if model.positive else Bounds.none)(plan.n_features)
    if not (model.lower or model.upper):
        return bounds
    matcher = FeatureMatcher(plan, "feature or feature column")

    def bounded(side: str, pattern: str, value: float) -> tuple[list[int], float]:
        features = matcher.features(pattern, option(side))
        is_by_name = matcher.find(pattern) is not None
        if is_by_name and (splines := splines_behind(plan, np.array(features, int))):
            raise RegpathError(
                f"{option(side, {pattern: value})} would bound coefficients of the spline of "
                f"'{splines[0]}', which limits neither the curve nor its slope. Leave the bound "
                f"out, or take '{splines[0]}' out of {option('spline')} to bound the slope of a "
                "straight line."
            )
        return features, value

    _assign(bounds.lower, (bounded("lower", *each) for each in model.lower))
    _assign(bounds.upper, (bounded("upper", *each) for each in model.upper))
    return bounds


def splines_behind(plan: Plan, features: Array) -> list[str]:
    """The columns whose spline some of these features are part of, or a product with."""
    behind = plan.columns_behind(features) if plan.splined else set()
    return [column.name for _, column in plan.splined if column.name in behind]


def _assign(values: Array, given: Iterable[tuple[Sequence[int], float]]) -> None:
    """Where names overlap, the one that covers fewer decides, and else the last."""
    for positions, value in sorted(given, key=lambda pair: -len(pair[0])):
        values[positions] = value
