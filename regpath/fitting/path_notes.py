"""The notices and warnings that a problem and its solutions call for."""

import numpy as np

from regpath.data import notices
from regpath.data.dataset import Dataset
from regpath.fitting.penalty_builder import bounds_of, splines_behind
from regpath.fitting.problem import Problem
from regpath.fitting.solutions import Solutions
from regpath.names import listing
from regpath.notes import Notes
from regpath.prepare.iterative import ITERATIVE_ROUNDS
from regpath.prepare.plan import Plan
from regpath.settings.options import ModelOptions, SolverOptions
from regpath.solve import diagnostics
from regpath.wording import option

_NAMED_COPIES = 4


def note_problem(dataset: Dataset, problem: Problem) -> None:
    """Notes constant and identical features, a lack of signal, and unsettled imputation."""
    notes, spec, objective = dataset.notes, problem.spec, problem.objective
    is_told = ~problem.plan.is_generated
    if constant := [
        dataset.plan.features[i] for i in np.flatnonzero(problem.scaling.is_constant & is_told)
    ]:
        notes.notice("constant", f"Constant, so given the coefficient 0: {listing(constant)}.")
    _note_copies(problem, notes)
    is_flat = problem.layout.by_feature(objective.datafit.squared_norms) == 0
    if flat := [
        dataset.plan.features[i]
        for i in np.flatnonzero(is_flat & problem.scaling.is_fitted & is_told)
    ]:
        notes.notice(
            "constant",
            "Constant among the rows that are compared, as within a stratum, so given the "
            f"coefficient 0: {listing(flat)}.",
        )
    if not objective.has_signal or (spec.model.penalty_kind.has_l1 and not objective.largest_l1):
        why = "correlated with the target" if objective.penalty.factors.any() else "left"
        if bounded := spec.model.bounded_by:
            why += f" in the direction that {_bounding_options(spec.model)} allow"
            why += "s" * (len(bounded) == 1)
        notes.notice("no_signal", f"No penalised feature is {why}, so alpha changes nothing.")
    _note_bounded_splines(spec.model, problem.plan, notes)
    notices.spread_knots(problem.imputer, notes)
    if not problem.imputer.settled:
        notes.notice(
            "imputation_unsettled",
            f"Iterative imputation was still moving after {ITERATIVE_ROUNDS} rounds; it uses "
            "the last.",
        )


def _note_copies(problem: Problem, notes: Notes) -> None:
    names, copies = problem.plan.features, sorted(problem.scaling.copies.items())
    if problem.spec.preparing.auto:
        # It means to build features that repeat others, such as both levels of a category.
        groups, is_generated = problem.plan.groups, problem.plan.is_generated
        copies = [
            (a, b) for a, b in copies if groups[a] != groups[b] and not is_generated[[a, b]].any()
        ]
    if pairs := [f"'{names[copy]}' (as '{names[first]}')" for copy, first in copies]:
        more = f" and {len(pairs) - _NAMED_COPIES:,} more" * (len(pairs) > _NAMED_COPIES)
        notes.notice(
            "identical_features",
            "Identical to an earlier feature, which carries the effect of both, so given the "
            f"coefficient 0: {', '.join(pairs[:_NAMED_COPIES])}{more}.",
        )


def _bounding_options(model: ModelOptions) -> str:
    names = model.bounded_by
    return " and ".join(option(name, True if name == "positive" else None) for name in names)


def _note_bounded_splines(model: ModelOptions, plan: Plan, notes: Notes) -> None:
    if names := splines_behind(plan, np.flatnonzero(bounds_of(model, plan).is_bounded)):
        notes.notice(
            "bounded_spline",
            f"With {_bounding_options(model)}, the coefficients of the spline of {listing(names)} "
            "are bounded, and not the curve, which can still rise and fall. To leave it free, "
            f"bound the other columns by name, with {option('lower')} or {option('upper')}.",
        )


