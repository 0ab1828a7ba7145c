"""The columns of the rows that a search sees, and any candidate's values in them."""

from collections.abc import Sequence

import numpy as np

from regpath.arrays import CONSTANT_SPREAD, Array
from regpath.data.design_choice import design_of
from regpath.fitting.auto.candidates import Candidate, Sides
from regpath.fitting.auto.screening import coarse_bins
from regpath.prepare.column import Inputs
from regpath.prepare.plan import Plan

# An export lists each combination of two categories' levels.
_MOST_COMBINATIONS = 50_000


class SearchedColumns:
    """A plan's columns in some rows, without gaps. `shares` are the rows' weights."""

    def __init__(self, plan: Plan, filled: Inputs, shares: Array) -> None:
        self.plan, self.shares = plan, shares
        self.values = {
            i: filled.numbers[k].copy() if plan.columns[i].is_numeric else filled.codes[k].clip(0)
            for i, k in plan.input_rows.items()
        }
        self.spans = {i: (own.min(), own.max()) for i, own in self.values.items()}
        design, origin, offset = design_of(plan, filled).centred(shares)
        deviations = np.sqrt(design.squared_norms(shares))
        varies = deviations > CONSTANT_SPREAD * np.abs(origin + offset)
        self.design = design.scaled_features(varies / np.where(varies, deviations, 1), True)
        """The plan's own features, standardised."""
        self.deviations = varies * deviations
        """Their standard deviations before that, with 0 for one that is constant."""
        self._sides: dict[int, Sides] = {}
        self._given_pairs = set(plan.given_pairs)

    def features(self, candidates: Sequence[Candidate]) -> Array:
        """The candidates' values, as (candidates, rows)."""
        values = np.ones((len(candidates), len(self.shares)))
        given = sorted((each, k) for k, each in enumerate(candidates) if isinstance(each, int))
        features, places = np.array(given, int).reshape(-1, 2).T
        values[places] = self.design.restricted(features).to_array()
        for own, candidate in zip(values, candidates):
            for side in () if isinstance(candidate, int) else candidate:
                own *= side.values(self.values[side.column])
        return values

    def behind(self, candidate: Candidate) -> tuple[int, ...]:
        """The column or the two columns that a candidate is made from."""
        if isinstance(candidate, int):
            return self.plan.columns_of(self.plan.groups[candidate])
        return tuple(side.column for side in candidate)

    def coarse(self, columns: Sequence[int]) -> Array:
        """The `coarse_bins` of some columns, as (columns, rows)."""
        plan = self.plan
        return np.array(
            [coarse_bins(self.values[i], not plan.columns[i].is_numeric) for i in columns]
        )

    def may_pair(self, a: int, b: int) -> bool:
        columns = self.plan.columns
        is_listable = len(columns[a].levels) * len(columns[b].levels) <= _MOST_COMBINATIONS
        return is_listable and (a, b) not in self._given_pairs

    def sides(self, i: int) -> Sides:
        if i not in self._sides:
            column, values, shares = self.plan.columns[i], self.values[i], self.shares
            self._sides[i] = (
                Sides.of_number(i, values, shares)
                if column.is_numeric
                else Sides.of_category(i, values, shares, np.array(self.plan.coded_levels(column)))
            )
        return self._sides[i]
