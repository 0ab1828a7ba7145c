"""`refit`: once the test rows are scored, the model of all rows at the chosen settings."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from regpath.errors import refuse_if
from regpath.names import listing
from regpath.notes import Notes, Progress
from regpath.read.source import Opened
from regpath.runs.outcome import Outcome
from regpath.runs.run_setup import data_request, opened_once
from regpath.settings.catalogue import OPTIONS, options_of
from regpath.settings.command import Settings
from regpath.studies.fit import one_model
from regpath.studies.fit.one_model import OneModel
from regpath.wording import option

_OF_THE_CHOICE = ("select", "alphas", "n_alphas", "grid_min", "grid_max", "require", "baseline")


def refitting(
    study: Callable[[Settings, Progress], Outcome], s: Settings, progress: Progress
) -> Outcome:
    """Runs a study of one model, and then the refit if it is asked for."""
    if not s.splits.refit:
        return study(s, progress)
    refuse_if(
        s.splits.test is None and s.splits.test_size is None,
        f"{option('refit', True)} adds the test rows to the model, and there are none. Give "
        f"{option('test_size', 0.2)}, or leave it out.",
    )
    with opened_once(s) as s, ExitStack() as cleanup:
        if s.splits.test is not None:
            reading = data_request(s, makes_folds=False).reading.for_second_file()
            s = replace(s, opened_test=Opened.of(s.splits.test, reading, s.notes, cleanup))
            _require_alike(s.opened, s.opened_test)
        outcome = study(s, progress)
        assert isinstance(outcome, OneModel)
        everything = s.opened.joined(s.opened_test) if s.opened_test else s.opened
        # An alpha belongs to the terms that it was tuned with, so `auto` chooses both again.
        again, whole = (study, s) if s.preparing.auto else (one_model.STUDY, _chosen(s, outcome))
        whole = whole.with_values(test=None, test_size=None, refit=False)
        refit = again(replace(whole, opened=everything, opened_test=None), progress)
    assert isinstance(refit, OneModel)
    if s.splits.test is not None:
        # No one file has all the rows, so only a refit can repeat this run.
        repeated = refit.run.settings.with_values(test=outcome.run.settings.splits.test, refit=True)
        refit = replace(refit, run=replace(refit.run, settings=repeated))
    known = {note.code for note in outcome.run.notes.warnings}
    outcome.run.notes.warnings += [n for n in refit.run.notes.warnings if n.code not in known]
    model = replace(
        refit.fit.model, intervals=refit.fit.model.intervals or outcome.fit.model.intervals
    )
    return replace(outcome, refit=replace(refit, fit=replace(refit.fit, model=model)))


def _require_alike(data: Opened, test: Opened) -> None:
    differing = data.columns_unlike(test)
    refuse_if(
        differing,
        f"{option('refit', True)} reads {data.name} and {test.name} as one table, and they differ "
        f"in the columns {listing(differing)}. Give both the same columns.",
    )


def _chosen(s: Settings, outcome: OneModel) -> Settings:
    """The settings of a `fit` at what the study chose."""
    model, taken = outcome.fit.model, options_of("fit")
    unset = [*_OF_THE_CHOICE, *(name for name in options_of(s.command) if name not in taken)]
    values = {name: OPTIONS[name].default for name in unset} | {"impute": model.impute}
    if s.model.penalty_kind.has_alpha:
        values["alpha"] = model.alpha
    if s.model.penalty_kind.has_l1_ratio:
        values["l1_ratio"] = (model.l1_ratio,)
    if s.model.relax:
        values["blend"] = (outcome.path.blend,)
    given = s.given.difference(unset)
    return replace(s.with_values(**values), command="fit", given=given, notes=Notes(s.wording))


FIT = partial(refitting, one_model.STUDY)
