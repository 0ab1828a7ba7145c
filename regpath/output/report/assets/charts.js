// The Plotly charts. Each is drawn from the view; only its cursor moves with alpha.

const MOST_LINES = 150;
const MOST_BARS = 20;
const MARKED_POINTS = 20;
const DASHES = [["dash", "dashed"], ["dot", "dotted"]];

// Buttons are listed by name, as Plotly's default set has one that uploads the chart.
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
};

function plot(name, title, traces, key, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: "#eef1f4", zerolinecolor: "#8b96a2", automargin: true };
  byId(`${name}-title`).textContent = title;
  byId(`${name}-key`).replaceChildren(...key.map((parts) => element("li", {}, ...parts)));
  Plotly.react(
    byId(`${name}-chart`),
    traces,
    {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#566270" },
      margin: { l: 54, r: 12, t: 22, b: 44 },
      showlegend: false,
      hovermode: "closest",
      hoverdistance: -1,
      hoverlabel: { bgcolor: "#fff", font: { color: INK } },
      // On a touch screen, dragging must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: { ...axis, zeroline: false, exponentformat: "power", ...xaxis },
      yaxis: { ...axis, exponentformat: "power", ...yaxis },
      ...layout,
    },
    CONFIG,
  );
}

// An x axis has `layout`, and `x` for each point. Only alpha's can `place` another grid's alphas.
function logAlphaAxis() {
  const rivals = run.scores.flatMap((score) => score.rivals ?? []);
  const all = [...run.alphas, ...rivals.flatMap((rival) => rival.alphas)];
  const powers = all.filter((alpha) => alpha > 0).map(Math.log10);
  const [low, high] = powers.length ? [Math.min(...powers), Math.max(...powers)] : [0, 0];
  const zero = 10 ** (low - 0.1 * (high - low || 1));
  const place = (alpha) => alpha || zero;
  const layout = { type: "log", title: { text: `alpha (${run.convention} convention)` } };
  const step = Math.ceil((high - low) / 7);
  if (all.includes(0)) {
    // A log axis has no 0, so alpha 0 gets a place of its own.
    const ticks = [];
    for (let power = Math.ceil(low - 1e-9); power <= high + 1e-9; power += step || 1) {
      ticks.push(10 ** power);
    }
    const shown = ticks.length > 1 ? ticks : [10 ** low, 10 ** high];
    layout.tickvals = [zero, ...shown];
    layout.ticktext = ["0", ...shown.map(number)];
  } else if (high - low >= 2) {
    layout.dtick = step;
  }
  return { name: "log", label: "alpha, log scale", layout, place, x: run.alphas.map(place) };
}

function xAxes() {
  const linear = (text) => ({ type: "linear", title: { text } });
  const log = logAlphaAxis();
  return [
    log,
    {
      name: "linear",
      label: "alpha, linear scale",
      layout: linear(log.layout.title.text),
      place: (alpha) => alpha,
      x: run.alphas,
    },
    ...run.axes.map((axis) => ({ ...axis, layout: linear(axis.label), x: axis.values })),
  ];
}

const upright = (x, line) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line });
const level = (y, line) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line });

// The cursor comes first, where moveCursors finds it.
function uprights({ axis, point }) {
  return [
    upright(axis.x[point], { color: INK, width: 1.5 }),
    ...run.marks.map((mark, k) =>
      upright(axis.x[mark.point], { color: "#75808c", width: 1, dash: DASHES[k][0] }),
    ),
  ];
}

const marksKey = () => run.marks.map((mark, k) => [swatch("#75808c", DASHES[k][1]), mark.label]);

function curve(name, x, y, alphas, color, width) {
  return {
    x,
    y,
    customdata: alphas,
    mode: x.length <= MARKED_POINTS ? "lines+markers" : "lines",
    line: { color, width },
    hovertemplate:
      `<b>${literal(shortened(name, 80))}</b><br>%{y:,.${run.digits}~g} ` +
      `at alpha %{customdata:,.${run.digits}~g}<extra></extra>`,
  };
}

