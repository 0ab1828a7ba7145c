"""The bias-variance experiment (James, Witten, Hastie and Tibshirani, 2013, section 6.2).

The features stay fixed. Each resample adds new normal noise to the truth at the training rows, and
fits the path. At a test row, the expected squared error is the squared bias of those fits'
predictions, plus their variance, plus that of the noise.
"""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial

import numpy as np

from regpath.arrays import Array
from regpath.data.rows import HeldRows
from regpath.data.sample import Sample
from regpath.data.splits import RESAMPLES
from regpath.errors import RegpathError
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.grid import automatic_ends, given_edge, make_grid
from regpath.fitting.held_out import Predictor
from regpath.fitting.path_notes import note_problem, warn_not_converged
from regpath.fitting.problem import Problem
from regpath.fitting.solutions import solve_paths
from regpath.fitting.workers import map_fits
from regpath.frozen import frozen
from regpath.limits import require_memory
from regpath.model.fitted import FittedModel
from regpath.names import count
from regpath.notes import Progress
from regpath.prepare.imputer import Imputer
from regpath.runs.outcome import Outcome
from regpath.runs.run_setup import Setup, Study, opened_once
from regpath.settings.command import Settings
from regpath.studies.simulate.truth import Truth, given_model, model_file, truth_of
from regpath.wording import option

_TEST_SIZE = 0.5


@frozen
class Simulation(Outcome):
    """The parts of the expected test error at each alpha, as means over the test rows."""

    alphas: Array
    bias2: Array
    variance: Array
    noise: float
    """The noise's standard deviation."""

    @property
    def mse(self) -> Array:
        return self.bias2 + self.variance + self.noise**2

    @property
    def best(self) -> int:
        return int(np.argmin(self.mse))


@frozen
class _DrawnRows(HeldRows):
    """Rows with a simulated target in place of their own."""

    drawn: Array = field(kw_only=True)

    def sample(self, start: int = 0, size: int | None = None) -> Sample:
        sample = super().sample(start, size)
        return replace(sample, target=self.drawn[start : start + len(sample)].copy())


@frozen
class _Experiment:
    """What every resample shares. It is sent to workers, so it holds no open file."""

    builder: ProblemBuilder
    train: HeldRows
    test: HeldRows
    truth: Truth
    seed: int

    def problem(self, resample: int, imputer: Imputer | None = None) -> Problem:
        random = np.random.default_rng((self.seed, RESAMPLES, resample))
        drawn = random.normal(self.truth.train, self.truth.noise)
        rows = _DrawnRows(**vars(replace(self.train, jobs=1)), drawn=drawn)
        return self.builder.build(rows, final=True, imputer=imputer)

    def fit(
        self, imputer: Imputer, alphas: Array, resamples: Sequence[int]
    ) -> list[tuple[Predictor, int]]:
        """Gives each resample's path, and how many of its alphas did not converge."""
        problems, model = (
            [self.problem(each, imputer) for each in resamples],
            self.builder.spec.model,
        )
        paths = solve_paths([(problem, alphas, model.ratios[0]) for problem in problems])
        return [
            (
                problem.predictor([problem.coefficients(solutions.blended(model.blends()[0]))]),
                int((~solutions.converged).sum()),
            )
            for problem, solutions in zip(problems, paths)
        ]

    def errors(self, predictor: Predictor) -> Array:
        """A path's errors against the truth, as (alphas, test rows)."""
        inputs = predictor.plan.reader.inputs(self.test.table, self.test.rows)
        return predictor.eta(inputs, None)[:, 0] - self.truth.test


def simulate(s: Settings, progress: Progress) -> Outcome:
    model = given_model(s)
    if s.splits.test is None and s.splits.test_size is None:
        s = s.with_values(test_size=_TEST_SIZE)
    with opened_once(s) as s:
        return Study(partial(_simulate, s, model), streams=False)(s, progress)


def _simulate(given: Settings, model: FittedModel | None, setup: Setup) -> Simulation:
    """`given` are the settings before the training rows decided any."""
    s, dataset = setup.settings, setup.dataset
    train, test = dataset.train, dataset.test
    if not (isinstance(train, HeldRows) and isinstance(test, HeldRows)):
        label = dataset.sources[-1].label
        raise RegpathError(f"{label} is too large to hold in memory. Use a sample of its rows.")
    truth, resamples = truth_of(given, model, dataset, train, test), s.splits.resamples
    experiment = _Experiment(setup.builder, train, test, truth, s.splits.seed)
    first = experiment.problem(0)
    note_problem(dataset, first)
    alphas = _shared_grid(s, experiment, first)
    require_memory(
        4 * len(alphas) * len(test),
        f"Predicting {count(len(test), 'test row')} at {count(len(alphas), 'alpha')}",
        f"Use fewer alphas, or a smaller {option('test_size')}.",
    )
    fit = partial(experiment.fit, first.imputer, alphas)
    fits = map_fits(fit, range(resamples), setup.builder, len(train), dataset.jobs)
    # Welford's (1962) updates, which lose no digits where the bias dwarfs the variance.
    bias, squares, failed = np.zeros((len(alphas), len(test))), np.zeros(len(alphas)), 0
    for done, (predictor, not_converged) in enumerate(fits, 1):
        step = experiment.errors(predictor) - bias
        bias += step / done
        squares += (step**2).mean(axis=1) * (done - 1) / done
        failed += not_converged
        dataset.progress("Resamples", done / resamples)
    warn_not_converged(first, failed, resamples * len(alphas), dataset.notes)
    variance = squares / (resamples - 1)
    # The square of a mean of so many errors exceeds the squared bias by their variance over that.
    bias2 = np.maximum((bias**2).mean(axis=1) - variance / resamples, 0)
    if edge := given_edge(s.grid, alphas, int(np.argmin(bias2 + variance))):
        dataset.notes.warn("grid_edge", edge)
    run = setup.run()
    run = replace(run, inputs=[*run.inputs, *filter(None, [model_file(s)])])
    return Simulation(run, alphas, bias2, variance, truth.noise)


def _shared_grid(s: Settings, experiment: _Experiment, first: Problem) -> Array:
    """The first resample's grid. An automatic one starts where no resample selects anything."""
    grid, ratio = s.grid, s.model.ratios[0]
    alphas = make_grid(grid, first, ratio)
    if grid.alphas is not None or grid.grid_max or not ratio or len(alphas) == 1:
        return alphas
    others = (experiment.problem(each, first.imputer) for each in range(1, s.splits.resamples))
    top = max(alphas[0], *(automatic_ends(problem, ratio)[0] for problem in others))
    return np.geomspace(top, alphas[-1], len(alphas))
