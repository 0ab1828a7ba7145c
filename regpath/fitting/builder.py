"""Learns the imputation and scales of some training rows, and states their problem."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.design_choice import design_to_fit, fits_sparsely
from regpath.data.passes import OwnPasses, Passes
from regpath.data.rows import HeldRows, RowSet
from regpath.data.sample import Sample
from regpath.errors import RegpathError
from regpath.families.family import Family, Formulation
from regpath.fitting.identical_features import probes, products_of_moments, without_copies
from regpath.fitting.penalty_builder import penalty_of
from regpath.fitting.problem import ModelSpec, Problem, Scaling
from regpath.fitting.streamed import ColumnMoments, Standardiser, StreamedDesign, learn_mean_imputer
from regpath.fitting.sufficient_statistics import SufficientStatistics, summarise
from regpath.frozen import frozen
from regpath.limits import return_freed_memory
from regpath.prepare.imputer import Imputer, learn_imputer
from regpath.prepare.plan import Plan
from regpath.solve.datafits.least_squares import DENSE_UP_TO, GramLeastSquares
from regpath.solve.objective import Objective
from regpath.solve.params import ParamLayout
from regpath.solve.penalties.elastic_net import bounds_alone
from regpath.solve.penalties.penalty import Penalty
from regpath.solve.selection import adaptive


@frozen
class ProblemBuilder:
    """Builds the problem of any rows: from their design, their summary, or in passes."""

    spec: ModelSpec
    plan: Plan
    penalty: Penalty
    n_outputs: int = 1
    plan_of: Callable[[HeldRows], Plan] | None = None
    """Gives the plan of some rows, if each fold learns its own. `plan` is then that of all rows."""
    grid_span: float | None = None
    """The smallest useful alpha as a share of the largest, where a search has found that."""

    @staticmethod
    def of(spec: ModelSpec, plan: Plan, n_outputs: int) -> "ProblemBuilder":
        penalty = penalty_of(spec.model, plan, _layout(spec, plan, n_outputs))
        return ProblemBuilder(spec, plan, penalty, n_outputs)

    def with_plan(self, plan: Plan) -> "ProblemBuilder":
        """The builder of another plan that reads the same columns."""
        return ProblemBuilder.of(self.spec, plan, self.n_outputs)

    @property
    def layout(self) -> ParamLayout:
        return _layout(self.spec, self.plan, self.n_outputs)

    @property
    def family(self) -> Family:
        return self.spec.model.family_kind

    @property
    def has_number_gaps(self) -> bool:
        return any(not is_category for _, _, is_category in self.plan.gap_places)

    @property
    def imputes_iteratively(self) -> bool:
        return self.spec.preparing.impute == "iterative" and self.has_number_gaps

    def is_sparse(self, rows: int) -> bool:
        return self.spec.solving.is_exact and fits_sparsely(self.plan, rows)

    def needs_design(self, rows: int) -> bool:
        """Whether the solver needs the rows themselves, and not just their moments."""
        spec = self.spec
        return (
            self.plan.n_features >= rows
            or not self.family.is_quadratic
            or not spec.solving.is_exact
            or (self.is_sparse(rows) and self.plan.n_features > DENSE_UP_TO)
        )

    def can_merge(self, rows: int) -> bool:
        """Whether any subset's problem follows from merged summaries."""
        refillable = self.plan.is_linear_in_fills and not self.imputes_iteratively
        return refillable and not self.needs_design(rows)

    def build(
        self,
        rows: RowSet,
        final: bool,
        summary: SufficientStatistics | None = None,
        imputer: Imputer | None = None,
    ) -> Problem:
        """Builds the problem of these rows.

        The `final` one is that of the saved model, which also learns to fill gaps that only new
        rows could have. A summary or an imputer of these rows spares learning it again.
        """
        if self.plan_of:
            assert isinstance(rows, HeldRows)
            plan = self.plan_of(rows)
            return self.with_plan(plan).build(rows.with_plan(plan), final)
        if self.needs_design(len(rows)):
            if not isinstance(rows, HeldRows):
                return self.build_streamed(rows, OwnPasses(rows), final)
            if final:
                return_freed_memory()
            sample = rows.sample()
            return self._from_design(
                sample, imputer or self._imputer(sample, final), final, rows.jobs
            )
        imputer = imputer or self.imputer_from_rows(rows, final)
        fixed = None
        if not self.can_merge(len(rows)):
            fixed = imputer = imputer or learn_mean_imputer(OwnPasses(rows), self.plan)
        summary = summary or summarise(rows, False, fixed)[0]
        imputer = imputer or summary.fill_statistics.imputer(self.plan)
        problem = self._from_summary(summary, imputer)
        if self.needs_qr_factor(problem, final):
            problem = self._from_summary(summarise(rows, True, fixed)[0], imputer)
        return self._adapted(problem)

    def build_streamed(self, rows: RowSet, passes: Passes, final: bool) -> Problem:
        """Builds the problem of those of the `rows` that the `passes` go over."""
        plan, is_sparse = self.plan, self.is_sparse(len(rows))
        imputer = learn_mean_imputer(passes, plan)
        moments: ColumnMoments = passes.reduce(
            partial(ColumnMoments.of, plan, imputer, is_sparse), ColumnMoments.merged
        )
        self._require_explainable(moments.target_ends, final)
        p = plan.n_features
        scaling = self._scaling(
            moments.means[:p],
            moments.variances[:p],
            lambda centred: moments.products(centred)[:, :p],
        )
        standardiser = Standardiser(plan, imputer, scaling, moments.weight, is_sparse)
        design = StreamedDesign(passes, standardiser, moments)
        stated = self.family.formulate_streamed(design, not self.spec.model.no_intercept)
        return self._adapted(self._problem(stated, imputer, scaling, moments.rows, moments.weight))

    def build_merged(self, summary: SufficientStatistics, imputer: Imputer | None) -> Problem:
        """Builds a fold's problem from the merged summaries of its training rows."""
        return self._adapted(
            self._from_summary(summary, imputer or summary.fill_statistics.imputer(self.plan))
        )

    def needs_qr_factor(self, problem: Problem, final: bool) -> bool:
        """Whether nearly unpenalised fits are needed, and the cross-products would spoil them."""
        spec, datafit = self.spec, problem.objective.datafit
        is_needed = (
            (final and not spec.preparing.auto)
            or min(spec.model.ratios) == 0
            or spec.model.relax
            or spec.model.adaptive
            or spec.reaches_zero
        )
        if not (is_needed and isinstance(datafit, GramLeastSquares)) or datafit.is_well_conditioned:
            return False
        if not self.is_sparse(problem.rows):
            return True
        # A QR factor writes the indicators out, and their own dependences are exact without one.
        is_number = np.isin(np.arange(len(self.plan.columns)), self.plan.numeric)
        numbers = datafit.restricted(np.flatnonzero(self.plan.by_feature(is_number)))
        return not (numbers.is_well_conditioned and datafit.has_clear_rank)

    def needs_rows_to_impute(self, final: bool) -> bool:
        """Whether imputing, or placing knots or limits, needs the rows and not just their sums."""
        plan = self.plan
        return (
            self.impute(final) in ("median", "iterative") or bool(plan.splined) or plan.is_clipped
        )

    def imputer_from_rows(self, rows: RowSet, final: bool) -> Imputer | None:
        """Learns the imputation from the rows, or gives None if their sums are enough."""
        if not self.needs_rows_to_impute(final):
            return None
        assert isinstance(rows, HeldRows)
        return self._imputer(rows.sample(), final)

    def impute(self, final: bool) -> str:
        """How gaps are filled. Only the saved model needs the method where the rows have none."""
        return self.spec.preparing.impute if final or self.has_number_gaps else "mean"

    def _imputer(self, sample: Sample, final: bool) -> Imputer:
        return learn_imputer(self.plan, sample.inputs, sample.weights, self.impute(final))

    def _scaling(
        self, means: Array, variances: Array, products: Callable[[bool], Array]
    ) -> Scaling:
        """Decides the scaling, and leaves out features that copy an earlier one.

        `products(is_centred)` gives the features' products with the probes that find the copies.
        """
        model, penalty = self.spec.model, self.penalty
        scaling, is_centred = Scaling.of(means, variances, self.spec), not model.no_intercept
        if not model.penalty_kind.has_alpha:
            penalty = bounds_alone(penalty.bounds)
        has_l2 = min(model.ratios) < 1
        if has_l2 and (self.layout.by_feature(penalty.factors) == 0).sum() < 2:
            return scaling
        squares = variances if is_centred else variances + means**2
        return without_copies(scaling, products(is_centred), squares, penalty, self.layout, has_l2)

    def _from_summary(self, summary: SufficientStatistics, imputer: Imputer) -> Problem:
        moments, model = summary.filled(self.plan, imputer), self.spec.model
        scaling = self._scaling(
            moments.mean[:-1], moments.variance[:-1], partial(products_of_moments, moments)
        )
        stated = self.family.formulate_from_moments(
            moments, scaling.multipliers, summary.rows, not model.no_intercept
        )
        return self._problem(stated, imputer, scaling, summary.rows, moments.weight)

    def _require_explainable(self, target: Array, final: bool) -> None:
        if what := self.family.degenerate_target(target):
            raise RegpathError(
                f"The rows to fit{'' if final else ' in some split'} are all {what}, so there is "
                "nothing to explain. Add rows."
            )

    def _from_design(
        self, sample: Sample, imputer: Imputer, final: bool, jobs: int | None
    ) -> Problem:
        self._require_explainable(sample.target, final)
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        weight, intercept = float(weights.sum()), not self.spec.model.no_intercept
        spare = int(self.layout.has_intercept)
        filled, is_sparse = imputer.apply(sample.inputs), self.is_sparse(len(sample))
        design = design_to_fit(self.plan, filled, spare, is_sparse, not self.family.is_quadratic)
        design, origin, offset = design.centred(sample.weights)
        shares, n = weights / weight, len(sample)
        variances = design.squared_norms(shares)
        design = design if intercept else design.shifted(origin + offset)
        scaling = self._scaling(
            origin + offset, variances, lambda _: design.rmatvec(probes(n) * shares) * n**0.5
        )
        design = design.scaled_features(scaling.multipliers, overwrite=True)
        stated = self.family.formulate(
            design, sample.target, weights, sample.offset, intercept, jobs
        )
        return self._adapted(self._problem(stated, imputer, scaling, len(sample), weight))

    def _problem(
        self, stated: Formulation, imputer: Imputer, scaling: Scaling, rows: int, weight: float
    ) -> Problem:
        solving = self.spec.solving
        penalty = self.penalty.for_scales(self.layout.by_param(scaling.scales, 1))
        return Problem(
            spec=self.spec,
            plan=self.plan,
            objective=Objective(stated.datafit, penalty, solving.tol, solving.max_iter),
            layout=self.layout,
            imputer=imputer,
            scaling=scaling,
            rows=rows,
            weight=weight,
            null_intercept=stated.null_intercept,
            null_deviance=stated.null_deviance,
        )

    def _adapted(self, problem: Problem) -> Problem:
        """Gives the penalty its adaptive weights, if they were asked for."""
        if not self.spec.model.adaptive:
            return problem
        n = (problem.weight - self.layout.has_profiled_intercept) * self.layout.n_identified
        return replace(problem, objective=adaptive(problem.objective, n))


def _layout(spec: ModelSpec, plan: Plan, n_outputs: int) -> ParamLayout:
    family = spec.model.family_kind
    has_intercept = family.has_intercept and not spec.model.no_intercept
    return ParamLayout(
        plan.n_features,
        n_outputs,
        has_intercept and not family.intercept_is_mean,
        has_intercept and family.intercept_is_mean,
        family.has_relative_outputs,
    )
