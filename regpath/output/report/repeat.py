"""The command line or the Python call that repeats a run."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from regpath.families.family import FAMILIES
from regpath.names import harmless
from regpath.registry import PENALTIES
from regpath.runs.family_choice import CLASS_CODES
from regpath.settings.catalogue import COMMANDS, INPUT_OPTIONS, OPTIONS, default_of, options_of
from regpath.settings.options.of_model import FOR_NUMBERS
from regpath.wording import typed

_LONGEST = 1_500
_ARGUMENTS = ("model", "data")


def with_short_paths(options: dict[str, Any]) -> dict[str, Any]:
    """Makes paths relative to the data's folder: a mailed page need not tell where that is."""
    paths = {key: Path(options[key]) for key in ("data", *INPUT_OPTIONS, "model") if key in options}
    if not paths:
        return options
    parents = next(iter(paths.values())).parents
    folder = next((p for p in parents if not re.search(r"[*?]", str(p))), Path())
    return options | {key: os.path.relpath(path, folder) for key, path in paths.items()}


def needed_options(document: dict[str, Any]) -> dict[str, Any]:
    """The run's options, less those that its columns show `auto` to come to anyway."""
    declared = COMMANDS[document["command"]]
    # A saved model has no columns listed, and a study of several runs lists those of only one.
    automatic = {} if declared.takes_model or declared.varies_options else _automatic(document)
    return {k: value for k, value in document["options"].items() if value != automatic.get(k)}


def _automatic(document: dict[str, Any]) -> dict[str, str]:
    """The values that options would get if they were left out, where the columns show that."""
    command, options, columns = document["command"], document["options"], document["columns"]
    found = {}
    if "positive-class" not in options and any(
        c["name"] == document["target"]
        and c["type"] == "number"
        and c["min"] is not None
        and (c["min"], c["max"]) not in CLASS_CODES
        for c in columns
    ):
        found["family"] = FOR_NUMBERS
    has_penalty = options.get("alpha") != 0 and PENALTIES[options.get("penalty", "none")].has_alpha
    fills = not COMMANDS[command].is_for_intervals and (
        has_penalty or "alpha" not in options_of(command)
    )
    if fills and not any(c["gaps"] for c in columns):
        found["impute"] = "flag"
    named = options.get("reference", {})
    if not any(c.get("rare_first_level") and c["name"] not in named for c in columns):
        found["reference-rule"] = "first"
    return found


def _as_argument(path: str) -> str:
    return f"./{path}" if path != "-" and path[0] in "-~" else path


def _chosen(options: dict[str, Any]) -> dict[str, Any]:
    """The options that must be typed: no arguments, and none that has its default."""
    is_auto = bool(options.get("auto"))
    defaults = {name.replace("_", "-"): default_of(name, is_auto) for name in OPTIONS}
    # A single L1 ratio is recorded as a number.
    defaults["l1-ratio"] = OPTIONS["l1_ratio"].default[0]
    if "family" in options:
        defaults["metric"] = FAMILIES[options["family"]].metrics[0]
    return {k: v for k, v in options.items() if k not in _ARGUMENTS and v != defaults.get(k)}


def _if_typable(line: str) -> str | None:
    return line if len(line) <= _LONGEST and harmless(line) == line else None


def command_line(command: str, options: dict[str, Any], given_as: dict[str, str]) -> str | None:
    """The command that repeats a run, or None if it is unfit to be typed."""
    options = options | given_as
    words = ["regpath", command, *(_as_argument(options[k]) for k in _ARGUMENTS if k in options)]
    for key, value in _chosen(options).items():
        if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
            # Commas already divide each list, so the flag is repeated.
            words += [
                w for name, each in value.items() for w in (f"--{key}", f"{name}={typed(each)}")
            ]
        else:
            words += [f"--{key}"] if value is True else [f"--{key}", typed(value)]
    return _if_typable(shlex.join(words))


def python_call(command: str, options: dict[str, Any], given_as: dict[str, str]) -> str | None:
    """The call that repeats a run, with a variable for each input that was in no file."""
    values = {key: repr(options[key]) for key in _ARGUMENTS if key in options}
    values |= {key.replace("-", "_"): repr(value) for key, value in _chosen(options).items()}
    values |= {name: repr(held) if held == "-" else held for name, held in given_as.items()}
    # A config may hold the model, which is the first argument of score.
    words = ["None"] * (COMMANDS[command].takes_model and "model" not in values)
    words += [values.pop(name) for name in _ARGUMENTS if name in values]
    if "y" in values.values():
        words.append("y")
    words += [f"{name}={value}" for name, value in values.items() if value != "y"]
    return _if_typable(f"regpath.{command}({', '.join(words)})")
