"""What all figures share: colours, type, the alpha axis, and saving without a timestamp."""

import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, NullLocator

from regpath.arrays import Array
from regpath.frozen import frozen
from regpath.notes import Notes
from regpath.output.figures import given_axes, ticks
from regpath.output.text import distinct_names

# Okabe and Ito's colours, which stay distinct to colour-blind viewers.
BLACK, RED, BLUE, ORANGE = "#000000", "#D55E00", "#0072B2", "#E69F00"
GREEN, PURPLE, SKY, GREY = "#009E73", "#CC79A7", "#56B4E9", "#B5B5B5"
_COLOURS = (BLACK, RED, BLUE, ORANGE, GREEN, PURPLE, SKY)
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MOST_POINTS = 400
_MOST_PANELS = 36
# Fitting letters to pixels makes a text a little wider than its outline.
_SLACK = 1.03
# Inches that a legend needs beside each label.
_LEGEND_KEY = 0.74
_FONTS_FOR_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Noto Sans", "Arial Unicode MS", "Microsoft YaHei")
PLAIN_TEXT: Any = {
    # Users' names are text, whatever dollar signs they hold.
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
}
_STYLE: Any = PLAIN_TEXT | {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.handlelength": 2.8,
    "savefig.dpi": 160,
    # At this resolution, hinting only takes time.
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "regpath",
    "pdf.fonttype": 42,
}
_NO_TIMESTAMP: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def house_style(notes: Notes) -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    # It would report each fallback font that has no bold.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    installed = {font.name for font in fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _FONTS_FOR_OTHER_SCRIPTS if name in installed)]
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: Any = defaults | _STYLE | {"font.family": families}
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    if any("missing from font" in str(warning.message) for warning in caught):
        notes.notice(
            "missing_glyphs",
            "No installed font has some characters of the names in the figures. Install the Noto "
            "fonts.",
        )


class NotebookFigure(Figure):
    """Shows itself in a notebook, even if pyplot was never used there."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := BytesIO(), format="png")
        return png.getvalue()


@frozen
class Layout:
    """In inches. It is fixed, as a layout engine would draw everything twice."""

    tall: float = 3.3
    """Each panel's height."""
    top: float = 0.45
    left: float = 1.0
    gap: float = 0.26
    """Between neighbours, as a share of a panel's width."""
    foot: float = 0
    """Further room between the panels and the legend."""
    between: float = 0.65
    """Between rows of panels."""
    most_across: int = 4


_USUAL = Layout()


def text_width(text: str, size: float = 10, weight: Any = "normal") -> float:
    """In inches."""
    font = FontProperties(size=size, weight=weight)
    return _SLACK * text_to_path.get_text_width_height_descent(text, font, False)[0] / 72


def save_figure(figure: Figure, path: Path) -> None:
    quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if path.suffix == ".png" else {}
    figure.savefig(path, metadata=_NO_TIMESTAMP.get(path.suffix), **quick)


