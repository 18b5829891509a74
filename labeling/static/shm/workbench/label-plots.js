// The record in its time series, and among the labeled records. These are drawn after every key press, and Plotly's
// time goes by traces and markers, so there are few of both. Margins are fixed: automatic ones make it draw twice.

import { draw, GRID, INK, MUTED, plain } from "../plots.js";
import { UNFAMILIAR } from "./marks.js";
import { abridged, duration, titled, when } from "./words.js";

const BANDS = 4;
const BAND_WIDTH = 2; // standard deviations each side
const MARKS = 30; // about how many neighbours get a marker
const HEADER = 36; // pixels above each series, for its picker
const GAP = 10; // times the usual interval
const SHIFTS = Array.from({ length: 21 }, (_, step) => (Math.ceil(step / 2) * (-1) ** step) / 4); // lines, to keep names apart

const RING = { name: "this record", colour: INK, symbol: "circle-open-dot", size: 17, width: 2.5 };
const NEARBY = { name: "a neighbour", colour: "#b4bec9", symbol: "circle", size: 4 };

const fixed = (more) => ({ gridcolor: GRID, zeroline: false, fixedrange: true, tickfont: { size: 11, color: MUTED }, exponentformat: "e", ...more });
const short = (name) => plain(abridged(name, 13));
const column = (points, place) => points.values.map((row) => row[place]);

/** One trace of marks, each with its own x, y and size. */
function scatter(points, more) {
  const each = (name) => points.map((point) => point[name]);
  const line = { width: points.map((point) => point.width ?? (point.open ? 1.2 : 0)) };
  const marker = { color: each("colour"), symbol: each("symbol"), size: each("size"), opacity: 1, line };
  return { x: each("x"), y: each("y"), mode: "markers", marker, cliponaxis: false, ...more };
}

function plot(node, traces, layout) {
  const size = { width: node.clientWidth, height: node.clientHeight };
  return draw(node, traces, { ...size, showlegend: false, hovermode: "closest", dragmode: false, ...layout }, { responsive: false });
}

