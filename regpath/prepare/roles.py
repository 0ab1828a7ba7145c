"""Gives each column its role, as far as the options and the header alone can say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field

from regpath.errors import RegpathError
from regpath.frozen import frozen
from regpath.names import listing
from regpath.notes import Notes
from regpath.prepare.choices import Choice, Chooser, by_column, named_columns
from regpath.settings.options import ColumnOptions, PrepareOptions
from regpath.wording import option

SPECIAL = (
    "weights", "offset", "event", "start", "strata", "fold_column", "group_column", "time_column",
)  # fmt: skip
"""The options that name a column which is neither a target nor a feature."""


@frozen
class Roles:
    """The columns that are targets, that may be features, and that options name."""

    targets: tuple[str, ...]
    target_keyword: str | None
    """The option that named the targets, if one did."""
    special: dict[str, str]
    """Option name -> column."""
    candidates: list[str]
    """The columns that are features, unless their contents rule them out."""
    requested: frozenset[str]
    """The columns that --features, --spline or --interact names, which are always kept."""
    dropped: frozenset[str]
    categorical: frozenset[str]
    transforms: dict[str, str]
    references: dict[str, str]
    orders: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    """The levels of categories that were stored as ordered; None where their order was lost."""
    class_column: str | None = None
    """The column by which splits are stratified."""
    transformed: tuple[Choice, ...] = ()
    """The items behind `transforms`."""
    splines: tuple[tuple[Choice, int], ...] = ()
    products: tuple[tuple[Choice, Choice], ...] = ()
    row_numbers: frozenset[str] = frozenset()
    """The candidates that only count the rows."""
    twin_columns: tuple[str, ...] = ()
    """Rows that agree in all of these stay on one side of every split."""
    counts_cases: bool = False
    """Whether a split deals out the cases that a row's weight counts, and not whole rows."""
    date_format: str | None = None
    numeric: Mapping[str, bool] = field(default_factory=dict)
    """The columns of --numeric, and whether it has each by name rather than by a wildcard."""
    in_terms: frozenset[str] = frozenset()
    """The columns that --spline or --interact names."""
    is_auto: bool = False
    """Whether text and times of day can be features."""

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def target_option(self) -> str:
        return option(self.target_keyword or "target")

    @property
    def split_columns(self) -> dict[str, str]:
        """The columns of the folds, groups and times, by their options."""
        return {role: name for role, name in self.special.items() if role.endswith("_column")}

    @property
    def required(self) -> tuple[str, ...]:
        """The columns without which a row has no outcome, and is dropped."""
        return (*self.targets, *filter(None, [self.special.get("event")]))


def assign_roles(
    names: Sequence[str], options: ColumnOptions, preparing: PrepareOptions, notes: Notes
) -> Roles:
    chooser = Chooser(names)
    column = chooser.one_column

    def choices(keyword: str, barred: Collection[str] = ()) -> list[Choice]:
        return [chooser.choice(item, keyword, barred) for item in getattr(options, keyword)]

    def columns(keyword: str, barred: Collection[str] = ()) -> list[str]:
        return [name for choice in choices(keyword, barred) for name in choice.names]

    special = {o: column(getattr(options, o), o) for o in SPECIAL if getattr(options, o)}
    no_target = {*special.values(), *named_columns(choices("features")), *columns("drop")}
    named_by = "targets" if options.targets else None if options.target is None else "target"
    if options.targets:
        targets = tuple(dict.fromkeys(columns("targets", no_target)))
    elif options.target is not None:
        targets = (column(options.target, "target"),)
    elif spare := [name for name in names if name not in no_target]:
        matched = set(columns("features"))
        spare = [name for name in spare if name not in matched] or spare
        targets = (spare[-1],)
        what = "time to the event" if "event" in special else "target"
        notes.notice(
            "default_target",
            f"The {what} is '{spare[-1]}', the last column without another role; "
            f"{option('target')} names another.",
        )
    else:
        raise RegpathError(
            f"Every column has another role. Name the target with {option('target')}."
        )
    taken = {*targets, *special.values()}
    requested, dropped = frozenset(columns("features", taken)), frozenset(columns("drop", taken))
    clashes = {"features": requested, "drop": dropped} | {o: {name} for o, name in special.items()}
    for keyword, listed in clashes.items():
        for target in listed.intersection(targets):
            raise RegpathError(f"'{target}' is the target. Take it out of {option(keyword)}.")

    wanted = requested - dropped if requested else set(names) - taken - dropped
    if preparing.auto and not requested and "time_column" in special:
        # A trend and a season are what `auto` takes from a time.
        wanted |= {special["time_column"]} - set(named_columns(choices("drop")))
    if not wanted:
        raise RegpathError(
            f"There is no column to predict {listing(targets)} from. Keep at least one; if the "
            f"file has more, name its separator with {option('sep')}."
        )
    barred = taken.union(name for name in names if name not in wanted)
    transforms = [(chooser.choice(c, "transform", barred), how) for c, how in preparing.transform]
    splines = tuple(chooser.spline(item, barred) for item in preparing.spline)
    products = tuple(chooser.product(item, barred) for item in preparing.interact)
    in_terms = [*(choice for choice, _ in splines), *(side for both in products for side in both)]
    categorical = frozenset(columns("categorical", barred))
    numeric = choices("numeric", barred.difference(targets) | categorical)
    if both := sorted(named_columns(numeric) & named_columns(choices("categorical", barred))):
        raise RegpathError(
            f"{option('numeric')} and {option('categorical')} both name {listing(both)}. Take "
            "it out of one."
        )
    in_use = wanted | taken
    return Roles(
        targets,
        named_by,
        special,
        [name for name in names if name in wanted],
        requested | (named_columns(in_terms) & wanted),
        dropped,
        categorical - named_columns(numeric),
        by_column(transforms),
        {chooser.column(name, "reference"): level for name, level in preparing.reference},
        transformed=tuple(choice for choice, _ in transforms),
        splines=splines,
        products=products,
        numeric={
            name: is_named
            for name, is_named in by_column((c, not c.is_wildcard) for c in numeric).items()
            if name in in_use
        },
        in_terms=frozenset(named_columns(in_terms)),
        is_auto=preparing.auto,
    )
