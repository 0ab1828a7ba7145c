"""Table -> design matrix: decided and learnt on training rows, applied to any."""
