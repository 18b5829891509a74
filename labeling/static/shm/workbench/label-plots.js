// The record in its time series, and among the labeled records. These are drawn after every key press, so they use
// few traces and fixed margins: automatic margins make Plotly draw twice.

import { draw, GRID, INK, MUTED, plain } from "../plots.js";
import { UNFAMILIAR } from "./marks.js";
import { duration, titled, when } from "./words.js";

const BANDS = 4;
const BAND_WIDTH = 2; // standard deviations each side
const HEADER = 34; // pixels above each series, for its picker
const GAP = 10; // times the usual interval

const fixed = (more) => ({ gridcolor: GRID, zeroline: false, fixedrange: true, tickfont: { size: 11, color: MUTED }, exponentformat: "e", ...more });
const short = (name) => plain(name.length > 12 ? `${name.slice(0, 11)}…` : name);
const column = (points, place) => points.values.map((row) => row[place]);

const styled = (marks, more) => ({ color: marks.map((mark) => mark.colour), symbol: marks.map((mark) => mark.symbol), line: { width: marks.map((mark) => Number(mark.open)) }, ...more });

const thisRecord = (x, y, more) => ({
  x: [x],
  y: [y],
  mode: "markers",
  marker: { symbol: "circle-open-dot", size: 17, color: INK, line: { width: 2.5 } },
  hovertemplate: "this record<extra></extra>",
  cliponaxis: false,
  ...more,
});

