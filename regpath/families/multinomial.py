"""Multinomial logistic regression, with coefficients for every class (Zhu and Hastie, 2004)."""

from collections.abc import Sequence
from functools import partial
from operator import add, attrgetter

import numpy as np

from regpath.arrays import TINY, Array
from regpath.families.family import Derivatives, Family, Formulation, StandardisedRows
from regpath.frozen import frozen
from regpath.prepare.formula import Node, Step, call, total
from regpath.prepare.target import ManyClasses, Target, TargetDecider
from regpath.scores.classes import ManyClassRows
from regpath.scores.evaluation import Evaluation
from regpath.solve.datafits.likelihood import Likelihood
from regpath.solve.datafits.row_blocks import HeldBlocks, RowBlocks
from regpath.solve.datafits.softmax import SoftmaxDatafit, softmax, softmax_deviance
from regpath.solve.designs.design import Design
from regpath.solve.designs.multi_output import OutputsDesign
from regpath.wording import option


@frozen
class Multinomial(Family):
    """Two or more classes, as their positions. Loss: log(sum(exp(eta))) - eta[y]."""

    joint: bool

    name, title = "multinomial", "multinomial"
    target_type = ManyClasses
    has_classes = has_outputs = has_relative_outputs = True
    instead_of_offset = "It would move all classes alike, so leave it out"
    separated = "some classes"
    metrics = ("deviance", "accuracy", "brier")
    deviance_scorers = ("neg_log_loss",)
    reported_scores = (*metrics, "deviance_explained", "majority_accuracy")
    # Separated classes gain for ever, but only by growing overconfident.
    negligible_loss = 1e-3
    held_out_figures = ("confusion",)
    response_name, eta_name = "Predicted probability", "linear predictor"

    @property
    def is_joint(self) -> bool:
        return self.joint

    @property
    def label(self) -> str:
        return f"joint {self.title}" if self.joint else self.title

    def decide_target(self, decider: TargetDecider) -> Target:
        return decider.many_classes(decider.roles.target, option("family", self.name))

    def accepts_target(self, target: Target) -> bool:
        return len(set(target.classes)) == len(target.classes) >= 2

    def formulate(
        self,
        design: Design,
        y: Array,
        weights: Array,
        offset: Array | None,
        intercept: bool,
        jobs: int | None = 1,
    ) -> Formulation:
        # Rows to fit have every class, as each split is checked for that.
        n_classes, p = int(y.max()) + 1, design.n_features
        design = design.appended(np.ones((1, len(y)))) if intercept else design
        datafit = _block_datafit(n_classes, design, y, weights / weights.sum(), None)
        return _formulation(HeldBlocks(datafit, jobs), p, intercept)

    def formulate_streamed(self, rows: StandardisedRows, intercept: bool) -> Formulation:
        blocks = rows.blocks(partial(_block_datafit, int(rows.target_max) + 1), with_ones=intercept)
        return _formulation(blocks, rows.n_features, intercept)

    def derivatives(self, y: Array, weights: Array) -> Derivatives:
        def at(eta: Array) -> tuple[Array, Array]:
            probabilities = softmax(eta)
            is_own = y == np.arange(len(eta))[:, None]
            return probabilities - is_own, probabilities * (1 - probabilities)

        return at

    def response(self, eta: Array) -> Array:
        return softmax(eta)

    def predictions(self, target: Target, eta: Array) -> dict[str, Array]:
        names = (f"probability_{name}" for name in target.classes)
        likeliest = np.array(target.classes, object)[eta.argmax(axis=0)]
        return {"prediction": likeliest, **dict(zip(names, softmax(eta)))}

    def prediction_formulas(self, target: Target, etas: Sequence[Node]) -> dict[str, Node]:
        classes, top = target.classes, Step("top eta", call("max", *etas))
        odds = [
            Step(f"odds {c}", call("exp", call("minus", e, top))) for c, e in zip(classes, etas)
        ]
        all_odds = Step("all odds", total(odds))
        cases = [each for eta, name in zip(etas[:-1], classes) for each in (eta, top, name)]
        shares = {f"probability_{c}": call("over", own, all_odds) for c, own in zip(classes, odds)}
        return {"prediction": call("first_at_least", *cases, classes[-1]), **shares}

    def evaluate(
        self, y: Array, weights: Array | None, offset: Array | None, eta: Array
    ) -> ManyClassRows:
        return ManyClassRows(y.astype(int), np.ones(len(y)) if weights is None else weights, eta)

    def row_deviances(self, y: Array, eta: Array) -> Array:
        return softmax_deviance(y.astype(int), eta[None])[0]

    def linearised(self, target: Target, y: Array, offset: Array | None) -> Array:
        return 1.0 * (y == np.arange(len(target.classes))[:, None])

    def confusion(self, one: Evaluation) -> Array:
        assert isinstance(one, ManyClassRows)
        return one.confusion()


def _block_datafit(
    n_classes: int, design: Design, y: Array, shares: Array, offset: Array | None
) -> SoftmaxDatafit:
    return SoftmaxDatafit(OutputsDesign.of(design, n_classes), y, shares)


def _formulation(blocks: RowBlocks, n_features: int, intercept: bool) -> Formulation:
    shares = blocks.reduce(attrgetter("class_shares"), add)
    logs = np.log(np.maximum(shares, TINY))
    levels, null = logs - logs.mean(), np.zeros(n_features * len(shares))
    datafit = Likelihood(blocks, np.append(null, levels) if intercept else null)
    return Formulation(datafit, levels, float(-2 * shares @ logs))
