"""Refuses options that the chosen family, penalty or solver cannot honour, and names idle ones."""

from collections.abc import Iterator

from regpath.checks.check import CHECKS
from regpath.errors import RegpathError, refuse_if
from regpath.families.family import FAMILIES
from regpath.notes import Notes
from regpath.prepare.roles import SPECIAL
from regpath.settings.catalogue import OPTIONS
from regpath.settings.command import Settings
from regpath.wording import PYTHON, option

_INSTEAD = {
    "strata": f" For a survey's strata, give {option('group_column')} a column that names each "
    "sampling unit together with its stratum."
}


def check_model(s: Settings) -> None:
    """Refuses a family, a penalty, a solver and options that do not go together."""
    for name in filter(s.is_idle, SPECIAL):
        refuse_if(
            s[name] != OPTIONS[name].default,
            f"{option(name)} cannot be honoured {_why_idle(s, name)}. Choose that, or leave it "
            f"out.{_INSTEAD.get(name, '')}",
        )
    _check_family(s)
    _check_penalty(s)
    _check_auto(s)
    beyond_adam = {
        s.model.named_family: not s.model.family_kind.is_quadratic,
        option("penalty", s.model.penalty): not s.model.penalty_kind.is_elastic_net,
        **dict.fromkeys(_bounding_options(s), True),
        option("relax", True): s.model.relax,
        option("auto", True): s.preparing.auto,
    }
    for name, used in beyond_adam.items():
        refuse_if(
            used and not s.solving.is_exact,
            f"{name} is not supported with {option('solver', 'adam')}. Use "
            f"{option('solver', 'exact')}.",
        )


def _check_auto(s: Settings) -> None:
    clashes = [
        (not s.model.penalty_kind.has_alpha, option("penalty", s.model.penalty), "needs a penalty"),
        (s.grid.alpha is not None, option("alpha"), "tunes alpha together with the terms"),
        (s.preparing.scale == "none", option("scale", "none"), "weighs its features on one scale"),
        (s.model.no_intercept, option("no_intercept", True), "centres its curves on an intercept"),
    ]
    for is_given, name, why in clashes if s.preparing.auto else ():
        refuse_if(is_given, f"{option('auto', True)} {why}. Leave {name} out.")


def _bounding_options(s: Settings) -> list[str]:
    return [option(name, s[name] is True or dict(s[name])) for name in s.model.bounded_by]


def _check_family(s: Settings) -> None:
    family, named = s.model.family_kind, s.model.named_family
    offered = {
        "convention": family.conventions,
        "select": family.criteria,
        "metric": family.metrics,
    }
    for name, choices in offered.items():
        refuse_if(
            s[name] not in (None, *choices),
            f"{option(name, s[name])} is not supported with {named}. Use one of "
            f"{', '.join(choices)}.",
        )
    if s.columns.offset is not None and family.instead_of_offset:
        others = ", ".join(name for name, other in FAMILIES.items() if not other.instead_of_offset)
        raise RegpathError(
            f"{option('offset')} is not supported with {named}. {family.instead_of_offset}, or "
            f"give {option('family')} one of {others}."
        )
    refuse_if(
        s.columns.targets and "targets" not in family.needs,
        f"{option('targets')} is for least squares, and not for {named}. Fit each column by "
        f"itself, with {option('target')}.",
    )
    for name, columns in family.needs.items():
        refuse_if(
            not s[name],
            f"{option('family', family.name)} needs {option(name)}. Name {columns}.",
        )


def _check_penalty(s: Settings) -> None:
    penalty, named = s.model.penalty_kind, option("penalty", s.model.penalty)
    refuse_if(
        s.grid.alpha and not penalty.has_alpha,
        f"{named} has no alpha. Leave {option('alpha')} out, or choose a penalty.",
    )
    refuse_if(
        s.model.concavity and s.model.concavity <= penalty.least_concavity,
        f"{named} needs a concavity above {penalty.least_concavity:g}. Raise "
        f"{option('concavity')}, or leave it out.",
    )
    if bounded := _bounding_options(s):
        is_joint = s.model.family_kind.is_joint and penalty.has_l1
        refuse_if(
            not penalty.takes_bounds,
            f"{bounded[0]} is not supported with {named}. Use {option('penalty', 'l1')}.",
        )
        refuse_if(
            is_joint,
            f"{bounded[0]} is not supported where a feature enters for all outputs at once, as "
            f"with {option('joint', True)} or {option('targets')}. Leave one of them out, or use "
            f"{option('penalty', 'l2')}.",
        )
    refuse_if(
        s.model.family_kind.has_outputs and not penalty.takes_outputs,
        f"{named} is for a single output, and {s.model.named_family} has several. Use "
        f"{option('penalty', 'l1')}.",
    )
    for name in ("relax", "adaptive"):
        if s[name]:
            require_selection(s, option(name, True))


