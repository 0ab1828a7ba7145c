"""Every command and every option by name, and which command takes which."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from regpath import registry
from regpath.settings import options
from regpath.settings.declaration import Command, Group, Option

STUDIES: Mapping[str, Command] = dict(registry.STUDIES)
PREDICT = Command(
    "Apply a saved model to a raw file: a prediction for each row, as CSV.",
    ("regpath predict regpath-out/Credit/cv-l1 Credit.csv --keep ID --out new.csv",),
    in_python="",
    takes=(Group.STREAMING, "at", "interval", "explain", "keep"),
    common=("keep", "interval", "explain", "at", "allow"),
)
COMMANDS: Mapping[str, Command] = {**STUDIES, "predict": PREDICT}

STEPS: dict[str, Any] = {
    "reading": options.ReadOptions,
    "columns": options.ColumnOptions,
    "preparing": options.PrepareOptions,
    "model": options.ModelOptions,
    "grid": options.GridOptions,
    "solving": options.SolverOptions,
    "splits": options.SplitOptions,
    "predicting": options.PredictOptions,
    "running": options.RunOptions,
    "output": options.OutputOptions,
}
"""The records of the shared options, by their field of `Settings`."""
OWN = "own"
"""The field of `Settings` for the options that only its command takes."""


def _declared(record: Any) -> dict[str, Option]:
    declared = fields(record) if record else ()
    return {each.name: each.metadata["option"] for each in declared if each.metadata}


_RECORDS = [*((OWN, command.own_options) for command in COMMANDS.values()), *STEPS.items()]
OPTIONS = {name: each for _, record in _RECORDS for name, each in _declared(record).items()}
STEP_OF = {name: step for step, record in _RECORDS for name in _declared(record)}
INPUT_OPTIONS = tuple(name for name, each in OPTIONS.items() if each.is_input)


@cache
def options_of(name: str) -> dict[str, Option]:
    """The options that a command takes, with its own help for them."""
    command = COMMANDS[name]
    wanted = {Group.READING, *command.takes, *_declared(command.own_options)}
    return {
        key: replace(each, help=command.help.get(key, each.help))
        for key, each in OPTIONS.items()
        if (key in wanted or each.group in wanted) and key not in command.lacks
    }


def place_of(study: str, place: str) -> str:
    """The full `module:name` of an object that a study's declaration names."""
    return f"regpath.studies.{study}.{place}"


def loaded(study: str, place: str) -> Any:
    return resolve_name(place_of(study, place))


WITH_AUTO = {"encode": "full", "folds": 5, "n_alphas": 30}
"""The defaults that `auto` changes. Each fold searches for its terms, so there are fewer."""


def default_of(name: str, is_auto: bool) -> Any:
    """The value of an option that is not given."""
    return WITH_AUTO[name] if is_auto and name in WITH_AUTO else OPTIONS[name].default
