"""File -> typed table, or a clear error."""