def require_selection(s: Settings, needed_by: str) -> None:
    ratio = f" with {option('l1_ratio', 0)}" if s.model.penalty_kind.has_l1 else ""
    refuse_if(
        min(s.model.ratios) == 0,
        f"{needed_by} needs a penalty that selects features, and "
        f"{option('penalty', s.model.penalty)}{ratio} does not. Use {option('penalty', 'l1')}.",
    )


def note_idle_options(s: Settings, notes: Notes) -> None:
    """Adds a notice for each given option that the others leave without effect."""
    note_invocation(s, notes)
    _note_unused(s, _idle(s), notes)
    if not s.model.penalty_kind.has_alpha and (s.grid.alphas is not None or s.grid.select):
        notes.notice(
            "no_grid",
            f"{option('penalty', s.model.penalty)} has one solution, so no grid of alphas is used.",
        )


def note_invocation(s: Settings, notes: Notes) -> None:
    """Adds the notices about the command as a whole, however many fits it makes."""
    _note_repeats(s, notes)
    notes.extend(s.notes)
    _note_unused(s, _idle_outputs(s), notes)


def _note_unused(s: Settings, idle: Iterator[tuple[str, str]], notes: Notes) -> None:
    for name, why in idle:
        # A run.toml spells out the defaults, which is no request for anything.
        if name in s.given and (s[name] != OPTIONS[name].default or s.is_idle(name)):
            notes.notice("option_unused", f"{option(name)} does nothing {why}.")


def _note_repeats(s: Settings, notes: Notes) -> None:
    for name, last in s.repeated.items():
        notes.notice(
            "option_repeated",
            f"{option(name)} was given more than once; the last, {option(name, last)}, is used.",
        )
    for name in ("reference", "transform", "penalty_factor", "lower", "upper"):
        for column, last in dict(s[name]).items():
            if len({value for named, value in s[name] if named == column}) > 1:
                notes.notice(
                    "option_repeated",
                    f"{option(name)} names '{column}' more than once; the last, "
                    f"{option(name, {column: last})}, is used.",
                )


def _why_idle(s: Settings, name: str) -> str:
    owner, *values = OPTIONS[name].only_with
    needed = " or ".join(option(owner, value) for value in values)
    return f"with {option(owner, s[owner])}; it is for {needed}"


def _idle(s: Settings) -> Iterator[tuple[str, str]]:
    for name in filter(s.is_idle, OPTIONS):
        yield name, _why_idle(s, name)
    grid = ("n_alphas", "grid_min", "grid_max")
    of_penalty = ("convention", "penalty_factor", "unpenalized", "rule")
    overridden = [
        ("penalty", not s.model.penalty_kind.has_alpha, (*grid, *of_penalty)),
        ("alpha", s.grid.alpha is not None, (*grid, "alphas")),
        ("family", not s.model.family_kind.has_intercept, ("no_intercept",)),
        ("impute", s.preparing.impute == "drop", ("impute_categorical",)),
        ("solver", not s.solving.is_exact, ("tol",)),
    ]
    for owner, applies, names in overridden:
        yield from ((name, f"with {option(owner, s[owner])}") for name in names if applies)
    if s.model.penalty_factor and dict(s.model.penalty_factor).keys() <= set(s.model.unpenalized):
        yield "penalty_factor", f"to columns that {option('unpenalized')} names"


def _idle_outputs(s: Settings) -> Iterator[tuple[str, str]]:
    if s.output.no_plot:
        yield "plot_format", f"with {option('no_plot', True)}"
    if s.output.json or s.output.quiet:
        yield "show_all", f"with {option('json' if s.output.json else 'quiet', True)}"
    if s.wording is PYTHON:
        yield "json", "in Python"
    if not (s.output.strict or {"all", *CHECKS}.intersection(s.output.allow)):
        yield "allow", f"without {option('strict', True)}"
    if not s.output.baseline_names:
        yield "baseline", f"without a check such as {option('require', 'n_rows>=baseline.n_rows')}"
