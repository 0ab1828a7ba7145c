"""How far coefficients and single predictions move over the resamples."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regpath.output.figures import style
from regpath.output.figures.forest_plot import draw_intervals, listed_layout
from regpath.output.labels import model_name, output_names, scale_name, target_name
from regpath.output.shown_features import term_names
from regpath.output.text import distinct_names, shortened
from regpath.studies.bootstrap.percentile_ends import MIDDLE
from regpath.studies.bootstrap.resampling import Bootstrap

_LOOKS = ({"marker": "o", "linestyle": ""}, {"linewidth": 1.8})
_ESTIMATE = "from all rows"


def _legend(figure: Figure, labels: list[str]) -> None:
    handles = [Line2D([], [], color=style.BLUE, **look) for look in _LOOKS[: len(labels)]]
    style.legend_below(figure, handles, labels)


def spread_figure(found: Bootstrap, features: list[int]) -> Figure:
    run, outputs = found.run, output_names(found.run)
    if run.settings.preparing.auto:
        quantity, names = "Importance", distinct_names([found.names[i] for i in features])
    else:
        quantity, names = scale_name(run), term_names(run, features)
    title = f"{model_name(run)} for {target_name(run)}: {found.n_fitted:,} resamples"
    labels = [_ESTIMATE, *filter(None, [found.ends.label])]
    layout = listed_layout(names, len(outputs) > 1)
    figure, panels = style.output_panels(outputs, title, labels, layout=layout)
    cells, count = [axes for own in panels for axes in own], len(panels)
    scales, colours = found.scales[features], [style.BLUE] * len(names)
    for k, axes in enumerate(cells[:count]):
        values = found.estimates[k, features] * scales
        is_first = axes.get_position().x0 == cells[0].get_position().x0
        shown = names if is_first else [""] * len(names)
        draw_intervals(axes, shown, values, found.ends.values[:, k, features] * scales, colours)
        axes.set_xlabel(quantity)
    for axes in cells[count:]:
        axes.barh(range(len(names)), 100 * found.selected[0, features], 0.6, color=style.SKY)
        axes.set(xlim=(0, 100), ylim=cells[0].get_ylim(), yticks=[])
        axes.set_xlabel("Non-zero in % of the resamples")
    if count > 1:
        style.label_outer(panels)
    _legend(figure, labels)
    return figure


def predictions_figure(found: Bootstrap) -> Figure:
    run, outputs = found.run, output_names(found.run)
    what = found.fit.model.family.response_name
    whose = f" for {shortened(run.target.name)}" * (len(outputs) == 1)
    title = f"How far {found.predicted.shape[1]} rows' predictions{whose} move"
    labels = [_ESTIMATE, MIDDLE]
    if len(outputs) == 1:
        figure, cells = style.panels(1, title, labels)
    else:
        figure, rows = style.output_panels(outputs, title, labels)
        cells = [axes for (axes,) in rows]
    for k, axes in enumerate(cells):
        order = np.argsort(found.predicted[k], kind="stable")
        places, (low, high) = np.arange(len(order)) + 1, found.predicted_ends[:, k, order]
        axes.vlines(places, low, high, color=style.BLUE, linewidth=1.2, alpha=0.55)
        axes.plot(places, found.predicted[k, order], "o", color=style.BLUE, markersize=2.5)
        axes.set(xlabel="Rows, by their prediction", ylabel=what)
    if len(cells) > 1:
        style.label_outer([[axes] for axes in cells])
    _legend(figure, labels)
    return figure
