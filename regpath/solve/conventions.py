"""Whose alpha: how an alpha and an L1 ratio become the objective's l1 and l2."""


def strengths_per_alpha(
    convention: str, ratio: float, is_ridge: bool, n: float, target_scale: float, gaussian: bool
) -> tuple[float, float]:
    """l1 and l2 at alpha 1. `n` is the rows' weight, `target_scale` their target's deviation."""
    if not gaussian:
        return ratio, 1 - ratio
    return {
        "sklearn": (ratio, 1 / n if is_ridge else 1 - ratio),
        "glmnet": (ratio, (1 - ratio) / (target_scale or 1)),
        "sse": (ratio / (2 * n), (1 - ratio) / n),
        "mse": (ratio / 2, 1 - ratio),
    }[convention]