function padded(values) {
  const known = values.filter((value) => value != null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const margin = 0.1 * (high - low) || 0.01 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

/** The likeliest states that have usual values, likeliest first. */
const banded = (context) =>
  context.states.filter((state) => state.mean).sort((one, other) => other.probability - one.probability).slice(0, BANDS);

const band = (state, place) => [-1, 1].map((side) => state.mean[place] + side * BAND_WIDTH * state.spread[place]);

/** Records are spaced evenly, so that a pause in the data does not squeeze them. Pauses are marked instead. */
function pauses(times) {
  const steps = times.slice(1).map((time, row) => (Date.parse(time) - Date.parse(times[row])) / 1000);
  const usual = [...steps].sort((one, other) => one - other)[Math.floor(steps.length / 2)];
  const long = steps.map((seconds, row) => ({ x: row + 0.5, seconds })).filter(({ seconds }) => usual && seconds > GAP * usual);
  return long.sort((one, other) => other.seconds - one.seconds).slice(0, 2);
}

function ticks(times) {
  const rows = [...new Set([0.1, 0.37, 0.63, 0.9].map((share) => Math.round(share * (times.length - 1))))];
  const brief = Date.parse(times.at(-1)) - Date.parse(times[0]) < 36e5;
  return { tickvals: rows, ticktext: rows.map((row) => `${times[row].slice(11, brief ? 19 : 16)}<br>${times[row].slice(0, 10)}`), tickangle: 0 };
}

export function drawSeries(node, record, context, mark) {
  const { neighbours, plotted } = context;
  const here = neighbours.ids.indexOf(record.id);
  const x = neighbours.ids.map((_, row) => row);
  const labeled = x.map((row) => row !== here && neighbours.labels[row]);
  const marks = x.map((row) => (!labeled[row] && neighbours.unfamiliar[row] ? UNFAMILIAR : mark(labeled[row] || (row === here ? null : neighbours.states[row]))));
  const text = x.map((row) => `${when(neighbours.times[row])}<br>${labeled[row] ? "labeled " : ""}${plain(marks[row].name)}`);
  const margin = { l: 58, r: 84, t: 0, b: 36 };
  const height = (node.clientHeight - margin.b) / plotted.length;
  const span = [-0.01 * x.length - 0.5, 1.02 * x.length];
  const [traces, shapes] = [[], []];
  const layout = { margin, shapes, showlegend: false, hovermode: "closest", dragmode: false };
  plotted.forEach((_, place) => {
    const [y, yaxis] = [column(neighbours, place), place ? `y${place + 1}` : "y"];
    const states = banded(context).filter((state) => state.mean[place] != null);
    const range = padded([...y, ...states.slice(0, 1).flatMap((state) => band(state, place))]);
    const top = 1 - place / plotted.length;
    const domain = [top - 0.999 / plotted.length, top - Math.min(HEADER / height, 0.5) / plotted.length];
    layout[`yaxis${place ? place + 1 : ""}`] = fixed({ domain, range, nticks: 4, showgrid: false });
    const names = [];
    for (const state of states) {
      const [low, high] = [Math.max(band(state, place)[0], range[0]), Math.min(band(state, place)[1], range[1])];
      if (low >= high) continue;
      shapes.push({ type: "rect", layer: "below", xref: "paper", x0: 0, x1: 1, yref: yaxis, y0: low, y1: high, fillcolor: state.colour, opacity: 0.14, line: { width: 0 } });
      const line = (13 * (range[1] - range[0])) / (height - HEADER);
      const free = [0, 1, -1, 2, -2].map((shift) => (low + high) / 2 + shift * line).find((at) => at > range[0] && at < range[1] && names.every((name) => Math.abs(name.at - at) > 0.99 * line));
      if (free != null) names.push({ at: free, mark: mark(state.name) });
    }
    traces.push(
      { x, y, yaxis, text, mode: "lines+markers", line: { color: "#b4bec9", width: 1 }, marker: styled(marks, { size: labeled.map((label) => (label ? 11 : x.length > 200 ? 3.5 : 5.5)), opacity: 1 }), hovertemplate: "%{y}<br>%{text}<extra></extra>" },
      { x: names.map(() => span[1]), y: names.map((name) => name.at), yaxis, mode: "markers+text", text: names.map((name) => short(name.mark.name)), textposition: "middle right", textfont: { size: 11 }, marker: styled(names.map((name) => name.mark), { size: 8 }), cliponaxis: false, hoverinfo: "skip" },
      thisRecord(here, y[here], { yaxis }),
    );
  });
  const upright = (at, line, more) => ({ type: "line", layer: "below", x0: at, x1: at, yref: "paper", y0: 0, y1: 1 - HEADER / height / plotted.length, line, ...more });
  shapes.push(upright(here, { color: INK, width: 1 }));
  for (const { x: at, seconds } of pauses(neighbours.times)) {
    const label = { text: `${duration(seconds)} without records`, font: { size: 10, color: MUTED }, textposition: "start", xanchor: "left", yanchor: "bottom" };
    shapes.push(upright(at, { color: MUTED, width: 1, dash: "dot" }, { label }));
  }
  layout.xaxis = fixed({ range: span, anchor: plotted.length > 1 ? `y${plotted.length}` : "y", showgrid: false, showline: true, linecolor: GRID, ...ticks(neighbours.times) });
  return draw(node, traces, layout);
}

export function drawSpace(node, record, context, mark) {
  const { neighbours, examples, plotted, stream } = context;
  const here = neighbours.ids.indexOf(record.id);
  const marks = examples.labels.map(mark);
  const flat = plotted.length < 2;
  // With a single feature, each state gets a row, and the unlabeled records the lowest.
  const rows = [...new Set(examples.labels)];
  const [x, y] = [column(neighbours, 0), flat ? neighbours.ids.map(() => 0) : column(neighbours, 1)];
  const known = { x: column(examples, 0), y: flat ? examples.labels.map((label) => rows.indexOf(label) + 1) : column(examples, 1) };
  const text = examples.times.map((time, row) => `${plain(examples.labels[row])}<br>${when(time)}`);
  const title = (place) => ({ text: plain(titled(stream, plotted[place])), font: { size: 11 }, standoff: 4 });
  const byState = { tickvals: [0, ...rows.map((_, row) => row + 1)], ticktext: ["nearby", ...rows.map(short)], range: [-0.7, rows.length + 0.7] };
  const traces = [
    { x, y, mode: "markers", marker: { color: "#c3cbd5", size: 4 }, hoverinfo: "skip" },
    { ...known, text, mode: "markers", marker: styled(marks, { size: marks.length > 40 ? 7 : 10, opacity: 0.9 }), hovertemplate: "%{text}<extra></extra>" },
    thisRecord(x[here], y[here]),
  ];
  return draw(node, traces, {
    margin: { l: flat ? 84 : 62, r: 10, t: 6, b: 38 },
    showlegend: false,
    hovermode: "closest",
    dragmode: false,
    xaxis: fixed({ title: title(0), range: padded([...x, ...known.x]), nticks: 5, tickangle: 0 }),
    yaxis: fixed(flat ? byState : { title: title(1), range: padded([...y, ...known.y]), nticks: 5 }),
  });
}
