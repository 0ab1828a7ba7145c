"""Finds the features of a plan that a name in an option stands for."""

from collections import defaultdict
from dataclasses import replace

from regpath.names import Matcher
from regpath.prepare.plan import Plan


class FeatureMatcher(Matcher):
    """A column stands for its own features, without products or a flag."""

    def __init__(self, plan: Plan, kind: str) -> None:
        by_column: dict[str, list[int]] = defaultdict(list)
        for i, column in enumerate(plan.columns):
            by_column[column.source] += plan.factors(i)
        self._features = {name: [i] for i, name in enumerate(plan.features)} | by_column
        if any(column.is_idle or column.coded is not None for column in plan.columns):
            # A name stays valid when its feature is screened out.
            whole = tuple(replace(column, is_idle=False, coded=None) for column in plan.columns)
            for name in replace(plan, columns=whole, chosen_products=()).features:
                self._features.setdefault(name, [])
        super().__init__(list(self._features), kind)

    def features(self, pattern: str, named_by: str) -> list[int]:
        names = (self.known[at] for at in self.expand(pattern, named_by))
        return sorted({feature for name in names for feature in self._features[name]})
