// The history, a row per feature, with the labels above and the novelty below.

import { axis, draw, GRID, MUTED, plain } from "../plots.js";
import { marksOf, UNFAMILIAR } from "./marks.js";
import { clock, counted, titled } from "./words.js";

// Plotly knows no time zones, so it is given the stream's clock time. "Wall" times are that, in milliseconds.
export function toWall(text) {
  const time = clock(text).replace(" ", "T");
  return Date.parse(`${time}${"0000-01-01T00:00:00".slice(time.length)}Z`);
}
export const fromWall = (wall) => new Date(wall).toISOString().slice(0, -1);

const TITLE = 24; // pixels above each row
const MARGIN = { l: 64, r: 12, t: 0, b: 40 };

function byState(series, mark, yaxis, size, hover) {
  const traces = new Map();
  series.states.forEach((state, row) => {
    const key = series.unfamiliar[row] ? UNFAMILIAR : state;
    if (!traces.has(key)) {
      const { name, colour, symbol } = key === UNFAMILIAR ? key : mark(state);
      const hovertemplate = `%{x|%Y-%m-%d %H:%M:%S}<br>%{meta}<br>${hover}<extra></extra>`;
      const look = { marker: { color: colour, symbol, size }, unselected: { marker: { opacity: 1 } } };
      traces.set(key, { x: [], y: [], customdata: [], yaxis, mode: "markers", meta: plain(name), hovertemplate, ...look });
    }
    const trace = traces.get(key);
    trace.x.push(clock(series.times[row]));
    trace.y.push(series.values[row]);
    trace.customdata.push(series.times[row]);
  });
  return [...traces.values()];
}

export async function drawTimeline(node, timeline, stream, view, { zoom, select, pick }) {
  const mark = marksOf(stream.states);
  const features = view.features.filter((name) => Object.hasOwn(timeline.features, name));
  const size = timeline.records > 400 ? 4.5 : 7;
  const labels = byState(timeline.labels, mark, "y", 10, "%{text}");
  for (const trace of labels) Object.assign(trace, { text: trace.y.map((number) => counted(number, "label")), y: trace.y.map(() => 0), cliponaxis: false });
  const rows = [
    { title: labels.length ? "Labels" : "Labels: none in this period", height: 16, look: { visible: false, range: [-1, 1] } },
    ...features.map((name) => ({ title: titled(stream, name), height: Math.max(68, 260 / features.length), series: timeline.features[name] })),
  ];
  if (timeline.novelty.times.length) {
    rows.push({ title: "Novelty: the chance that a record is in no known state", height: 44, series: timeline.novelty, look: { range: [-0.1, 1.1], tickvals: [0, 1], tickformat: ".0%" } });
  }
  const total = rows.reduce((sum, row) => sum + TITLE + row.height, 0);
  const [traces, annotations, layout] = [[...labels], [], {}];
  let top = 1;
  rows.forEach(({ title, height, series, look }, place) => {
    const number = place ? place + 1 : "";
    top -= TITLE / total;
    layout[`yaxis${number}`] = { domain: [Math.max(0, top - height / total), top], fixedrange: true, gridcolor: GRID, zeroline: false, nticks: 4, exponentformat: "e", tickfont: { size: 11, color: MUTED }, ...look };
    annotations.push({ text: `<b>${plain(title)}</b>`, xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom", showarrow: false });
    top -= height / total;
    if (!series) return;
    const yaxis = `y${number}`;
    if (series === timeline.novelty) {
      traces.push({ x: series.times.map(clock), y: series.values, yaxis, mode: "lines", fill: "tozeroy", line: { color: MUTED, width: 1 }, fillcolor: "#56637326", hovertemplate: "%{x|%Y-%m-%d %H:%M:%S}<br>novelty %{y:.0%}<extra></extra>" });
    } else {
      traces.push({ x: series.times.map(clock), y: series.values, yaxis, mode: "lines", line: { color: "#cfd6de", width: 1 }, hoverinfo: "skip" }, ...byState(series, mark, yaxis, size, "%{y}"));
    }
  });
  const [start, end] = [view.period.from ?? timeline.start ?? view.period.to, view.period.to ?? timeline.end ?? view.period.from].map(toWall);
  const spare = (end - start) / 150 || 1000;
  const range = [fromWall(start - spare), fromWall(end + spare)];
  const fresh = !node.on;
  node.style.height = `${total + MARGIN.b}px`;
  await draw(
    node,
    traces,
    {
      ...layout,
      annotations,
      margin: MARGIN,
      height: total + MARGIN.b,
      showlegend: false,
      hovermode: "closest",
      dragmode: view.labeling ? "select" : "zoom",
      selectdirection: "h",
      selections: [],
      xaxis: axis("", { type: "date", range, anchor: `y${rows.length}`, automargin: false }),
    },
    { doubleClick: false, showTips: false, showAxisDragHandles: false },
  );
  if (!fresh) return;
  node.on("plotly_relayout", (change) => "xaxis.range[0]" in change && zoom({ from: fromWall(toWall(change["xaxis.range[0]"])), to: fromWall(toWall(change["xaxis.range[1]"])) }));
  node.on("plotly_selected", (selection) => selection?.range?.x && select(...selection.range.x.map(toWall).sort((one, other) => one - other)));
  node.on("plotly_doubleclick", () => zoom({}));
  node.on("plotly_click", ({ points }) => !view.labeling && points[0].customdata && pick(points[0].customdata));
}
