"""What `auto` adds to a cross-validation: a search for curves and pairs in each fold."""