function drawPaths(view) {
  const { axis, unit, colours } = view;
  const others = strongestFirst.filter((f) => f.rank !== undefined && !colours.has(f));
  const grey = others.slice(0, MOST_LINES - colours.size);
  const line = (feature, colour, width) =>
    curve(feature.name, axis.x, valuesOf(feature, unit), run.alphas, colour, width);
  const traces = [
    ...grey.map((feature) => line(feature, GREY, 1)),
    ...[...colours].reverse().map(([feature, colour]) => line(feature, colour, 2.25)),
  ];
  const key = [...colours].map(([feature, colour]) => [swatch(colour), shortened(feature.name, 36)]);
  if (grey.length) {
    const rest = others.length + run.leftOut.length;
    const label =
      grey.length < rest
        ? `the strongest ${grey.length} of ${whole(rest)} others; search to draw more`
        : `${grey.length} other${grey.length > 1 ? "s" : ""}`;
    key.push([swatch(GREY), label]);
  }
  const layout = { xaxis: structuredClone(axis.layout), shapes: uprights(view) };
  if (run.stability) {
    const [x0, x1] = [axis.x[run.marks[0].point], axis.x[0]];
    const counted = { ...upright(x0, { width: 0 }), type: "rect", x1, layer: "below" };
    layout.shapes.push(
      { ...counted, fillcolor: "rgba(86, 180, 233, 0.16)" },
      level(run.stability.threshold, { color: INK, width: 1, dash: "dot" }),
    );
    layout.yaxis = { range: [-0.03, 1.03] };
    key.push([swatch(INK, "dotted"), "threshold"], [swatch("#bfe2f6"), "alphas that count"]);
  } else if (!run.scores.length) {
    key.push(...marksKey());
  }
  plot("values", unit.label, traces, key, layout);
}

function drawScore(view) {
  const { axis, score } = view;
  const [colour] = run.colours;
  const layout = { xaxis: structuredClone(axis.layout), yaxis: { zeroline: false } };
  layout.shapes = uprights(view);
  const traces = [];
  const key = [];
  const rivals = axis.place ? (score.rivals ?? []) : [];
  for (const { name, alphas, values } of rivals) {
    traces.push(curve(name, alphas.map(axis.place), values, alphas, GREY, 1));
  }
  const hasSpread = score.se?.some((se) => se !== null);
  if (hasSpread) {
    const edge = (sign) => ({
      x: axis.x,
      y: score.values.map((value, k) => (value === null ? null : value + sign * score.se[k])),
      mode: "lines",
      line: { width: 0 },
      hoverinfo: "skip",
    });
    traces.push(edge(-1), { ...edge(1), fill: "tonexty", fillcolor: `${colour}30` });
  }
  traces.push(curve(score.name || score.label, axis.x, score.values, run.alphas, colour, 2.25));
  if (score.se) key.push([swatch(colour), `${score.name || "mean"}${hasSpread ? " ± se" : ""}`]);
  if (rivals.length) key.push([swatch(GREY), `${rivals.length} more tried`]);
  if (Number.isFinite(score.baseline)) {
    layout.shapes.push(level(score.baseline, { color: run.colours[1], width: 1 }));
    key.push([swatch(run.colours[1]), "intercept only"]);
    // An overfitted end can be so bad that it would flatten the part that matters.
    const bestSe = score.se[run.marks.find((mark) => mark.label === "best").point];
    const reach = 3 * Math.max(Math.abs(score.baseline - score.best), bestSe);
    if (reach > 0) {
      layout.yaxis.autorangeoptions = { clipmin: score.best - reach, clipmax: score.best + reach };
    }
  }
  plot("score", score.label, traces, [...key, ...marksKey()], layout);
}

function moveCursors({ axis, point }) {
  const x = axis.x[point];
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(chart, { "shapes[0].x0": x, "shapes[0].x1": x });
  }
}

// With one alpha there is no path.
function drawBars({ matches, unit, colours }) {
  const shown = matches.filter((feature) => !feature.isLeftOut).slice(0, MOST_BARS);
  const places = shown.map((_, place) => place);
  const bars = {
    type: "bar",
    orientation: "h",
    x: shown.map((feature) => valuesOf(feature, unit)[0]),
    y: places,
    marker: { color: shown.map((feature) => colours.get(feature) ?? GREY) },
    hovertext: shown.map((feature) => literal(shortened(feature.name, 80))),
    hovertemplate: `<b>%{hovertext}</b><br>%{x:,.${run.digits}~g}<extra></extra>`,
  };
  const cut = shown.length < matches.length;
  const key = cut ? [[`The strongest ${shown.length} of ${whole(matches.length)}`]] : [];
  plot("values", unit.label, [bars], key, {
    margin: { l: 54, r: 12, t: 22, b: 24 },
    xaxis: { zeroline: true },
    yaxis: {
      tickvals: places,
      ticktext: shown.map((feature) => literal(shortened(feature.name, 24))),
      ticklabelstandoff: 6,
      range: [Math.max(shown.length, 6) - 0.5, -0.5],
      showgrid: false,
      zeroline: false,
    },
  });
}

function drawDescent({ epochs, values, optimum }) {
  const [colour, exact] = run.colours;
  const trace = {
    x: epochs,
    y: values,
    mode: "lines",
    line: { color: colour },
    hovertemplate: `%{y:,.${run.digits}~g} after epoch %{x}<extra></extra>`,
  };
  const key = [[swatch(colour), "Adam"], [swatch(exact, "dashed"), "exact optimum"]];
  plot("score", "Objective", [trace], key, {
    xaxis: { title: { text: "epoch" } },
    yaxis: { zeroline: false },
    shapes: [level(optimum, { color: exact, width: 1.5, dash: "dash" })],
  });
}