def _note_held(problem: Problem, solutions: Solutions, used: slice, notes: Notes) -> None:
    objective, params = problem.objective, solutions.params[used]
    held = diagnostics.held_at_bounds(objective, params, solutions.l1[used])
    if solutions.refitted is not None:
        held |= objective.penalty.bounds.is_reached(solutions.refitted[used]) & (params != 0)
    features = problem.layout.features_of(np.flatnonzero(held.any(axis=0)))
    plan = problem.plan
    # A monotone curve always has ramps at their bound, and perhaps its line.
    is_told = ~plan.is_generated & (
        plan.by_feature(np.array([len(c.ramps) for c in plan.columns])) == 0
    )
    if names := [plan.features[i] for i in features if is_told[i]]:
        where = f", at {held.any(axis=1).sum():,} of {len(held):,} alphas" * (len(held) > 1)
        notes.notice(
            "held_at_bound",
            f"Held at a bound by {_bounding_options(problem.spec.model)}{where}: "
            f"{listing(names, 10)}.",
        )


def warn_of_solutions(
    problem: Problem,
    solutions: Solutions,
    used: slice,
    notes: Notes,
    others: tuple[int, int] = (0, 0),
) -> None:
    """Warns of solutions that did not converge, are not unique, or have no refit.

    `used` are the points that are reported. `others` counts solutions elsewhere, as in folds: those
    that did not converge, and all.
    """
    failed = int((~solutions.converged).sum()) + others[0]
    infinite = solutions.alphas[len(solutions.alphas) - solutions.n_infinite :]
    total = len(solutions.alphas) + others[1]
    warn_not_converged(problem, failed, total, notes, max(infinite, default=None))
    if problem.objective.penalty.bounds.any:
        _note_held(problem, solutions, used, notes)
    l1, l2, kkt = solutions.l1[used], solutions.l2[used], solutions.kkt[used]
    is_exact = solutions.adam_history is None and solutions.converged[used].all()
    names, features = [], problem.plan.features
    # The features of `auto` are dependent by design, and are shown only as sums.
    if is_exact and not problem.spec.preparing.auto:
        tied = diagnostics.interchangeable(
            problem.objective, problem.layout, solutions.params[used], l1, l2, kkt
        )
        names = [features[i] for i in problem.layout.features_of(tied)]
    if names:
        notes.warn(
            "not_unique",
            f"The solution is not unique: {listing(names, 4)} are linearly dependent, so the "
            "split of their coefficients is arbitrary. Drop one of them, or use "
            f"{option('penalty', 'elastic_net')} with an alpha above 0.",
        )
    if solutions.lacks_refit is not None and solutions.lacks_refit.any():
        (notes.warn if solutions.lacks_refit[used].any() else notes.notice)(
            "no_refit",
            "At some alphas the selected features separate the target, so there is no "
            "unpenalised refit and the penalised fit stands in. Use larger alphas, or leave "
            f"{option('relax', True)} out.",
        )


def warn_not_converged(
    problem: Problem, failed: int, total: int, notes: Notes, infinite_from: float | None = None
) -> None:
    """Warns that `failed` of `total` solutions did not converge, with the likeliest remedy.

    `infinite_from` is the largest alpha that is known to have no finite solution.
    """
    spec, goal = problem.spec, f"to kkt <= {problem.spec.solving.tol:g}"
    separation = (
        f"the selected features separate {problem.family.separated}, and "
        f"{option('penalty', spec.model.penalty)} does not hold large coefficients back, so they "
        f"grow without end. Use larger alphas, a larger {option('concavity')}, or "
        f"{option('penalty', 'l1')}"
    )
    if infinite_from is not None:
        goal, remedy = "to a finite fit", f"From alpha {infinite_from:.6g} down, {separation}"
    elif not spec.solving.is_exact:
        goal = "within 0.1% of the exact objective"
        remedy = f"Raise {option('epochs')} or change {option('learning_rate')}"
    elif spec.solving.max_iter < SolverOptions.max_iter:
        remedy = f"Raise {option('max_iter')}"
    elif problem.objective.penalty.max_concavity and not problem.objective.datafit.is_quadratic:
        goal, remedy = "to a finite fit", f"Most likely, in some of the rows {separation}"
    elif spec.preparing.scale == "none":
        remedy = f"Use {option('scale', 'standard')}"
    else:
        remedy = "Use a larger penalty" + (
            f", or centre the columns before {option('degree')}"
            if spec.preparing.degree > 1
            else ""
        )
    if failed:
        notes.warn(
            "not_converged", f"{failed:,} of {total:,} solutions did not converge {goal}. {remedy}."
        )
