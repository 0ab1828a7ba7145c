"""What a bootstrap with `auto` follows: each term's importance, as its features come and go."""

from collections.abc import Mapping, Sequence

import numpy as np

from regpath.arrays import Array
from regpath.data.rows import HeldRows
from regpath.fitting.problem import Problem
from regpath.model.column_tally import Tallier
from regpath.model.effect_curves import term_importances

MEANING = (
    "Each resample chooses its own terms. Low and high show how a term's importance moves from "
    "one to the next. They are no confidence interval, and a resample's repeated rows let in more "
    "slight terms than new rows would."
)


def importances_of(problem: Problem, coef: Array, rows: HeldRows) -> dict[str, Array]:
    """The importance of each term of one resample's model, over its own rows."""
    tallier = Tallier(problem.plan, problem.imputer, problem.scaling.means, coef, {})
    sample = rows.sample()
    return term_importances(tallier, tallier(sample.inputs, sample.weights, np.empty(0, int)))


def side_by_side(models: Sequence[Mapping[str, Array]], n_outputs: int) -> tuple[list[str], Array]:
    """The terms of any model, and their importances as (models, outputs, terms)."""
    terms = list(dict.fromkeys(term for model in models for term in model))
    absent = np.zeros(n_outputs)
    values = np.array([[model.get(term, absent) for term in terms] for model in models])
    return terms, values.reshape(len(models), len(terms), n_outputs).swapaxes(1, 2)