function padded(values) {
  const known = values.filter((value) => value != null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const margin = 0.1 * (high - low) || 0.01 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

/** The states whose bands are drawn, led by the likeliest and the reference. Of many, only those that matter here. */
function banded({ states, neighbours, reference }) {
  const known = states.filter((state) => state.mean).sort((one, other) => other.probability - one.probability);
  const matters = (state) => known.length <= BANDS || state.probability > 0.01 || neighbours.states.includes(state.name);
  const first = known.filter((state, place) => !place || state.name === reference);
  return [...new Set([...first, ...known.filter(matters)])].slice(0, BANDS);
}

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

/** The rows that get a marker: evenly spaced ones, and those that stand out where they are few. */
function marked(marks, labeled) {
  const rows = marks.map((_, row) => row);
  const stride = Math.ceil(rows.length / (MARKS + 1));
  const special = [rows.filter((row) => labeled[row]), rows.filter((row) => marks[row].name !== marks[row - 1]?.name)];
  return [...new Set([...rows.filter((row) => row % stride === 0), ...special.filter((some) => some.length <= MARKS).flat()])];
}

export function drawSeries(node, record, context, mark) {
  const { neighbours, plotted } = context;
  const here = neighbours.ids.indexOf(record.id);
  const x = neighbours.ids.map((_, row) => row);
  const labeled = x.map((row) => row !== here && neighbours.labels[row]);
  const marks = x.map((row) => (!labeled[row] && neighbours.unfamiliar[row] ? UNFAMILIAR : mark(labeled[row] || neighbours.states[row])));
  const text = x.map((row) => `${when(neighbours.times[row])}<br>${labeled[row] ? "labeled " : ""}${plain(row === here ? RING.name : marks[row].name)}`);
  const rows = marked(marks, labeled).filter((row) => row !== here);
  const margin = { l: 58, r: 94, t: 0, b: 36 };
  const height = (node.clientHeight - margin.b) / plotted.length;
  const header = Math.min(HEADER / height, 0.5) / plotted.length;
  const span = [-0.01 * x.length - 0.5, 1.02 * x.length];
  const states = banded(context);
  const [traces, shapes] = [[], []];
  const layout = { margin, shapes };
  plotted.forEach((_, place) => {
    const [y, yaxis] = [column(neighbours, place), place ? `y${place + 1}` : "y"];
    const measured = states.filter((state) => state.mean[place] != null);
    const leading = measured.filter((state, rank) => !rank || state.name === context.reference);
    const range = padded([...y, ...leading.flatMap((state) => band(state, place))]);
    const top = 1 - place / plotted.length;
    layout[yaxis.replace("y", "yaxis")] = fixed({ domain: [top - 0.999 / plotted.length, top - header], range, nticks: 4, showgrid: false });
    const names = [];
    for (const state of measured) {
      const [low, high] = [Math.max(band(state, place)[0], range[0]), Math.min(band(state, place)[1], range[1])];
      if (low >= high) continue;
      shapes.push({ type: "rect", layer: "below", xref: "paper", x0: 0, x1: 1, yref: yaxis, y0: low, y1: high, fillcolor: `${state.colour}22`, line: { color: `${state.colour}70`, width: 0.7 } });
      const line = (13 * (range[1] - range[0])) / (height - HEADER);
      const clear = (at) => at > range[0] && at < range[1] && names.every((name) => Math.abs(name.y - at) > 0.99 * line);
      const free = SHIFTS.map((shift) => (low + high) / 2 + shift * line).find(clear);
      if (free != null) names.push({ ...mark(state.name), x: span[1], y: free, size: 8, text: short(state.name) });
    }
    const lone = x.filter((row) => y[row] != null && y[row - 1] == null && y[row + 1] == null); // which no line shows
    const points = [...[...rows, ...lone].map((row) => ({ ...marks[row], x: row, y: y[row], size: labeled[row] ? 12 : 7 })), ...names, { ...RING, x: here, y: y[here] }];
    // Plotly never gives text to a point that was drawn without, so the names keep ids of their own.
    const ids = points.map((point, number) => (point.text ? `name ${names.indexOf(point)}` : String(number)));
    const words = { ids, mode: "markers+text", text: points.map((point) => point.text ?? ""), textposition: "middle right", textfont: { size: 11 } };
    traces.push(
      { x, y, yaxis, text, mode: "lines", line: { color: "#6f7d8c", width: 1.2 }, hovertemplate: "%{y}<br>%{text}<extra></extra>" },
      scatter(points, { yaxis, ...words, hoverinfo: "skip" }),
    );
  });
  const upright = (at, line, more) => ({ type: "line", layer: "below", x0: at, x1: at, yref: "paper", y0: 0, y1: 1 - header, line, ...more });
  shapes.push(upright(here, { color: INK, width: 1 }));
  for (const { x: at, seconds } of pauses(neighbours.times)) {
    const label = { text: ` pause: ${duration(seconds)} `, font: { size: 10, color: MUTED }, textposition: "start", textangle: 0, xanchor: at < x.length / 2 ? "left" : "right", yanchor: "bottom" };
    shapes.push(upright(at, { color: MUTED, width: 1, dash: "dot" }, { label }));
  }
  layout.xaxis = fixed({ range: span, anchor: traces.at(-1).yaxis, showgrid: false, showline: true, linecolor: GRID, ...ticks(neighbours.times) });
  return plot(node, traces, layout);
}

export function drawSpace(node, record, context, mark) {
  const { neighbours, examples, plotted, stream } = context;
  const here = neighbours.ids.indexOf(record.id);
  // With a single feature, each state gets a row, and the record and its neighbours the lowest.
  const flat = plotted.length < 2;
  const rows = [...new Set(examples.labels)];
  const place = ([x, y], label) => ({ x, y: flat ? rows.indexOf(label) + 1 : y });
  const size = examples.ids.length > 40 ? 7 : 10;
  const points = [
    ...neighbours.values.slice(Math.max(0, here - MARKS / 2), here + MARKS / 2).map((values) => ({ ...NEARBY, ...place(values) })),
    ...examples.labels.map((label, row) => ({ ...mark(label), ...place(examples.values[row], label), size, time: examples.times[row] })),
    { ...RING, ...place(neighbours.values[here]) },
  ];
  const text = points.map(({ name, time }) => `${plain(name)}${time ? `<br>${when(time)}` : ""}`);
  const trace = scatter(points, { text, hovertemplate: "%{text}<extra></extra>" });
  const title = (feature) => ({ text: plain(abridged(titled(stream, feature), 34)), font: { size: 11 }, standoff: 4 });
  const byState = { tickvals: [0, ...rows.map((_, row) => row + 1)], ticktext: ["this record", ...rows.map(short)], range: [-0.7, rows.length + 0.7] };
  return plot(node, [trace], {
    margin: { l: flat ? 90 : 62, r: 10, t: 6, b: 38 },
    xaxis: fixed({ title: title(plotted[0]), range: padded(trace.x), nticks: 5, tickangle: 0 }),
    yaxis: fixed(flat ? byState : { title: title(plotted[1]), range: padded(trace.y), nticks: 5 }),
  });
}
