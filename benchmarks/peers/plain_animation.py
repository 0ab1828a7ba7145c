"""The pictures of configs/ames-loss.toml and ames-contours-l1.toml, the usual matplotlib way.

    plain_animation.py loss|contours data/ames.csv OUT.gif

FuncAnimation clears and redraws both panels for each of 100 frames of 1280 x 640 pixels, and
PillowWriter saves them. Nothing else is slow: only two columns are read, the loss comes from
moments, the optima from closed forms, and titles, legend and colour bar are made once.
"""

import argparse
from collections.abc import Callable
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

FRAMES, FPS, MESH, TICKS = 100, 12.5, 120, 4
INK, RED, BLUE = "#222222", "#D55E00", "#0072B2"
Draw = Callable[[int], None]


def moments(features: NDArray, price: NDArray) -> tuple[NDArray, NDArray, float]:
    x, y = (features - features.mean(axis=0)) / features.std(axis=0), price - price.mean()
    return x.T @ x / len(y), x.T @ y / len(y), y.var()


def loss_picture(figure: Figure, quality: NDArray, price: NDArray) -> Draw:
    _, (best,), variance = moments(quality[:, None], price)
    left, right = (figure.add_axes((x, 0.185, 0.365, 0.61)) for x in (0.11, 0.6))
    figure.text(0.02, 0.94, "What L1 and L2 do to the slope of price", size=13.5, weight="bold")
    texts = [figure.text(x, 0.875, "", size=12) for x in (0.02, 0.27, 0.53)]
    b, alphas = best * np.linspace(-0.7, 1.7, 97), best * np.linspace(0.0015, 1.5, FRAMES)

    def loss(b: NDArray) -> NDArray:
        return (variance + b**2) / 2 - best * b

    def draw(frame: int) -> None:
        l1, l2 = alphas[frame], alphas[frame] / variance**0.5
        lasso, ridge = max(best - l1, 0), best / (1 + l2)
        sign = np.where(np.abs(b) < 1, np.nan, np.sign(b))
        for axes, title in ((left, "Loss + penalty"), (right, "Its gradient: zero at the optimum")):
            axes.clear()
            axes.locator_params(nbins=TICKS)
            axes.set(xlim=b[[0, -1]], title=title, xlabel="Standardised coefficient b")
            axes.axhline(0, color="grey", linewidth=0.8)
            axes.axvline(0, color="grey", linewidth=0.8)
        left.set(ylim=(-0.04 * best**2, loss(best) + 1.6 * best**2), ylabel="RSS / 2n + penalty")
        right.set(ylim=(-3.3 * best, 2.5 * best), ylabel="Gradient")
        for label, colour, marker, term, slope, optimum, extra in (
            ("no penalty", INK, "s", 0 * b, 0 * b, best, 0),
            ("with L2", BLUE, "o", l2 / 2 * b**2, l2 * b, ridge, l2 / 2 * ridge**2),
            ("with L1", RED, "D", l1 * np.abs(b), l1 * sign, lasso, l1 * lasso),
        ):
            left.plot(b, loss(b) + term, color=colour, linewidth=2.2, label=label)
            right.plot(b, b - best + slope, color=colour, linewidth=2.2)
            left.plot(optimum, loss(optimum) + extra, marker, color=colour)
            right.plot(optimum, 0, marker, color=colour)
            if colour != INK:
                left.plot(b, term, ":", color=colour, label="the penalty alone")
                right.plot(b, slope, ":", color=colour)
        right.plot([0, 0], [-best - l1, l1 - best], "o-", color=RED, linewidth=7, alpha=0.25)
        values = (f"alpha = {l1:,.0f}", f"L1: b = {lasso:,.0f}", f"L2: b = {ridge:,.0f}")
        for text, value in zip(texts, values):
            text.set_text(value)

    draw(0)
    figure.legend(loc="lower center", ncols=5, frameon=False)
    return draw


