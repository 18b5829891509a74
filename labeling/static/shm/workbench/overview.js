// Every structure and stream, worst first, kept up to date.

import { api, element, pageData, toast } from "../app.js";
import { byId, every, update } from "./dom.js";
import { currentState, troubles } from "./standing.js";
import { ago, count, counted, when } from "./words.js";

const SHOWN = 100;
const scope = pageData("scope");
const labelable = new Set(scope.labelable);
let rows = [];
let shown = SHOWN;

const link = (href, text, more = {}) => element("a", { href, "data-focus": href, ...more }, text);
const cell = (kind, ...children) => element("td", { class: kind }, ...children);
const severe = (row) => ["severe", "failure"].includes(row.state?.severity);
const troubled = (row) => severe(row) || row.novel || row.silent || row.failing || row.alerts > 0;

function streamRow(row) {
  const page = `/streams/${row.slug}/`;
  const toLabel = { class: "button", "aria-label": `Label ${row.name}` };
  return element(
    "tr",
    { class: severe(row) ? "severe" : troubled(row) && "troubled" },
    element("th", { scope: "row" }, link(page, row.name)),
    cell(null, element("div", { class: "row" }, ...currentState(row), ...troubles(row))),
    cell("number", row.unfamiliar ? link(`${page}?unfamiliar`, count(row.unfamiliar)) : row.state ? "0" : "–"),
    cell("number", row.urgent > 0 && element("span", { class: "badge warning" }, "urgent"), " ", count(row.queries)),
    cell("number", row.budget_left || !row.records ? count(row.budget_left) : element("span", { class: "badge", title: row.budget_returns }, "none")),
    cell("moment", row.last_record ? [ago(row.last_record), element("small", {}, when(row.last_record).slice(0, 16))] : "–"),
    cell("number", row.queries > 0 && labelable.has(row.structure) && link(`${page}label/`, "Label", toLabel)),
  );
}

function show() {
  const sought = byId("search").value.trim().toLowerCase();
  const matching = rows.filter((row) => `${row.structure_name} ${row.name} ${row.slug} ${row.state?.name ?? ""}`.toLowerCase().includes(sought));
  const structures = new Map();
  for (const row of matching.slice(0, shown)) structures.set(row.structure, [...(structures.get(row.structure) ?? []), row]);
  const bodies = [...structures].map(([slug, members]) => {
    const heading = element("th", { colspan: 7, scope: "rowgroup" }, link(`/structures/${slug}/`, members[0].structure_name));
    return element("tbody", {}, !scope.structure && element("tr", { class: "structure" }, heading), members.map(streamRow));
  });
  update(byId("streams"), byId("streams").tHead, bodies);
  byId("no-match").hidden = matching.length > 0;
  byId("more").hidden = matching.length <= shown;
  byId("more").textContent = `Show more (${count(matching.length - shown)} left)`;

  const sum = (part) => rows.reduce((total, row) => total + Number(part(row)), 0);
  byId("total-streams").textContent = count(rows.length);
  byId("total-troubled").textContent = count(sum(troubled));
  byId("total-alerts").textContent = count(sum((row) => row.alerts));
  byId("total-queries").textContent = count(sum((row) => row.queries));
  const mine = sum((row) => labelable.has(row.structure) && row.queries);
  byId("start").hidden = !mine || Boolean(scope.structure);
  byId("start").textContent = `Answer ${counted(mine, "query", "queries")}`;
}

async function load() {
  rows = await api("GET", scope.structure ? `overview/?structure=${scope.structure}` : "overview/");
  show();
}

byId("search").addEventListener("input", show);
byId("more").addEventListener("click", () => {
  shown += SHOWN;
  show();
});
load().catch((error) => toast(error.message, "danger"));
every(3, load);
