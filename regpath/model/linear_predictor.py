"""A model's linear predictors as sums of named parts: a baseline, and each column's effect."""

from collections import defaultdict
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.fitting.held_out import Predictor
from regpath.prepare.column import Column, Inputs
from regpath.prepare.effects import EffectFormulas
from regpath.prepare.formula import Cell, Step, evaluate, total
from regpath.prepare.target import LARGEST_OFFSET, Offset, Target


class LinearPredictor:
    """The formulas of `eta` and of its parts. An effect is 0 at its features' means."""

    def __init__(
        self,
        predictor: Predictor,
        means: Array,
        target: Target,
        offset: Offset | None,
        from_cells: bool,
    ) -> None:
        plan, used = predictor.plan, predictor.used
        self._effects = EffectFormulas(plan, predictor.imputer, from_cells)
        self._offset = None
        if offset:
            column = Column(offset.name, "number", offset.transform)
            self._offset = Step(f"offset {offset.name}", Cell(column, largest=LARGEST_OFFSET))
        factors = plan.products[:, used[used >= plan.starts[-1]] - plan.starts[-1]]
        terms = defaultdict(list)
        for group in np.unique(plan.groups[np.append(used, factors)]).tolist():
            terms[plan.term_of(group)].append(group)
        self.parts: list[Step] = []
        """Named as the columns of `explain`, output by output."""
        self.etas: list[Step] = []
        for k, suffix in enumerate([f"_{name}" for name in target.outputs] or [""]):
            coef = np.zeros(plan.n_features)
            coef[used] = predictor.coefficients.coef[0, k]
            shift = coef[used] @ (means[used] - predictor.centres)
            own = [Step(f"baseline{suffix}", float(predictor.coefficients.intercept[0, k] + shift))]
            slopes = plan.slopes_at_means(coef, means)
            for name, groups in terms.items():
                effect = total(self._effects.effect(group, slopes, means) for group in groups)
                own.append(Step(f"effect_{name}{suffix}", effect))
            if offset and self._offset:
                own.append(Step(f"effect_{offset.name}{suffix}", self._offset))
            self.parts += own
            self.etas.append(Step(f"eta{suffix}", total(p for p in own if p.value != 0.0)))

    def part_values(self, inputs: Inputs, offset: Array | None) -> Array:
        """Computes the parts as (parts, rows), from inputs that still have their gaps."""
        values = np.empty((len(self.parts), inputs.numbers.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for line, part in zip(
                values, evaluate(self.parts, partial(self._read, inputs, offset))
            ):
                line[:] = part
        return values

    def _read(self, inputs: Inputs, offset: Array | None, cell: Cell) -> Array:
        if offset is not None and self._offset and cell is self._offset.value:
            return offset
        return self._effects.cell_values(inputs, cell)
