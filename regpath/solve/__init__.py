"""Arrays in, arrays out. A design is stored as (features, rows), a path as (alphas, features)."""
