"""A preparation as formulas: from a row's cells to the effect of each column and pair."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regpath.arrays import Array
from regpath.prepare.calendar_parts import calendar_formula
from regpath.prepare.column import UNSEEN, Column, Inputs, Ramp, ramp_values
from regpath.prepare.formula import Cell, Node, Piecewise, Step, call, lookup, times, total
from regpath.prepare.imputer import Imputer
from regpath.prepare.plan import Plan
from regpath.prepare.words import word_formulas


class EffectFormulas:
    """Writes any weighted sum of one group's features as a formula of the cells."""

    def __init__(self, plan: Plan, imputer: Imputer, from_cells: bool) -> None:
        """Unless `from_cells`, a derived column counts as a cell, as it is among the inputs."""
        self._plan, self._imputer, self._from_cells = plan, imputer, from_cells
        self._rows = {plan.columns[i].name: k for i, k in plan.input_rows.items()}
        self._clipped: dict[int, Step] = {}
        self._cells: dict[int, Step] = {}
        self._filled: dict[int, Step] = {}
        for k, intercept, coefs in imputer.regressions:
            others = (
                times(coefs[j], self._filled_value(plan.numeric[j])) for j in np.flatnonzero(coefs)
            )
            self._fill(plan.numeric[k], total([intercept, *others]))

    def cell_values(self, inputs: Inputs, cell: Cell) -> Array:
        """A cell's values among the inputs, whose gaps must not have been filled."""
        k = self._rows[cell.column.name]
        if cell.column.kind != "category":
            return inputs.numbers[k]
        codes, unseen = inputs.codes[k], len(cell.column.all_levels)
        return np.select([codes >= 0, codes == UNSEEN], [codes, unseen], cell.gap_code)

    def effect(self, group: int, slopes: Array, means: Array) -> Node:
        """The effect of a group of features, from `Plan.slopes_at_means`."""
        plan, coef = self._plan, slopes[self._plan.features_of(group)]
        if len(columns := plan.columns_of(group)) == 1:
            return self._of_column(group, coef, means[plan.features_of(group)])
        product = self._of_pair(columns[0], columns[1], plan.pair_matrix(group, coef), means)
        return total([product, -float(coef @ plan.covariances(group, means))])

    def _cell(self, i: int) -> Step:
        column = self._plan.columns[i]
        if i in self._cells:
            return self._cells[i]
        if column.part and self._from_cells:
            self._derive(self._plan.columns.index(self._plan.source_of(column)))
        elif column.kind != "category":
            self._cells[i] = Step(f"value {column.name}", Cell(column))
        else:
            is_filled = self._plan.fills_categories and not column.missing_level
            mode = int(self._imputer.modes[self._rows[column.name]])
            cell = Cell(column, mode if is_filled else len(column.levels))
            self._cells[i] = Step(f"level {column.name}", cell)
        return self._cells[i]

    def _derive(self, at: int) -> None:
        """Writes the formulas of all the columns that are derived from the one at this position."""
        columns, source = self._plan.columns, self._plan.columns[at]
        parts = {i: c.part for i, c in enumerate(columns) if c.part and c.source == source.name}
        if source.separator:
            text = Step(f"text {source.name}", Cell(Column(source.name, "text")))
            nodes = word_formulas(text, source.separator, [part.word for part in parts.values()])
        else:
            cell = Step(f"value {source.name}", Cell(replace(source, transform=None)))
            cell = cell if source.transform else self._cell(at)
            formulas = (calendar_formula(part.kind, cell, part.zone) for part in parts.values())
            nodes = [call("unless_gap", cell, formula) for formula in formulas]
        self._cells |= {i: Step(f"value {columns[i].name}", n) for i, n in zip(parts, nodes)}

    def _fill(self, i: int, filler: Node) -> None:
        name = self._plan.columns[i].name
        self._filled[i] = Step(f"filled {name}", call("fill", self._cell(i), filler))

    def _value(self, i: int) -> Step:
        """A number as its features take it: filled, and within any limits."""
        column, limits = self._plan.columns[i], self._imputer.limits
        if limits is None:
            return self._filled_value(i)
        if i not in self._clipped:
            low, high = limits[:, self._rows[column.name]].tolist()
            clipped = call("min", call("max", self._filled_value(i), low), high)
            self._clipped[i] = Step(f"clipped {column.name}", clipped)
        return self._clipped[i]

    def _filled_value(self, i: int) -> Step:
        if i not in self._filled:
            self._fill(i, float(self._imputer.numbers[self._rows[self._plan.columns[i].name]]))
        return self._filled[i]

    def _of_column(self, i: int, coef: Array, means: Array) -> Node:
        """`coef` is for the column's features, and may leave out its flag."""
        plan, column = self._plan, self._plan.columns[i]
        if column.kind == "category":
            return lookup(self._cell(i), plan.level_effects(column, coef) - coef @ means)
        terms: list[Node] = []
        if column.has_flag and len(coef) == plan.starts[i + 1] - plan.starts[i]:
            terms.append(times(coef[-1], _less(call("is_gap", self._cell(i)), means[-1])))
            coef, means = coef[:-1], means[:-1]
        x = self._value(i)
        if n_ramps := len(column.ramps):
            terms.append(_of_ramps(x, column.ramps, coef[-n_ramps:], means[-n_ramps:]))
            coef, means = coef[:-n_ramps], means[:-n_ramps]
        if column.spline_df and coef.any():
            spline = self._imputer.splines[column.name]
            pieces = spline.polynomials(coef)
            pieces[:, 1] -= coef @ means
            return total([Piecewise(x, spline.knots.tolist(), pieces.tolist()), *terms])
        powers = (call("product", *[x] * (k + 1)) if k else x for k in range(len(coef)))
        return total([*map(times, coef, map(_less, powers, means)), *terms])

    def _of_pair(self, a: int, b: int, coef: Array, means: Array) -> Node:
        """The products of the two columns' centred features, times `coef`."""
        plan = self._plan
        if plan.columns[a].kind == "category":
            a, b, coef = b, a, coef.T
        first, second = plan.columns[a], plan.columns[b]
        of_a, of_b = (means[plan.factors(i)] for i in (a, b))
        if first.kind == "category":
            by_first = (plan.level_effects(first, coef) - of_a @ coef).T
            table = plan.level_effects(second, by_first) - of_b @ by_first
            key = total([times(table.shape[1], self._cell(b)), self._cell(a)])
            return lookup(key, table.ravel())
        return total(
            call("product", self._of_column(a, unit, of_a), self._of_column(b, row, of_b))
            for unit, row in zip(np.eye(len(coef)), coef)
            if row.any()
        )


def _of_ramps(x: Node, ramps: Sequence[Ramp], coef: Array, means: Array) -> Node:
    """The centred ramps times `coef`, as the straight pieces between their knots."""
    if not len(knots := np.unique(np.array(ramps)[coef != 0])):
        return 0.0
    heights = coef @ ramp_values(ramps, knots) - coef @ means
    slopes = np.append(np.diff(heights) / np.diff(knots), 0)
    pieces = np.column_stack([knots, heights, slopes]).tolist()
    return Piecewise(x, knots.tolist(), [[*pieces[0][:2], 0.0], *pieces])


def _less(value: Node, mean: float) -> Node:
    return call("minus", value, float(mean)) if mean else value
