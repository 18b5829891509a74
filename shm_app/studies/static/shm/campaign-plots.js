// A campaign's plots. A row holds the factors and then the measured columns.
import { element } from "./app.js";
import { ACCENT, DANGER, INK, MUTED, axis, draw, plain } from "./plots.js";

const PROPOSED = "#d55e00";
const SAFE = "#bfe5cc";
const SYMBOLS = { midpoint: "x", perturbation: "cross", forest: "diamond", gap: "square", repeat: "square-open" };
const LEVEL_COLOURS = [ACCENT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", MUTED];

const column = (rows, position) => rows.map((row) => (typeof row[position] === "string" ? plain(row[position]) : row[position]));
const points = (rows, x, y, more) => ({ x: column(rows, x), y: column(rows, y), mode: "markers", ...more });

/** A labelled menu in `menus`, unless there is nothing to choose. */
function menu(menus, label, choices, chosen, onchange) {
  const options = choices.map(([value, name]) => element("option", { value, selected: value === chosen }, name));
  const select = element("select", { onchange }, options);
  if (choices.length > 1) menus.append(element("label", {}, element("small", {}, `${label} `), select));
  return () => Number(select.value);
}

function results(data, x, y, response) {
  const shown = data.measured[response];
  const position = data.factors.length + response;
  if (!shown || !data.rows.length) return [points(data.rows, x, y, { name: "Run", marker: { color: MUTED, size: 6 } })];
  if (shown.nominal) {
    return [...Map.groupBy(data.rows, (row) => row[position] ?? "no result")].map(([level, rows], index) =>
      points(rows, x, y, { name: plain(level), marker: { color: LEVEL_COLOURS[index % LEVEL_COLOURS.length], size: 7 } }),
    );
  }
  const colorbar = { title: { text: plain(shown.name), side: "right" }, thickness: 12, outlinewidth: 0 };
  const marker = { color: column(data.rows, position), colorscale: "Viridis", colorbar, size: 7 };
  return [points(data.rows, x, y, { name: "Run", marker, hovertemplate: "%{x}, %{y}: %{marker.color}<extra></extra>" })];
}

export function drawRuns(node, menus, data) {
  const names = [...data.factors, ...data.measured].map(({ name }, position) => [position, name]);
  const choices = data.factors.length > 1 ? names.slice(0, data.factors.length) : names;
  const [first, second = data.measured.length ? 1 : 0] = data.strongest;
  const x = menu(menus, "Across", choices, first, redraw);
  const y = menu(menus, "Up", choices, second, redraw);
  const colour = menu(menus, "Colour", data.measured.map(({ name }, position) => [position, name]), 0, redraw);
  function redraw() {
    const proposed = [...Map.groupBy(data.proposed, (run) => run.reason.split(" ")[0])].map(([reason, runs]) =>
      points(runs.map((run) => run.values), x(), y(), {
        name: `Proposed: ${reason}`,
        marker: { color: PROPOSED, symbol: SYMBOLS[reason] ?? "star", size: 8 },
      }),
    );
    const titled = (position) => axis(names[position][1], { type: data.factors[position]?.levels.length ? "category" : "-" });
    draw(node, [...results(data, x(), y(), colour()), ...proposed], { xaxis: titled(x()), yaxis: titled(y()), showlegend: true });
  }
  redraw();
}

export function drawRegion(node, menus, data) {
  const others = data.factors.map(({ name }, position) => [position, name]).slice(1);
  const up = menu(menus, "Up", others, 1, redraw);
  const bounded = ({ name, low, high }) => axis(name, { range: [low - (high - low) / 50, high + (high - low) / 50] });
  function redraw() {
    // With one input, the output takes the second axis and the region is a band.
    const y = others.length ? up() : 1;
    const traces = [];
    const region = data.regions.find(({ input }) => input === up());
    if (region) {
      const outputs = column(data.rows, 1).filter((value) => value !== null);
      const z = region.risks.map((row) => row.map((risk) => (risk < data.alpha ? 1 : null)));
      const cells = others.length ? { y: region.y } : { y: [Math.min(...outputs), Math.max(...outputs)] };
      const look = { colorscale: [[0, SAFE], [1, SAFE]], showscale: false, hoverinfo: "skip" };
      traces.push({ type: "heatmap", x: region.x, z, ...cells, ...look });
      traces.push({ x: [null], y: [null], mode: "markers", name: "Safe region", marker: { color: SAFE, symbol: "square", size: 14 } });
    }
    const unsafe = data.rows.filter((_, row) => data.margins[row] < 0);
    traces.push(points(data.rows, 0, y, { name: "Logged", mode: "lines+markers", marker: { color: MUTED, size: 4 }, line: { width: 0.5 } }));
    traces.push(points(unsafe, 0, y, { name: "Unsafe", marker: { color: DANGER, symbol: "x", size: 9 } }));
    if (data.proposed.length) {
      const ramp = [data.rows.at(-1), ...data.proposed.map((run, point) => [...run.values, data.forecast.output[point]])];
      traces.push(points(ramp, 0, y, { name: "Next ramp", mode: "lines+markers", marker: { color: PROPOSED, size: 8 } }));
    }
    traces.push(points(data.rows.slice(-1), 0, y, { name: "Now", marker: { color: INK, size: 10 } }));
    const yaxis = others.length ? bounded(data.factors[y]) : axis(data.measured[0].name);
    draw(node, traces, { xaxis: bounded(data.factors[0]), yaxis, showlegend: true });
  }
  redraw();
}

export function drawMargin(node, data) {
  const x = data.margins.map((_, row) => data.count - data.margins.length + row + 1);
  const traces = [{ x, y: data.margins, name: "Measured", mode: "lines+markers", marker: { color: MUTED, size: 4 }, line: { width: 1 } }];
  if (data.proposed.length) {
    traces.push({
      x: data.proposed.map((_, point) => data.count + point + 1),
      y: data.forecast.safety,
      error_y: { array: data.forecast.safety_spread.map((spread) => 2 * spread), thickness: 1, width: 2 },
      name: "Expected on the next ramp",
      mode: "markers",
      marker: { color: PROPOSED, size: 6 },
    });
  }
  const limit = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 0, y1: 0, line: { color: DANGER, width: 1.5, dash: "dash" } };
  draw(node, traces, { xaxis: axis("Point"), yaxis: axis("Margin (below 0 is unsafe)", { rangemode: "tozero" }), shapes: [limit], showlegend: true });
}
