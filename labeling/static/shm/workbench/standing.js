// A stream's state and troubles, as the overview and the history page both show them.

import { element } from "../app.js";
import { severityBadge } from "./marks.js";
import { counted, percent } from "./words.js";

export function currentState(row) {
  if (!row.state) return [element("span", { class: "muted" }, row.records ? "No state named yet" : "No records yet")];
  const { name, colour, severity, probability } = row.state;
  const state = element("span", { class: "state" }, element("span", { class: "swatch", style: `background:${colour}` }), name);
  if (row.novel) {
    const nearest = element("small", {}, `nearest: ${name}`);
    return [element("span", { class: "badge warning" }, "Unlike any known state"), nearest, severityBadge(severity)];
  }
  return [state, element("small", {}, probability == null ? "labeled" : percent(probability)), severityBadge(severity)];
}

export const troubles = (row) => [
  row.alerts > 0 && element("a", { class: "badge danger", href: `/alerts/?stream=${row.slug}`, "data-focus": `alerts ${row.slug}` }, counted(row.alerts, "alert")),
  row.silent && element("span", { class: "badge warning" }, "sensor silent"),
  row.failing && element("span", { class: "badge danger" }, "scoring fails"),
];
