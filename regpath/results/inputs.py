"""Turns a Python caller's matrices, dicts and values for each row into a model's table."""

from collections.abc import Mapping
from typing import Any

from regpath.errors import RegpathError, refuse_if
from regpath.model.fitted import FittedModel
from regpath.names import Matcher, clean, count
from regpath.read.matrix import (
    checked_matrix,
    is_matrix,
    labelled,
    numbered_names,
    with_columns,
    with_names,
)
from regpath.read.python_arguments import refuse_series
from regpath.settings.parsers import path


def checked_path(given: Any, noun: str) -> str:
    try:
        return path(given)
    except ValueError:
        raise RegpathError(f"The {noun} cannot be {given!r:.60}. Give its path.") from None


def table_for(model: FittedModel, data: Any) -> Any:
    """Makes a table of the data to predict or score. A path or a DataFrame stays as it is."""
    refuse_series(data)
    refuse_if(isinstance(data, list | tuple) and not data, "The list has no rows. Give some.")
    # SciPy has a format that is a dict.
    if isinstance(data, Mapping) and not is_matrix(data):
        return labelled(_of_columns(data), "the dict")
    if isinstance(data, list | tuple) and any(isinstance(row, Mapping) for row in data):
        return labelled(_of_rows(model, data), "the list of dicts")
    return _of_matrix(model, data) if is_matrix(data) else data


def _of_matrix(model: FittedModel, data: Any) -> Any:
    """Names the columns of a matrix: just the model's, or all of the X that it was fitted to."""
    matrix, names = checked_matrix(data), [c.name for c in model.plan.table_columns]
    if (width := matrix.shape[1]) == len(names):
        return with_names(matrix, names)
    refuse_if(
        # Without an x0, the names may count from 1, as those of a file do.
        "x0" not in names or not set(names) <= set(numbered_names(width)),
        f"X has {count(width, 'column')}, and the model has {len(names):,}. Give it the "
        "columns of the training rows, in their order.",
    )
    return with_names(matrix)


def _of_columns(columns: Mapping[Any, Any]) -> Any:
    """Makes a DataFrame of a dict. It holds objects, or a gap would turn the level 3 into 3.0."""
    import pandas as pd

    is_one_row = not any(map(pd.api.types.is_list_like, columns.values()))
    try:
        return pd.DataFrame([dict(columns)] if is_one_row else dict(columns), dtype=object)
    except (TypeError, ValueError):
        raise RegpathError(
            "The dict's values make no table. Give one value for each column, or lists of one "
            "length."
        ) from None


def _of_rows(model: FittedModel, rows: Any) -> Any:
    import pandas as pd

    for number, row in enumerate(rows, 1):
        refuse_if(
            not isinstance(row, Mapping) or any(map(pd.api.types.is_list_like, row.values())),
            f"Row {number:,} is no dict of single values. Give each row as one, by column.",
        )
    table = pd.DataFrame(map(dict, rows), dtype=object)
    # pandas makes a gap of a key that one row misspells.
    needed = Matcher(model.without_idle_columns().read_columns)
    for key in (key for key in table.columns if needed.find(clean(str(key))) is not None):
        if lacking := next((n for n, row in enumerate(rows, 1) if key not in row), None):
            raise RegpathError(f"Row {lacking:,} lacks '{key}'. Add it, with None for a gap.")
    return table


def with_column(table: Any, name: str | None, values: Any, keyword: str, purpose: str) -> Any:
    """Adds a keyword's values as the column `name`, which is None if the model reads none."""
    if values is None:
        return table
    if name is None or not hasattr(table, "columns") or name in table.columns:
        raise RegpathError(
            f"{keyword}= is for {purpose}, and a matrix or a DataFrame that lacks its column. "
            "Leave it out."
        )
    return with_columns(table, {name: values})


def with_offset(table: Any, model: FittedModel, values: Any) -> Any:
    name = model.offset.name if model.offset else None
    return with_column(table, name, values, "offset", "a model with an offset")
