"""Settings and a table -> the outcome of a path, a fit, a cross-validation or a stability study."""
