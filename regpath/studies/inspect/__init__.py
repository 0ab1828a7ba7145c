"""regpath inspect."""

from regpath.settings.declaration import Command, Group

# fmt: off
COMMAND = Command(
    "Show how each column is read and prepared, and why. Fits nothing.",
    examples=(
        "regpath inspect ames.csv",
        "regpath inspect Credit.csv --target Rating --drop Limit",
    ),
    in_python="""
    >>> columns = regpath.inspect("Credit.csv").columns.set_index("name")
    >>> columns.role["Balance"]
    'target'
    """,
    takes=(Group.PREPARING, Group.FAMILY, Group.STREAMING, "offset", "auto"),
    common=(
        "target", "drop", "categorical", "numeric", "na", "sheet", "skip_rows", "date_format",
        "json",
    ),
    run="column_survey:inspect",
    result="inspect_view:InspectResult",
    scores_held_out_rows=True,
)
# fmt: on
