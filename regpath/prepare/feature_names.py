"""What a column's features are called: in files, and in tables and figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regpath.prepare.column import Column

GAP_LEVEL = "(missing)"


class FeatureName(NamedTuple):
    name: str
    label: str
    versus: str = ""
    """What follows the label where there is room: the reference level."""


def names_of_number(column: Column, degree: int) -> Iterator[FeatureName]:
    name, label = column.name, column.label
    for k in range(1, column.spline_df + 1):
        yield FeatureName(f"{name}_s{k}", f"{label}: spline {k}")
    if not column.spline_df:
        yield FeatureName(name, label)
        for power in range(2, degree + 1) if column.has_powers else ():
            yield FeatureName(f"{name}^{power}", f"{label}^{power}")
    for k, (start, end) in enumerate(column.ramps, 1):
        yield FeatureName(f"{name}_r{k}", f"{label}: ramp {start:.6g} to {end:.6g}")
    if column.has_flag:
        yield FeatureName(f"{name}_missing", f"{column.source}: {GAP_LEVEL}")


def names_of_category(
    column: Column, coded: Sequence[int] | None, has_reference: bool
) -> Iterator[FeatureName]:
    """`coded` has the positions of the levels with an indicator, or is None for ordinal codes."""
    if coded is None:
        yield FeatureName(column.name, f"{column.name}: per level")
        return
    names, labels = column.all_levels, [*column.levels, *[GAP_LEVEL] * column.missing_level]
    versus = f" vs {labels[0]}" if has_reference and len(coded) == len(labels) - 1 else ""
    for k in coded:
        yield FeatureName(f"{column.name}_{names[k]}", f"{column.name}: {labels[k]}", versus)