def contours_picture(figure: Figure, quality: NDArray, price: NDArray) -> Draw:
    gram, pull, _ = moments(np.column_stack([quality, quality**2]), price)
    best = np.linalg.solve(gram, pull)
    left, right = (figure.add_axes((x, 0.185, 0.325, 0.61)) for x in (0.115, 0.54))
    figure.text(0.02, 0.94, "Lasso (L1): price on Overall.Qual", size=13.5, weight="bold")
    texts = [figure.text(x, 0.875, "", size=12) for x in (0.02, 0.27)]

    def height(b: NDArray, alpha: float) -> NDArray:
        return ((b - best) @ gram * (b - best)).sum(axis=-1) / 2 + alpha * np.abs(b).sum(axis=-1)

    def lasso(alpha: float) -> NDArray:
        """The best of the solutions for each pattern of signs."""
        both = [
            np.linalg.solve(gram, pull - alpha * np.array(s)) for s in product((-1, 1), (-1, 1))
        ]
        candidates = np.vstack([both, np.diag(np.maximum(pull - alpha, 0))])
        return candidates[height(candidates, alpha).argmin()]

    alphas = np.geomspace(4, 27_000, FRAMES)
    optima = np.array([lasso(alpha) for alpha in alphas])
    x, y = np.linspace(-136e3, 136e3, MESH), np.linspace(-99e3, 156e3, MESH)
    mesh = np.stack(np.meshgrid(x, y), axis=-1)
    loss = height(mesh, 0)
    levels = 4.4e10 * (np.sinh(np.linspace(0, 2.5, 13)) / np.sinh(2.5)) ** 2
    colours = ListedColormap(plt.get_cmap("Blues")(np.linspace(0.02, 0.8, 13)))
    scale = {"cmap": colours, "norm": BoundaryNorm(levels, 13, extend="max")}

    def draw(frame: int) -> None:
        alpha, optimum = alphas[frame], optima[frame]
        for axes, title, surface in (
            (left, "Loss, and the penalty's level set", loss),
            (right, "Loss + penalty", height(mesh, alpha) - height(optimum, alpha)),
        ):
            axes.clear()
            axes.locator_params(nbins=TICKS)
            axes.contourf(x, y, surface, levels, extend="max", **scale)
            axes.axhline(0, color="grey", linewidth=0.8)
            axes.axvline(0, color="grey", linewidth=0.8)
            axes.plot(*optima[: frame + 1].T, color=INK, linewidth=2, label="its trail")
            axes.plot(*best, "X", color=INK, label="least squares")
            axes.plot(*optimum, "o", color=RED, label="optimum")
            axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]], title=title)
            axes.set_xlabel("Standardised coefficient of Overall.Qual")
        left.set_ylabel("Standardised coefficient of Overall.Qual^2")
        diamond = np.abs(optimum).sum() * np.array([[1, 0, -1, 0], [0, 1, 0, -1]])
        left.fill(*diamond, facecolor="#FFD9A880", edgecolor=RED, label="the same penalty")
        left.contour(x, y, loss, [height(optimum, 0)], colors=INK, linestyles="--")
        texts[0].set_text(f"alpha = {alpha:,.0f}")
        texts[1].set_text(f"optimum: ({optimum[0]:,.0f}, {optimum[1]:,.0f})")

    draw(0)
    figure.colorbar(plt.cm.ScalarMappable(**scale), figure.add_axes((0.885, 0.185, 0.015, 0.61)))
    figure.legend(*left.get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False)
    return draw


def main() -> None:
    pictures = {"loss": loss_picture, "contours": contours_picture}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=pictures)
    parser.add_argument("data")
    parser.add_argument("out")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.data, usecols=["Overall.Qual", "price"], dtype=float)
    plt.switch_backend("agg")
    plt.rcParams.update({"font.size": 10.5, "axes.spines.top": False, "axes.spines.right": False})
    figure = plt.figure(figsize=(10, 5), dpi=128)
    columns = table["Overall.Qual"].to_numpy(), table["price"].to_numpy()
    draw = pictures[arguments.kind](figure, *columns)
    FuncAnimation(figure, draw, FRAMES).save(arguments.out, PillowWriter(FPS))


if __name__ == "__main__":
    main()
