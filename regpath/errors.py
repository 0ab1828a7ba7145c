class RegpathError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""
