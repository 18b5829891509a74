// The prognosis pages: reliability plots, a stream's trend, and the forms for a model.

import { api, pageData, toast } from "./app.js";
import { ACCENT, DANGER, MUTED, axis, draw } from "./plots.js";

const shares = (title) => axis(title, { range: [-0.03, 1.03], tickformat: ".0%", fixedrange: true });

for (const node of document.querySelectorAll("[data-reliability]")) {
  const { before, after } = pageData(node.dataset.reliability);
  const curve = (name, bins, color) => ({
    name,
    x: bins.predicted,
    y: bins.observed,
    text: bins.counts,
    mode: "lines+markers",
    line: { color },
    hovertemplate: "Said %{x}, and %{y} of %{text} records were followed by a failure<extra></extra>",
  });
  draw(node, [curve("Before calibration", before, "#e69f00"), curve("Calibrated", after, ACCENT)], {
    xaxis: shares("Predicted probability"),
    yaxis: shares("Share that failed"),
    shapes: [{ type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: MUTED, width: 1, dash: "dot" } }],
  });
}

const trend = document.getElementById("trend");
if (trend) {
  const { time, probability } = pageData("trend-data");
  const y = trend.dataset.level / 100;
  const line = { color: DANGER, width: 1, dash: "dash" };
  draw(trend, [{ name: "Probability", x: time, y: probability, mode: "lines+markers", marker: { size: 4 } }], {
    xaxis: axis("", { type: "date" }),
    yaxis: shares("Probability of failure"),
    showlegend: true,
    shapes: [{ type: "line", name: "Alert threshold", showlegend: true, xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line }],
  });
}

const source = document.getElementById("source");
function showSource() {
  for (const fields of document.querySelectorAll("[data-source]")) {
    fields.hidden = fields.disabled = fields.dataset.source !== source.value;
  }
}
if (source) {
  source.addEventListener("change", showSource);
  showSource();
}

// People think in percent, and the API in probabilities.
for (const form of document.querySelectorAll("form[data-threshold]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    api("PATCH", form.dataset.threshold, { threshold: form.elements.percent.value / 100 }).then(
      () => {
        sessionStorage.setItem("toast", "The threshold is saved.");
        location.reload();
      },
      (error) => toast(error.message, "danger"),
    );
  });
}

// Only the table is replaced, so that a form being filled in is left alone.
while (document.querySelector("#fleet[data-updating]")) {
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const page = await fetch(location.href).then((response) => response.text(), () => "");
  const fleet = new DOMParser().parseFromString(page, "text/html").getElementById("fleet");
  if (fleet) document.getElementById("fleet").replaceWith(fleet);
}