def line_style(position: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def panels(
    count: int, title: str, labels: Sequence[str] = (), layout: Layout = _USUAL
) -> tuple[Figure, list[Axes]]:
    """Side by side, with room below for a legend of `labels`."""
    figure, cells = _grid(count, count, (6.8, 10, 13.5)[min(count, 3) - 1], title, labels, layout)
    if given := given_axes.current():
        cells[0] = given
    return figure, _with_plain_ticks(cells)


def output_panels(
    names: Sequence[str],
    title: str,
    labels: Sequence[str] = (),
    alone: int = 2,
    last: str = "",
    layout: Layout | None = None,
) -> tuple[Figure, list[list[Axes]]]:
    """The panels of each output: `alone` for a single one, else one under its name.

    `last` is the heading of one more panel, which belongs to no output.
    """
    if len(names) == 1:
        figure, cells = panels(alone + bool(last), title, labels, layout or _USUAL)
        return figure, [cells[:alone], *([axes] for axes in cells[alone:])]
    shown = min(len(names), _MOST_PANELS - bool(last))
    title += f" (first {shown} of {len(names):,})" if shown < len(names) else ""
    count = shown + bool(last)
    across = 2 if count in (2, 4) else 3 if count <= 12 else 4
    layout = layout or Layout(7 / across - 0.2, top=0.7)
    across = min(across, layout.most_across)
    figure, cells = _grid(count, across, 10, title, labels, layout)
    for axes in cells:
        axes.tick_params(labelsize=10 if across == 2 else 8.5)
    headings = [*names[:shown], last] if last else names
    return figure, [[axes] for axes in headed(cells, across, headings, labels)]


def headed(
    cells: list[Axes], across: int, names: Sequence[str], labels: Sequence[str]
) -> list[Axes]:
    """The panels under their names. On a caller's axes, small ones take their place."""
    if given := given_axes.current():
        cells = given_axes.divided(given, len(cells), across, labels)
    room = int(np.clip(13 * ticks.inches(cells[0].xaxis), 12, 96 // across))
    for axes, name in zip(cells, distinct_names(names, room)):
        axes.set_title(name, size=8.5 if given else 10)
    return _with_plain_ticks(cells)


def label_outer(rows: Sequence[Sequence[Axes]]) -> None:
    """Where several `output_panels` have the same axis labels, keeps those at the edges."""
    lefts = [axes.get_position().x0 for axes, *_ in rows]
    for k, (axes, *_) in enumerate(rows):
        if lefts[k] != lefts[0]:
            axes.set_ylabel("")
        if lefts[k] in lefts[k + 1 :]:
            axes.set_xlabel("")


def titled_figure(width: float, height: float, title: str, indent: float = 1) -> Figure:
    """In inches. A caller's axes get the title too."""
    figure = NotebookFigure(figsize=(width, height))
    # A long title gives up its indent, and then shrinks.
    needed, edge = text_width(title, 11, "bold"), 0.12
    indent = max(min(indent, width - edge - needed), edge)
    size = 11 * min(1, (width - 2 * edge) / (needed or 1))
    figure.text(indent / width, 1 - edge / height, title, va="top", size=size, weight="bold")
    if given := given_axes.current():
        given_axes.set_title(given, title)
    return figure


def _grid(
    count: int, across: int, width: float, title: str, labels: Sequence[str], layout: Layout
) -> tuple[Figure, list[Axes]]:
    """A wide left margin is added to `width`."""
    width, down, gap = width + max(layout.left - 2, 0), math.ceil(count / across), layout.between
    below = 0.65 + layout.foot + 0.24 * math.ceil(len(labels) / _legend_columns(labels, width))
    height = layout.tall * down + gap * (down - 1) + layout.top + below
    figure = titled_figure(width, height, title, min(layout.left, 1))
    grid = figure.add_gridspec(
        down,
        across,
        left=layout.left / width,
        right=1 - 0.35 / width,
        top=1 - layout.top / height,
        bottom=below / height,
        wspace=layout.gap,
        hspace=gap / layout.tall,
    )
    return figure, [figure.add_subplot(grid[k]) for k in range(count)]


def _with_plain_ticks(cells: list[Axes]) -> list[Axes]:
    for axes in cells:
        axes.xaxis.set_major_locator(ticks.Spaced())
        axes.xaxis.set_major_formatter(ticks.Grouped())
        axes.yaxis.set_major_formatter(ticks.Grouped())
    return cells


def _legend_columns(labels: Sequence[str], width: float) -> int:
    entries = [text_width(label, _STYLE["legend.fontsize"]) + _LEGEND_KEY for label in labels]
    return max(len(labels) if sum(entries) <= width else int(width / max(entries)), 1)


def legend_below(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    if given := given_axes.current():
        # What was drawn on the figure's other panels is not shown there.
        shown = [k for k, each in enumerate(handles) if getattr(each, "figure", None) is not figure]
        labels = [labels[k] for k in shown]
        legend = given_axes.add_legend(given, [handles[k] for k in shown], labels)
    else:
        columns = _legend_columns(labels, figure.get_figwidth())
        legend = figure.legend(
            handles, [" "] * len(labels), loc="lower center", ncols=columns, borderaxespad=0.1
        )
    # Set afterwards, as matplotlib may hide a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels):
        text.set_text(label)


def mark_levels(axis: Axis, levels: Sequence[str]) -> None:
    """Names the places 0, 1 and so on. Names that would touch are slanted."""
    names = distinct_names(levels, 12)
    is_crowded = isinstance(axis, XAxis) and max(map(len, names)) * len(names) > 32
    slant: Any = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(np.arange(len(names)), names, size=8 if is_crowded else 8.5, **slant)


def thinned(alphas: Array) -> Array:
    """The points worth drawing: evenly spread on both a log and a linear axis."""
    if len(alphas) <= 2 * _MOST_POINTS:
        return np.arange(len(alphas))
    positive = alphas[alphas > 0]
    by_log = np.searchsorted(-positive, -np.geomspace(positive[0], positive[-1], _MOST_POINTS))
    by_place = np.linspace(0, len(alphas) - 1, _MOST_POINTS).astype(int)
    return np.unique(np.concatenate([by_log.clip(0, len(positive) - 1), by_place]))


class AlphaAxis:
    """A log axis. Alpha 0 has a place of its own, left of a break."""

    def __init__(self, axes: Axes, alphas: Array, convention: str) -> None:
        positive = alphas[alphas > 0]
        low, high = np.log10([positive.min(), positive.max()]) if len(positive) else (0.0, 0.0)
        span = high - low or 1.0
        self.zero = 10 ** (low - 0.1 * span)
        marks = ticks.log_ticks(low, high, ticks.inches(axes.xaxis)) if len(positive) else {}
        axes.set_xscale("log")
        if len(positive) < len(alphas):
            marks = {self.zero: "0", **marks}
            if len(positive):
                place = axes.get_xaxis_transform()
                axes.text(
                    10 ** (low - 0.05 * span), 0, "//", transform=place, ha="center", va="center"
                )
            low -= 0.1 * span
        axes.set_xlim(10 ** (low - 0.03 * span), 10 ** (high + 0.03 * span))
        axes.set_xticks(list(marks), list(marks.values()))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlabel(f"alpha ({convention} convention)")

    def __call__(self, alphas: Any) -> Array:
        return np.where(np.asarray(alphas) > 0, alphas, self.zero)


def log_y(axes: Axes) -> None:
    """matplotlib's own labels for a log axis are mathtext, which is switched off."""
    axes.set_yscale("log")
    marks = ticks.log_ticks(*np.log10(axes.get_ylim()))
    axes.set_yticks(list(marks), list(marks.values()))
    axes.yaxis.set_minor_formatter(FuncFormatter(lambda value, place: ""))
