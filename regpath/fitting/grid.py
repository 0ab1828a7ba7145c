"""The alphas of a path, largest first."""

import math

import numpy as np

from regpath.arrays import Array
from regpath.fitting.problem import Problem
from regpath.limits import require_memory
from regpath.settings.options import GridOptions
from regpath.settings.parsers import AlphaRange
from regpath.solve.solvers.solver import TALL_SPAN, WIDE_SPAN

# On standardised features, an l2 that shrinks by about a thousandth.
_NEAR_LEAST_SQUARES_L2 = 1e-3
# A grid reaches down to this share of its top at least.
_NARROWEST_SPAN = 0.1


def grid_size(grid: GridOptions) -> int:
    if isinstance(grid.alphas, AlphaRange):
        return 1 if grid.alpha is not None else math.ceil(grid.alphas.size)
    return 1 if grid.alpha is not None else len(grid.alphas or ()) or grid.n_alphas


def require_room_for_grid(grid: GridOptions, n_features: int, paths: int = 1) -> None:
    """Refuses a grid whose paths would not fit in memory."""
    size = grid_size(grid)
    across = f", {paths:,} times over," if paths > 1 else ""
    require_memory(
        size * ((3 + paths) * n_features + 30),
        f"A path of {size:,} alphas and {n_features:,} features{across}",
        f"Use fewer alphas{', folds or L1 ratios' if across else ''}.",
    )


def make_grid(
    grid: GridOptions, problem: Problem, ratio: float, span: float | None = None
) -> Array:
    """Gives the alphas that the options list, or else a geometric grid for the problem.

    `span` is its smallest alpha as a share of its largest, if that is known to be enough.
    """
    if not problem.spec.model.penalty_kind.has_alpha or grid.alpha is not None:
        return np.array([grid.alpha or 0.0])
    if isinstance(grid.alphas, AlphaRange):
        return np.arange(grid.alphas.start, grid.alphas.stop, grid.alphas.step)[::-1].copy()
    if grid.alphas is not None:
        return np.array(grid.alphas)
    if grid.grid_min and grid.grid_max:
        return np.geomspace(grid.grid_max, grid.grid_min, grid.n_alphas)
    top, bottom = automatic_ends(problem, ratio)
    if span and ratio:
        bottom = top * min(span, _NARROWEST_SPAN)
    if grid.grid_max:
        top, bottom = (
            grid.grid_max,
            bottom if bottom < grid.grid_max else grid.grid_max * bottom / top,
        )
    if grid.grid_min:
        top, bottom = top if top > grid.grid_min else grid.grid_min * top / bottom, grid.grid_min
    return np.geomspace(top, bottom, grid.n_alphas)


def automatic_ends(problem: Problem, ratio: float) -> tuple[float, float]:
    """Gives the largest and the smallest alpha of an automatic grid."""
    l1, l2 = problem.per_alpha(ratio)
    if not l1:
        top, bottom = problem.objective.ridge.span()
        return top / l2, bottom / l2
    top = problem.objective.largest_l1 / l1 or 1.0
    if problem.is_wide:
        return top, top * WIDE_SPAN
    return top, min(top * TALL_SPAN, _NEAR_LEAST_SQUARES_L2 / l2 if l2 else math.inf)


def extended(alphas: Array) -> Array:
    """Continues a grid at its own spacing, to about a hundredth of its last alpha."""
    step = alphas[-1] / alphas[-2]
    more = min(math.ceil(math.log(0.01) / math.log(step)), len(alphas))
    return np.append(alphas, alphas[-1] * step ** np.arange(1, more + 1))


def given_edge(grid: GridOptions, alphas: Array, best: int, which: str = "best") -> str | None:
    """Words the warning for a choice at an end of the user's grid, or gives None."""
    listed = grid.alphas is not None
    if len(alphas) > 1 and best == 0 and (listed or grid.grid_max):
        end, beyond = "largest", "larger"
    elif 0 < best == len(alphas) - 1 and alphas[best] > 0 and (listed or grid.grid_min):
        end, beyond = "smallest", "smaller"
    else:
        return None
    return (
        f"The {which} alpha, {alphas[best]:.6g}, is at the edge of the grid: its {end}. Add "
        f"{beyond} alphas, or let regpath choose the grid."
    )
