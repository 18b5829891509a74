// Measured against expected, and the residual. Zooming either plot fetches that span for both.

import { api, pageData, toast } from "./app.js";
import { ACCENT, DANGER, MUTED, axis, draw } from "./plots.js";

const { stream, features, period } = pageData("baseline");
const picker = document.getElementById("feature");
const plots = ["measured", "residual"].map((id) => document.getElementById(id));
// Plotly knows no time zones, so it is given the stream's wall-clock times.
const wallClock = (time) => time.replace(/[+-]\d\d:\d\d$/, "");
let span = null;
let latest = 0;

async function show() {
  const feature = features[picker.selectedIndex];
  const turn = ++latest;
  const query = new URLSearchParams({ feature: feature.name, ...(span && { from: span[0], to: span[1] }) });
  const series = await api("GET", `streams/${stream}/baseline/residuals/?${query}`);
  if (turn !== latest) return;
  document.getElementById("thinned").hidden = !series.thinned;

  const x = series.time.map(wallClock);
  const dots = (name, y, color) => ({ name, x, y, mode: "markers", marker: { size: 4, color } });
  const residuals = (outside) => series.residual.map((value, row) => (series.outside[row] === outside ? value : null));
  const [x0, x1] = period.map(wallClock);
  const healthy = { type: "rect", yref: "paper", x0, x1, y0: 0, y1: 1, fillcolor: "#e4f4ea", line: { width: 0 }, layer: "below" };
  const limit = (y) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: { color: MUTED, width: 1, dash: "dot" } });
  const unit = feature.unit ? ` (${feature.unit})` : "";
  const layout = (title, shapes) => ({
    xaxis: axis("", { type: "date", range: span ?? [x[0], x.at(-1)] }),
    yaxis: axis(title + unit, { fixedrange: true, automargin: false }),
    margin: { l: 72, r: 12, t: 28, b: 40 },
    showlegend: true,
    shapes,
  });
  await draw(
    plots[0],
    [dots("Measured", series.measured, ACCENT), { name: "Expected", x, y: series.expected, mode: "lines", line: { color: "#e69f00", width: 1 } }],
    layout(feature.name, [{ ...healthy, name: "Healthy period", showlegend: true }]),
    { doubleClick: "autosize" },
  );
  await draw(
    plots[1],
    [dots("Residual", residuals(false), ACCENT), dots("Conditions outside the fitted range", residuals(true), DANGER)],
    layout("Residual", [healthy, limit(3 * feature.residual_spread), limit(-3 * feature.residual_spread)]),
    { doubleClick: "autosize" },
  );
}

const refresh = () => show().catch((error) => toast(error.message, "danger"));

function zoomed(change) {
  // Plotly drops the parts of a time that are zero, down to the bare date.
  const whole = (time) => time.replace(" ", "T") + "0000-01-01T00:00:00".slice(time.length);
  if (change["xaxis.autorange"]) span = null;
  else if ("xaxis.range[0]" in change) span = [change["xaxis.range[0]"], change["xaxis.range[1]"]].map(whole);
  else return;
  refresh();
}

picker.addEventListener("change", refresh);
await refresh();
for (const plot of plots) plot.on?.("plotly_relayout", zoomed);
