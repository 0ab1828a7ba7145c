"""Opens a study's dataset, checks it, and sets up the builder of its problems."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace

from regpath.checks.check import require_checks
from regpath.checks.subjects import subjects_of
from regpath.data import notices
from regpath.data.dataset import Dataset, open_dataset
from regpath.data.request import DataRequest, Obstacle
from regpath.errors import RegpathError, refuse_if
from regpath.families.family import Family
from regpath.fitting.builder import ProblemBuilder
from regpath.fitting.grid import require_room_for_grid
from regpath.fitting.problem import ModelSpec
from regpath.frozen import frozen
from regpath.names import Matcher, clean
from regpath.notes import Progress
from regpath.parallel import single_blas_thread
from regpath.prepare.feature_matcher import FeatureMatcher
from regpath.prepare.plan import Plan
from regpath.read.source import Opened
from regpath.runs.option_rules import check_model, note_idle_options
from regpath.runs.outcome import Outcome, Run
from regpath.settings.command import Settings
from regpath.solve.objective import NoMinimumError
from regpath.wording import command, option

# With fewer features, waking BLAS's threads costs more than they save.
_THREADS_FROM_FEATURES = 1_500


@frozen
class Setup:
    """What a study works with, while its dataset is open."""

    settings: Settings
    dataset: Dataset
    builder: ProblemBuilder

    def run(self) -> Run:
        return Run.of(self.settings, self.dataset)

    def with_plan(self, plan: Plan) -> "Setup":
        """The setup of the plan that a tuning chose, which reads the same columns."""
        if plan is self.dataset.plan:
            return self
        train, test = self.dataset.train, self.dataset.test
        train = replace(train, reader=replace(train.reader, plan=plan))
        test = test and replace(test, reader=replace(test.reader, plan=plan))
        dataset = replace(self.dataset, train=train, test=test)
        return Setup(self.settings, dataset, self.builder.with_plan(plan))


def _as_given(settings: Settings) -> Settings:
    return settings


@frozen
class Study:
    """A function of a `Setup`, as a function of the settings, which `Command.run` can name."""

    perform: Callable[[Setup], Outcome]
    checked: Callable[[Settings], Settings] = _as_given
    """Refuses what this study cannot do, and fills in its own defaults."""
    tunes: bool = False
    """Whether it makes folds to choose alpha."""
    streams: bool = True
    """Whether it can work without holding all rows in memory."""

    def __call__(self, settings: Settings, progress: Progress) -> Outcome:
        with prepared(self.checked(settings), progress, self.tunes, self.streams) as setup:
            notices.high_degree(setup.dataset.plan, setup.dataset.notes)
            return self.perform(setup)


@contextmanager
def prepared(s: Settings, progress: Progress, tunes: bool, streams: bool) -> Iterator[Setup]:
    """Opens the dataset, stops on a failed check, and gives the setup."""
    request = checked_request(s, tunes, streams)

    def require_room(features: int, folds: int) -> None:
        if s.model.penalty_kind.has_alpha:
            require_room_for_grid(s.grid, features, folds * len(s.model.ratios))

    with open_dataset(request, s.notes.copy(), progress, require_room) as dataset:
        require_checks(subjects_of(s, dataset), dataset.notes)
        with set_up(s, dataset, tunes) as setup:
            yield setup


def checked_request(s: Settings, tunes: bool, streams: bool) -> DataRequest:
    """Refuses options that clash, and says what the study needs of its dataset."""
    check_model(s)
    for name, listed in (("l1_ratio", s.model.ratios), ("blend", s.model.blends())):
        refuse_if(
            len(listed) > 1 and not tunes,
            f"{s.command} takes one {option(name)}. Give one, or compare several with "
            f"{command('cv')}.",
        )
    return replace(
        data_request(s, tunes),
        holds_design=not s.model.family_kind.is_quadratic or not s.solving.is_exact,
        takes_sparse=s.solving.is_exact,
        fits_side_by_side=tunes or not streams,
        obstacle_to_streaming=next(_obstacles_to_streaming(s, streams), None),
    )


@contextmanager
def set_up(s: Settings, dataset: Dataset, tunes: bool) -> Iterator[Setup]:
    """Gives the setup for an open dataset, with the options that the data decided."""
    plan = dataset.plan
    note_idle_options(s, dataset.notes)
    s = s.with_values(**dataset.decided)
    if s.model.penalty_kind.has_alpha:
        require_room_for_grid(s.grid, plan.n_features)
    highlighted(s, plan)
    is_small = plan.n_features < _THREADS_FROM_FEATURES
    try:
        with single_blas_thread() if is_small else nullcontext():
            yield Setup(
                s, dataset, ProblemBuilder.of(model_spec(s), plan, dataset.target.n_outputs)
            )
    except NoMinimumError:
        raise separation_error(dataset.family, tunes) from None


def separation_error(family: Family, tunes: bool) -> RegpathError:
    return RegpathError(
        f"Without a penalty, the features separate {family.separated} perfectly"
        f"{' (in all rows or in a fold)' if tunes else ''}, so the "
        "coefficients grow without end and there is no solution. Use an alpha above 0, and "
        "penalise the features that separate. A stand-in value such as 999999999 can look "
        f"like separation: give it to {option('na')}."
    )


@contextmanager
def opened_once(s: Settings) -> Iterator[Settings]:
    """Gives the settings with their data open, so that even a pipe can be read more than once."""
    with ExitStack() as cleanup:
        notes, reading = s.notes.copy(), data_request(s, makes_folds=False).reading
        yield replace(s, opened=Opened.of(s.data, reading, notes, cleanup), notes=notes)


def data_request(s: Settings, makes_folds: bool) -> DataRequest:
    columns = s.columns
    if s.beside.get("weights") == "y":
        # A y of successes and failures has counted them.
        columns = replace(columns, weight_kind=columns.weight_kind or "frequency")
    named = [
        columns.target,
        *columns.targets,
        columns.weights,
        *columns.features,
        *columns.drop,
        *columns.categorical,
        *columns.numeric,
    ]
    steps = (
        replace(s.reading, named_columns=frozenset(map(clean, filter(None, named)))),
        s.running,
        columns,
        s.preparing,
        s.splits if s.opened_test is None else replace(s.splits, test=s.opened_test),
    )
    return DataRequest(
        s.data if s.opened is None else s.opened,
        *steps,
        s.model.family_kind,
        makes_folds,
        splits_rows=s.shuffles_rows or s.declared.splits_rows,
        prefers_complete_rows=s.is_for_intervals,
        needs_complete_rows=s.declared.is_for_intervals,
        takes_family=s.takes("family"),
        scores_test_rows=not s.declared.draws_target,
        named=s.named_features,
    )


def model_spec(s: Settings) -> ModelSpec:
    model = s.model if s.model.family_kind.has_intercept else replace(s.model, no_intercept=False)
    return ModelSpec(s.preparing, model, s.solving, s.splits.seed, s.grid.lists_zero)


def _obstacles_to_streaming(s: Settings, streams: bool) -> Iterator[Obstacle]:
    if not streams:
        yield Obstacle(command(s.command), "use a sample of the rows")
    if not s.model.family_kind.streams:
        yield Obstacle(option("family", s.model.family), "use a sample of the rows")
    if s.preparing.impute in ("median", "iterative"):
        yield Obstacle(option("impute", s.preparing.impute), f"use {option('impute', 'mean')}")
    if s.preparing.auto:
        yield Obstacle(option("auto", True), "use a sample of the rows")
    if s.preparing.spline:
        yield Obstacle(option("spline"), f"use {option('degree', 3)} or a sample of the rows")
    if not s.solving.is_exact:
        yield Obstacle(option("solver", "adam"), f"use {option('solver', 'exact')}")
    if s.splits.folds == "loo":
        yield Obstacle(option("folds", "loo"), f"use {option('folds', 10)}")
    if s.splits.nested:
        yield Obstacle(option("nested"), f"use {option('test_size')} for an honest score")


def features_named(name: str, plan: Plan, keyword: str) -> list[int]:
    """Finds the features that a name in an option stands for.

    Unlike in a bound, a feature comes before the column of its name: Age is not Age^2 too.
    """
    if (feature := Matcher(plan.features).find(name)) is not None:
        return [feature]
    return FeatureMatcher(plan, "feature").features(name, option(keyword))


def highlighted(settings: Settings, plan: Plan) -> list[int]:
    """The features that `highlight` names, in its order."""
    names = settings.output.highlight
    return list(dict.fromkeys(i for name in names for i in features_named(name, plan, "highlight")))
