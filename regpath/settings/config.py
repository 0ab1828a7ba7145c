"""Config files: reading one, and writing the one that repeats a run."""

import filecmp
import glob
import json
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from regpath.errors import RegpathError, refuse_if
from regpath.names import label_of, printable, suggestion
from regpath.notes import Notes
from regpath.registry import CHECKS
from regpath.settings.catalogue import INPUT_OPTIONS, OPTIONS, STEP_OF, WITH_AUTO, options_of
from regpath.settings.command import Settings
from regpath.settings.config_migrations import ANIMATION_FORMAT, FORMAT, migrated
from regpath.settings.options import ModelOptions
from regpath.settings.parsers import AlphaRange
from regpath.wording import flag

_ARGUMENTS = ("model", "data")
_INPUTS = (*_ARGUMENTS, *INPUT_OPTIONS)
_RELATIVE = {f"{name}_relative": name for name in _INPUTS}
"""Keys that give an input's place from the config, for when both have moved."""
_NEEDS = [f"needs_{name}" for name in INPUT_OPTIONS]
"""Keys that say that the run had this input, and that it was in no file."""
_PATHS = (*_INPUTS, *_RELATIVE, "out", "baseline")
_PAIRS = ("reference", "transform", "penalty_factor", "lower", "upper", "vary")


def input_place(name: str, values: dict[str, Any], config: str, notes: Notes) -> Any:
    """Chooses between an input's two paths in a config, such as `data` and `data-relative`.

    The relative one comes first, unless the other has been edited since the run.
    """
    absolute, relative = values.get(name), values[f"{name}_relative"]
    refuse_if(
        not isinstance(relative, str),
        f"{config}: {name}-relative cannot be {relative!r:.60}: expected a path.",
    )
    if absolute is None:
        return relative
    if not isinstance(absolute, str) or absolute == "-":
        return absolute
    if os.path.realpath(absolute) == os.path.realpath(relative):
        return absolute
    one, other = printable(absolute), printable(relative)
    recorded = _recorded_beside(config, name)
    if recorded not in (None, printable(os.path.abspath(absolute))):
        notes.notice(
            "moved",
            f"Read {label_of(absolute)}, as {name} in the config was changed after its run.",
        )
        return absolute
    if _is_absent(relative):
        refuse_if(
            _is_absent(absolute),
            f"There is no file {other} ({name}-relative in the config), nor {one} ({name}). "
            "Correct one of these paths.",
        )
        notes.notice("moved", f"{label_of(relative)} is not there, so read {name} in the config.")
        return absolute
    is_alone = values.get("is_recorded") and recorded is None
    refuse_if(
        is_alone and not _is_absent(absolute) and _differ(absolute, relative),
        f"{config} is apart from its run.json, and names two files that differ: {one} ({name}) "
        f"and {other} ({name}-relative). Delete the key of the one that is not meant.",
    )
    notes.notice(
        "moved", f"Read {label_of(relative)} ({name}-relative in the config), and not its {name}."
    )
    return relative


