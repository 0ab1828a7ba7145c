"""What least squares needs of some rows, in a form that merges and can be filled anew.

Filling gaps with a constant adds that constant times the gaps' indicator to a feature. So the
moments of the features beside those indicators give the moments under any fold's fills.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.design_choice import design_of, row_width
from regpath.data.rows import RowSet, block_rows
from regpath.data.sample import Sample
from regpath.frozen import frozen
from regpath.prepare.imputer import FillStatistics, Imputer
from regpath.prepare.plan import Plan
from regpath.read.table import MISSING
from regpath.solve.linalg.moments import Moments

Bins = Callable[[Sample], Iterator[tuple[int, Sample]]]
"""A function that divides a block into parts, and numbers them."""


@frozen
class SufficientStatistics:
    """A summary of some rows, from which least squares can be solved."""

    rows: int
    fill_statistics: FillStatistics
    moments: Moments
    """The moments of the features, gap indicators and target. A gap holds the mean, or no level."""

    @staticmethod
    def of(
        plan: Plan, sample: Sample, as_qr: bool, imputer: Imputer | None = None
    ) -> "SufficientStatistics":
        """Summarises a sample, which it overwrites; as a QR factor if `as_qr`.

        If the imputation is given, it is final, and there are no gap indicators.
        """
        inputs, fill_statistics = (
            sample.inputs,
            FillStatistics.of(plan, sample.inputs, sample.weights),
        )
        gaps = [
            inputs.codes[k] == MISSING if is_category else np.isnan(inputs.numbers[k])
            for _, k, is_category in (() if imputer else plan.gap_places)
        ]
        neutral = Imputer(fill_statistics.means, np.full(len(plan.categories), MISSING, np.int32))
        design = design_of(plan, (imputer or neutral).apply(inputs), spare=len(gaps) + 1)
        design = design.appended(np.array([*gaps, sample.target], float))
        return SufficientStatistics(
            len(sample), fill_statistics, Moments.of(design, sample.weights, as_qr)
        )

    @staticmethod
    def merged(plan: Plan, parts: Sequence["SufficientStatistics"]) -> "SufficientStatistics":
        if len(parts) == 1:
            return parts[0]
        fill_statistics = FillStatistics.merged([part.fill_statistics for part in parts])
        moments = Moments.merged(
            [part._refilled(plan, fill_statistics.means, None) for part in parts]
        )
        return SufficientStatistics(sum(part.rows for part in parts), fill_statistics, moments)

    def filled(self, plan: Plan, imputer: Imputer) -> Moments:
        """Gives the moments of the features and the target, with the gaps filled so."""
        moments = self._refilled(plan, imputer.numbers, imputer.modes)
        return moments.selected(np.append(np.arange(plan.n_features), len(moments.origin) - 1))

    def _refilled(self, plan: Plan, numbers: Array, modes: Array | None) -> Moments:
        if len(self.moments.origin) == plan.n_features + 1:
            return self.moments
        targets, amounts = plan.starts[plan.gap_columns], np.zeros(len(plan.gap_columns))
        for gap, (column, k, is_category) in enumerate(plan.gap_places):
            if not is_category:
                amounts[gap] = numbers[k] - self.fill_statistics.means[k]
            elif modes is not None and plan.encode == "ordinal":
                amounts[gap] = max(modes[k], 0)
            elif modes is not None and (place := plan.indicator_places(column, modes[k])) >= 0:
                targets[gap], amounts[gap] = targets[gap] + place, 1
        return self.moments.adding(plan.n_features + np.arange(len(targets)), targets, amounts)


def _summarise_block(
    plan: Plan,
    as_qr: bool,
    imputer: Imputer | None,
    bins: Bins | None,
    sample: Sample,
) -> dict[int, SufficientStatistics]:
    if bins is None:
        return {0: SufficientStatistics.of(plan, sample, as_qr, imputer)}
    parts = bins(sample)
    return {label: SufficientStatistics.of(plan, part, as_qr, imputer) for label, part in parts}


def summarise(
    rows: RowSet,
    as_qr: bool,
    imputer: Imputer | None = None,
    bins: Bins | None = None,
) -> dict[int, SufficientStatistics]:
    """Summarises the rows in one pass: by bin, or without bins all under 0."""
    plan = rows.reader.plan
    # Merging costs features², so each bin's share of a block must be worth that.
    size = block_rows(plan.n_features if as_qr else row_width(plan))
    size = max(size, (3 if bins is None else 12) * plan.n_features)
    whole: dict[int, SufficientStatistics] = {}
    for block in rows.map(
        partial(_summarise_block, plan, as_qr, imputer, bins), size, "Summarising"
    ):
        for label, part in block.items():
            whole[label] = (
                SufficientStatistics.merged(plan, [whole[label], part]) if label in whole else part
            )
    return whole
