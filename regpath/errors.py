class RegpathError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""


class NoRowsError(RegpathError):
    """A file without data rows, which among the parts of a table is no fault."""