def _recorded_beside(config: str, name: str) -> str | None:
    """The input's path in the run.json beside the config, if there is one."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        document = json.loads(Path(config).resolve().with_name("run.json").read_bytes())
        return str(document["options"][name])
    return None


def _differ(one: str, other: str) -> bool:
    these, those = _files(one), _files(other)
    with suppress(OSError):
        return len(these) != len(those) or not all(
            os.path.samefile(a, b) or filecmp.cmp(a, b, shallow=False) for a, b in zip(these, those)
        )
    return False


def _files(place: str) -> list[str]:
    """The files that a path, a folder or a glob stands for."""
    if os.path.isfile(place):
        return [place]
    pattern = os.path.join(glob.escape(place), "**") if os.path.isdir(place) else place
    return sorted(filter(os.path.isfile, glob.iglob(pattern, recursive=True)))


def _is_absent(path: Any) -> bool:
    if not isinstance(path, str) or path == "-" or os.path.exists(path):
        return False
    return not any(glob.iglob(path, recursive=True))


def read_config(path: str) -> dict[str, Any]:
    """The file's values by option name, with paths made relative to the working folder."""
    try:
        document = tomllib.loads(text := Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RegpathError(
            f"Cannot read config {path}: {error.strerror}. Check the path."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise RegpathError(
            f'{path} is not valid TOML: {error}. Write lines such as penalty = "l2", in UTF-8.'
        ) from None
    # First, as a newer format may have keys that this one does not know.
    values = migrated({k.replace("-", "_"): v for k, v in document.items()}, text, path)
    for key, value in document.items():
        name = key.replace("-", "_")
        if name not in (*_PATHS, *_NEEDS, "animation_format") and name not in OPTIONS:
            known = [other.replace("_", "-") for other in (*_PATHS, *OPTIONS)]
            hint = suggestion(key, known) or " Keys are the long option names, at the top level."
            raise RegpathError(f"{path}: unknown key '{key}'.{hint}")
        if name in _PATHS and isinstance(value, str) and value != "-":
            values[name] = os.path.normpath(Path(path).resolve().parent / os.path.expanduser(value))
    return values


def placed_inputs(
    values: dict[str, Any], config: str, wanted: Iterable[str], notes: Notes
) -> dict[str, Any]:
    """The paths to read, of those `wanted` inputs for which the config has a relative one."""
    names = (name for name in wanted if values.get(f"{name}_relative") is not None)
    return {name: input_place(name, values, config, notes) for name in names}


def _unused(settings: Settings) -> set[str]:
    """Options that this run's other choices leave without effect."""
    grid = {"n_alphas", "grid_min", "grid_max"}
    unused = set(filter(settings.is_idle, OPTIONS))
    if settings.grid.alpha is not None or not settings.model.penalty_kind.has_alpha:
        unused |= grid | {"alphas"}
    if settings.grid.alphas is not None:
        unused |= grid
    if settings.columns.fold_column is not None:
        unused.add("folds")
    unused |= {*settings.declared.unrecorded} - settings.given
    if settings.declared.varies_options and "auto" in dict(settings["vary"]):
        # Each combination has its own defaults, but for the folds, which all share.
        unused |= WITH_AUTO.keys() - {"folds"}
    # What one combination of a comparison leaves idle, another may use.
    return unused - settings.given if settings.declared.varies_options else unused


def recorded_options(settings: Settings) -> dict[str, Any]:
    """Every option that bears on the numbers, as plain values under its config key."""
    recorded: dict[str, Any] = {}
    unused = _unused(settings)
    bearing = [
        name
        for name, option in options_of(settings.command).items()
        if option.topic not in ("Running", "Output") and name not in unused
    ]
    arguments = {"model": settings.saved_model, "data": settings.data}
    for name, value in (arguments | {name: settings[name] for name in bearing}).items():
        if name in _PATHS:
            value = (
                printable(os.path.abspath(value))
                if isinstance(value, str) and value != "-"
                else None
            )
        if value is None or value == ():
            continue
        if name in _PAIRS:
            value = dict(value)
        elif isinstance(value, AlphaRange):
            value = str(value)
        elif isinstance(value, tuple):
            value = value[0] if name == "l1_ratio" and len(value) == 1 else list(value)
        recorded[name.replace("_", "-")] = value
    # Without these the run could not be repeated.
    if allowed := [code for code in settings.output.allow if code in ("all", *CHECKS)]:
        recorded["allow"] = allowed
    return recorded


def config_text(settings: Settings, folder: Path) -> str:
    """The text of the run.toml that repeats a run from this folder."""
    keys: dict[str, Any] = {"format": FORMAT}
    for key, value in recorded_options(settings).items():
        keys[ANIMATION_FORMAT if key == "format" else key] = value
        # On Windows there is no way from one drive to another.
        with suppress(ValueError):
            if key in _INPUTS:
                place = Path(value).parent.resolve() / Path(value).name
                keys[f"{key}-relative"] = Path(os.path.relpath(place, folder.resolve())).as_posix()
    keys |= {f"needs-{name}": True for name in INPUT_OPTIONS if name in settings.given_as}
    return _heading(settings) + tomli_w.dumps(keys)


def _heading(settings: Settings) -> str:
    lacking = [name for name in _INPUTS if name in settings.given_as]
    words = [
        f"regpath {settings.command}",
        # DATA is the second argument where there is a MODEL.
        settings.saved_model is not None and {*_ARGUMENTS} & {*lacking} and "MODEL",
        "data" in lacking and "DATA",
        *(f"{flag(name)} {OPTIONS[name].metavar}" for name in INPUT_OPTIONS if name in lacking),
        "--config run.toml --out NEW_DIR",
    ]
    nouns = ({"test": "test data"}.get(name, name) for name in lacking)
    said = (f"# The {noun} did not come from a file, so it has to be given.\n" for noun in nouns)
    return f"{''.join(said)}# Repeat this run with: {' '.join(map(str, filter(None, words)))}\n"


def recorded_model(options: dict[str, Any]) -> ModelOptions:
    """The model's options, from a run's `recorded_options`."""
    values = {key.replace("-", "_"): value for key, value in options.items()}
    names = [name for name in values if STEP_OF.get(name) == "model"]
    return ModelOptions(**{name: OPTIONS[name].parse(values[name]) for name in names})
