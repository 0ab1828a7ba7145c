// The x axes on offer, and the cursor that marks the current alpha on them.

// The charts share one range, so that their cursors line up.
function span(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.015 * (high - low) || 1;
  return [low - margin, high + margin];
}

// An x axis has `layout`, and `x` for each point. Only alpha's can `place` another grid's alphas.
function logAlphaAxis(all) {
  const powers = all.filter((alpha) => alpha > 0).map(Math.log10);
  const [low, high] = powers.length ? [Math.min(...powers), Math.max(...powers)] : [0, 0];
  const zero = 10 ** (low - 0.1 * (high - low || 1));
  const place = (alpha) => alpha || zero;
  const layout = {
    type: "log",
    title: { text: `alpha (${run.convention} convention)` },
    range: span(all.map(place).map(Math.log10)),
    minexponent: 3,
  };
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
  const rivals = run.scores.flatMap((score) => score.rivals ?? []);
  const all = [...new Set([...run.alphas, ...rivals.flatMap((rival) => rival.alphas)])];
  const linear = (text, values) => ({ type: "linear", title: { text }, range: span(values) });
  const log = logAlphaAxis(all);
  return [
    log,
    {
      name: "linear",
      label: "alpha, linear scale",
      layout: linear(log.layout.title.text, all),
      place: (alpha) => alpha,
      x: run.alphas,
    },
    ...run.axes.map((axis) => ({ ...axis, layout: linear(axis.label, axis.values), x: axis.values })),
  ];
}

// The cursor lies over the chart: moving a Plotly shape redraws every curve, too slowly to drag.
function placeCursor(chart, { axis, point }) {
  const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
  const frame = chart.parentElement.getBoundingClientRect();
  const [low, high] = chart.layout.xaxis.range;
  const x = axis.layout.type === "log" ? Math.log10(axis.x[point]) : axis.x[point];
  const share = (x - low) / (high - low);
  const cursor = chart.parentElement.querySelector(".cursor");
  cursor.hidden = share < 0 || share > 1;
  Object.assign(cursor.style, {
    left: `${area.left - frame.left + share * area.width}px`,
    top: `${area.top - frame.top}px`,
    height: `${area.height}px`,
  });
}

function moveCursors(view) {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) placeCursor(chart, view);
}

function addCursor(chart, view, onPoint) {
  placeCursor(chart, view);
  chart.on("plotly_afterplot", () => placeCursor(chart, view));
  chart.on("plotly_click", ({ points: [clicked] }) => {
    const distances = run.alphas.map((alpha) => Math.abs(alpha - clicked.customdata));
    onPoint(distances.indexOf(Math.min(...distances)));
  });
}
