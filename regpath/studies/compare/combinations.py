"""The settings of each cv run in a comparison."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from regpath.errors import RegpathError, refuse_if
from regpath.frozen import frozen
from regpath.names import made_unique, suggestion
from regpath.settings.catalogue import OPTIONS, STEP_OF, STEPS, WITH_AUTO, default_of, options_of
from regpath.settings.command import Settings
from regpath.settings.config import recorded_options
from regpath.settings.parsers import Choice, items
from regpath.settings.resolve import resolve
from regpath.wording import option, typed

MOST_COMBINATIONS = 1_000
_LONGEST_NAME = 80
_FREE_STEPS = ("preparing", "model", "grid", "solving")
_ALSO_FREE = ("features", "drop", "categorical", "offset", "rule")
IN_CV = {"alpha": "alphas"}
"""The options that cv takes under another name: one alpha is a grid of one."""
_NOT_GIVEN = ("", "none")
"""The words that leave an option out."""
_NAMED_BY_VALUE = ("penalty", "family")


@frozen
class Combination:
    """One set of values of the varied options, with the settings or the error that it gives."""

    name: str
    """It can name a folder on any system."""
    label: str
    """What it is shown as: its name, unless some name has lost a part of what was typed."""
    values: dict[str, str]
    """The values as typed, by keyword. One is empty where the others leave it idle."""
    settings: Settings | RegpathError


def combinations(s: Settings) -> list[Combination]:
    """Crosses the varied values, leaving out combinations that differ only in idle options."""
    vary = {_keyword(key): values for key, values in s.own.vary}
    size = math.prod(map(len, vary.values()))
    refuse_if(
        size > MOST_COMBINATIONS,
        f"{option('vary')} gives {size:,} combinations, and the limit is {MOST_COMBINATIONS:,}. "
        "Vary fewer options or values.",
    )
    choices = {name: [_choice(name, value) for value in values] for name, values in vary.items()}
    common = _common_flags(s)
    found: dict[tuple[tuple[str, str], ...], Settings | RegpathError] = {}
    for chosen in product(*choices.values()):
        own = dict(zip(choices, chosen))
        settings = _resolved(s, common, own)
        if idle := _idle(settings, own):
            settings = _resolved(s, common, own | dict.fromkeys(idle))
        values = {name: "" if name in idle else _shown(value) for name, value in own.items()}
        found.setdefault(tuple(values.items()), settings)
    for name in vary:
        refuse_if(
            not any(dict(values)[name] for values in found),
            f"{option('vary')}: {name} does nothing in any of these runs. Leave it out, or choose "
            f"a {option('penalty')} or {option('family')} that takes it.",
        )
    varied = list(map(dict, found))
    spelled = [_spelled(values, "-", "+") for values in varied]
    names = made_unique(list(map(_folder_name, spelled)))
    labels = names if names == spelled else [_spelled(values, "=", " ") for values in varied]
    return list(map(Combination, names, labels, varied, found.values()))


def _idle(settings: Settings | RegpathError, own: dict[str, Any]) -> set[str]:
    if isinstance(settings, RegpathError):
        return set()
    bearing = {key.replace("-", "_") for key in recorded_options(settings)}
    return {n for n, value in own.items() if value is not None and IN_CV.get(n, n) not in bearing}


def _keyword(key: str) -> str:
    name, known = key.replace("-", "_"), list(options_of("cv"))
    refuse_if(
        IN_CV.get(name, name) not in known,
        f"{option('vary')}: a cross-validation has no option '{key}'."
        + (suggestion(name, known) or " Name one such as penalty or degree."),
    )
    refuse_if(
        STEP_OF[name] not in _FREE_STEPS and name not in _ALSO_FREE,
        f"{option('vary')} cannot take {key}, as scores compare only on the same rows and folds, "
        "and on one scale. Vary the features, their preparation or the model, and give "
        f"{option(name)} one value.",
    )
    return name


def _choice(name: str, value: Any) -> Any:
    """Parses a varied value for `resolve`. None stands for an option that is not given."""
    declared, word = OPTIONS[name], value.lower() if isinstance(value, str) else None
    if word in _NOT_GIVEN and declared.default in (None, ()):
        return None
    if declared.is_switch and word in ("true", "false"):
        return word == "true"
    try:
        parsed = declared.parse(value)
    except ValueError as error:
        end = "" if str(error).endswith("?") else "."
        raise RegpathError(
            f"{option('vary')}: {name} cannot be {value!r:.60}: {error}{end}"
        ) from None
    if isinstance(parsed, tuple) and all(isinstance(item, float) for item in parsed):
        return list(parsed)
    return parsed if isinstance(parsed, str | int | float) else value


def _shown(value: Any) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else typed(value)


def _common_flags(s: Settings) -> dict[str, Any]:
    # A run.toml spells out the defaults, which would clash with their varied alternatives.
    recorded = {key.replace("-", "_"): value for key, value in recorded_options(s).items()}
    always = {"penalty", *(WITH_AUTO if "auto" in dict(s.own.vary) else ())}
    return {
        name: value
        for name, value in recorded.items()
        if name not in ("data", "vary", "allow")
        and (s[name] != default_of(name, s.preparing.auto) or name in always)
    } | {"test": s.splits.test}


def _resolved(s: Settings, common: dict[str, Any], own: dict[str, Any]) -> Settings | RegpathError:
    flags = common | {IN_CV.get(name, name): value for name, value in own.items()}
    for name in own.keys() & common.keys():
        if OPTIONS[name].default == ():
            flags[name] = [*_listed(common[name]), *_listed(own[name])]
    try:
        settings = resolve("cv", s.data, flags, s.wording)
    except RegpathError as error:
        return error
    steps = {step: getattr(settings, step) for step in STEPS if step not in ("running", "output")}
    return replace(s, command="cv", own=None, given=settings.given, repeated={}, **steps)


def _listed(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from (f"{name}={item}" for name, item in value.items())
    elif value is not None:
        yield from items(value)


def _spelled(values: dict[str, str], equals: str, between: str) -> str:
    """Spells out a combination, as in l1+degree-2+relax or l1 degree=2 relax."""
    parts = []
    for name, value in values.items():
        declared, key = OPTIONS[name], name.replace("_", "-")
        if isinstance(declared.parse, Choice):
            is_clear = name in _NAMED_BY_VALUE or len(values) == 1
            parts.append(value and (value if is_clear else f"{key}{equals}{value}"))
        elif value not in (*_NOT_GIVEN, "false"):
            parts.append(key if declared.is_switch else f"{key}{equals}{value}")
    return between.join(filter(None, parts)) or "no-" + "-".join(values).replace("_", "-")


def _folder_name(spelled: str) -> str:
    safe = re.sub(r"(?:[^\w.+-]|\.(?!\d))+", "-", spelled, flags=re.ASCII)
    # In lower case, as some file systems would take two spellings for one folder.
    return safe[:_LONGEST_NAME].rstrip(".-").lower()
