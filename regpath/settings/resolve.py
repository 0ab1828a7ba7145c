"""Resolves a command's settings: flags over a config file over the defaults."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regpath.errors import RegpathError, refuse_if
from regpath.limits import require_alpha_count
from regpath.names import listing, suggestion
from regpath.notes import Notes
from regpath.settings import parsers
from regpath.settings.catalogue import COMMANDS, INPUT_OPTIONS, OPTIONS, WITH_AUTO, options_of
from regpath.settings.command import Settings
from regpath.settings.config import placed_inputs, read_config
from regpath.settings.options.of_model import FOR_NUMBERS
from regpath.wording import PYTHON, Wording, flag, option

_ALTERNATIVES = [
    ("target", "targets"),
    ("alpha", "select"),
    ("alphas", "n_alphas"),
    ("alphas", "grid_min"),
    ("alphas", "grid_max"),
    ("test", "test_size"),
    ("folds", "fold_column"),
    ("fold_column", "group_column"),
    ("fold_column", "time_column"),
    ("group_column", "time_column"),
]
_FROM_SKLEARN = {"X": "data", "sample_weight": "weights", "groups": "group_column"} | {
    o.parameter.name: name for name, o in OPTIONS.items() if o.parameter and o.parameter.name
}
_WITH_TARGETS = {"auto": "mgaussian", "gaussian": "mgaussian"}
"""A family, and the one that it becomes with several targets."""


def resolve(
    command: str, data: Any, flags: Mapping[str, Any], wording: Wording = PYTHON
) -> Settings:
    """A command's settings, checked as a whole.

    `flags` holds options by their Python names; None stands for one that was not given.
    """
    declared, known = COMMANDS[command], list(options_of(command))
    flags = {name: value for name, value in flags.items() if value is not None}
    config = flags.pop("config", None)
    model = flags.pop("model", None) if declared.takes_model else None
    for name in flags.keys() - known:
        ours = _FROM_SKLEARN.get(name)
        hint = f" Did you mean {option(ours)}?" if ours and ours in (*known, "data") else ""
        raise RegpathError(f"{command} has no option '{name}'.{hint or suggestion(name, known)}")

    from_file = read_config(config) if config is not None else {}
    notes = Notes(wording)
    is_wanted = {
        "model": declared.takes_model and model is None,
        "data": data is None,
        **{name: name in known and name not in flags for name in INPUT_OPTIONS},
        "test": "test" in known and not {"test", "test_size"} & flags.keys(),
    }
    if "test_curve" in known and not flags.get("test_curve", from_file.get("test_curve")):
        # One config serves cv too, and a path is of all the rows unless it is asked otherwise.
        is_wanted["test"] = False
        for name in ("test", "test_size", "needs_test"):
            from_file.pop(name, None)
            refuse_if(
                name in flags,
                f"{command} holds rows out only for a curve of their scores. Add "
                f"{option('test_curve', True)}, or leave {option(name)} out.",
            )
    from_file |= placed_inputs(from_file, config, filter(is_wanted.get, is_wanted), notes)
    data = from_file.get("data") if data is None else data
    for pair in _ALTERNATIVES:
        for chosen, displaced in (pair, pair[::-1]):
            if chosen in flags:
                from_file.pop(displaced, None)
    if "l1_ratio" in flags:
        from_file.pop("penalty", None)
    chosen_values = {
        name: _parsed(name, from_file[name], f"{config}: {flag(name)[2:]}")
        for name in known
        if name in from_file and name not in flags
    }
    chosen_values |= {name: _parsed(name, value, option(name)) for name, value in flags.items()}
    for one, other in _ALTERNATIVES:
        if one in chosen_values and other in chosen_values:
            raise RegpathError(
                f"{option(one)} and {option(other)} are alternatives. Give one of them."
            )
    if declared.takes_model and model is None:
        refuse_if(
            "model" not in from_file,
            f"No model given. Name its file (regpath {command} model.json data.csv), or set model "
            "in the config.",
        )
        model = _parsed("baseline", from_file["model"], f"{config}: model")
    if data is None:
        example = f"regpath {command}{' model.json' * declared.takes_model} data.csv"
        raise RegpathError(
            f"No data given. Name a file ({example}), - for standard input, or set data in the "
            "config."
        )
    # Missing test rows are a check's business, as a run can go on without them.
    for name in {*INPUT_OPTIONS} & {*known} - {"test", *chosen_values}:
        refuse_if(
            from_file.get(f"needs_{name}"),
            f"The run of {config} had a {name} that was in no file. Give it with {option(name)}.",
        )
    if "l1_ratio" in chosen_values:
        chosen_values.setdefault("penalty", "elastic_net")
    if "event" in chosen_values and chosen_values.get("family", "auto") == "auto":
        chosen_values["family"] = "cox"
    if chosen_values.get("targets"):
        family = chosen_values.get("family", OPTIONS["family"].default)
        chosen_values["family"] = _WITH_TARGETS.get(family, family)
    data, given = _parsed("test", data, "data"), frozenset(chosen_values)
    if chosen_values.get("auto"):
        chosen_values = WITH_AUTO | chosen_values
    given -= from_file.get("defaulted", set()) - flags.keys()
    settings = Settings(
        command, data, config and str(config), given, wording=wording, saved_model=model
    )
    settings = replace(settings, own=declared.own_options and declared.own_options())
    settings = replace(settings.with_values(**chosen_values), notes=notes)
    if settings.takes("target"):
        settings = _with_roles_of_other_commands(settings, from_file)
    settings = replace(settings, needs_test=bool(from_file.get("needs_test")) and "test" in known)
    if chosen_values.get("features") == ():
        settings.notes.notice(
            "empty_option",
            f"{option('features')} names no column, so every column is used. Name some, or leave "
            "it out.",
        )
    _check_grid(settings)
    _check_model(settings)
    _check_validation(settings)
    _check_baseline(settings)
    return settings


def _with_roles_of_other_commands(s: Settings, config: Mapping[str, Any]) -> Settings:
    """One config serves several commands, and no column with a role in it may become a feature."""
    others = {name: value for name, value in config.items() if value and not s.takes(name)}
    for name in others.keys() & {"targets", "event", "start", "strata", "weights"}:
        raise RegpathError(
            f"{s.command} takes no {option(name)}, and {s.config} has the key {name}. Use a config "
            "without it."
        )
    if (family := others.get("family", "auto")) not in ("auto", FOR_NUMBERS):
        message = f"{s.command} is least squares, though the config has {family}."
        s.notes.notice("option_unused", message)
    folding = (str(others[name]) for name in ("fold_column", "time_column") if name in others)
    if unused := [name for name in folding if name not in (*s.columns.features, *s.named_features)]:
        s.notes.notice("config_folds", f"Left out, for the config's folds: {listing(unused)}.")
    return s.with_values(drop=tuple(dict.fromkeys([*s.columns.drop, *unused])))


def _parsed(name: str, value: Any, where: str) -> Any:
    try:
        return OPTIONS[name].parse(value)
    except ValueError as error:
        typed = ",".join(value) if isinstance(value, parsers.Repeated) else value
        end = "" if str(error).endswith("?") else "."
        shown = f"of type {type(value).__name__}" if getattr(value, "ndim", 0) else f"{typed!r:.60}"
        raise RegpathError(f"{where} cannot be {shown}: {error}{end}") from None


def _check_grid(s: Settings) -> None:
    size = s.grid.alphas.size if isinstance(s.grid.alphas, parsers.AlphaRange) else s.grid.n_alphas
    require_alpha_count(size)
    refuse_if(
        s.grid.grid_min and s.grid.grid_max and s.grid.grid_min >= s.grid.grid_max,
        f"{option('grid_min')} must be below {option('grid_max')}. Swap them.",
    )


def _check_model(s: Settings) -> None:
    refuse_if(
        s.reading.thousands and s.reading.thousands == s.reading.decimal,
        f"{option('thousands')} and {option('decimal')} are the same mark. Change one of them.",
    )
    refuse_if(
        s.columns.weight_kind and not s.columns.weights,
        f"{option('weight_kind')} needs {option('weights')}. Name the column.",
    )
    refuse_if(
        s.model.blend and not s.model.relax,
        f"{option('blend')} is the blend of a relaxed fit. Add {option('relax', True)}.",
    )


def _check_baseline(s: Settings) -> None:
    if s.output.baseline is None and (names := s.output.baseline_names):
        raise RegpathError(
            f"{option('require')}: '{names[0]}' is a number of an earlier run. Name its folder "
            f"with {option('baseline')}."
        )


def _check_validation(s: Settings) -> None:
    fixed = {
        option("folds", "loo"): s.splits.folds == "loo",
        option("fold_column"): s.columns.fold_column,
        option("time_column"): s.columns.time_column,
    }
    for name, used in fixed.items():
        refuse_if(
            used and s.splits.repeats > 1,
            f"{name} gives the same folds every time. Leave {option('repeats')} out.",
        )
    refuse_if(
        isinstance(s.splits.test, str)
        and s.splits.test == "-"
        and isinstance(s.data, str)
        and s.data == "-",
        f"Standard input can be read once. Give the data or {option('test')} as a file.",
    )
