// The history page: one period and one choice of features, shared by the plot and the table and kept in the address.

import { api, element, pageData, toast } from "../app.js";
import { byId, every, fill, latestOnly } from "./dom.js";
import { askPeriod } from "./history-period.js";
import { drawTimeline, fromWall, toWall } from "./history-plot.js";
import { recordTable } from "./history-table.js";
import { chip, marksOf, UNFAMILIAR } from "./marks.js";
import { currentState, troubles } from "./standing.js";
import { ago, count, counted, titled, when } from "./words.js";

const MAX_PLOTTED = 8;
const stream = pageData("stream");
const path = `streams/${stream.slug}`;
const address = new URLSearchParams(location.search);
const active = stream.features.filter((name) => !stream.retired.includes(name));
const asked = address.getAll("feature").filter((name) => stream.features.includes(name));
const view = {
  period: Object.fromEntries([...address].filter(([name]) => ["from", "to"].includes(name))),
  features: asked.length ? asked : active.slice(0, active.length <= 6 ? 6 : 4),
  labeling: false,
};
const table = recordTable(stream, view, address.has("unfamiliar"));
let standing, timeline;
let dragging = false;

const reporting = (action) => (...given) => action(...given).catch((error) => toast(error.message, "danger"));
const query = () => new URLSearchParams([...Object.entries(view.period), ...view.features.map((name) => ["feature", name])]);

const loadPlot = latestOnly(
  () => api("GET", `${path}/history/?${query()}`),
  async (reply) => {
    timeline = reply;
    const mark = marksOf(stream.states);
    const entry = (marked, number) => number > 0 && element("li", {}, chip(marked), element("small", {}, count(number)));
    const stateless = Object.values(timeline.counts).reduce((rest, number) => rest - number, timeline.records - timeline.unfamiliar);
    const known = Object.entries(timeline.counts).map(([name, number]) => entry(mark(name), number));
    fill(byId("legend"), known, entry(UNFAMILIAR, timeline.unfamiliar), entry(mark(null), stateless));
    const thinned = timeline.thinned ? " The plot keeps each state's highest and lowest values; zoom in for every record." : "";
    byId("shown").textContent = timeline.records ? `${counted(timeline.records, "record")}, ${when(timeline.start).slice(0, 16)} to ${when(timeline.end).slice(0, 16)} (${stream.time_zone}).${thinned}` : "No records in this period. Choose All to see the whole history.";
    await plot();
  },
);

const plot = () => drawTimeline(byId("timeline"), timeline, stream, view, { zoom, select, pick });

async function load() {
  history.replaceState(null, "", `?${query()}`);
  await Promise.all([loadPlot(), table.load()]);
}

const zoom = reporting(async (period) => {
  view.period = period;
  table.rewind();
  await load();
});

const pick = reporting(async (time) => {
  const [record] = (await api("GET", `${path}/records/?${new URLSearchParams({ from: time, limit: 1 })}`)).results;
  location.assign(`/${path}/records/${record.id}/`);
});

const select = reporting(async (start, end) => {
  const labeled = await askPeriod(stream, start, end);
  if (!labeled) return plot();
  const undo = reporting(async () => {
    await api("POST", `${path}/events/${labeled.event}/undo/`);
    notice.remove();
    toast(`Took back “${labeled.label}” from ${counted(labeled.records, "record")}.`);
    await refresh(1000);
  });
  const kept = labeled.kept > 0 ? ` ${counted(labeled.kept, "record keeps", "records keep")} a colleague's label.` : "";
  const words = element("span", {}, `Labeled ${counted(labeled.records, "record")} as `, element("strong", {}, labeled.label), `, ${labeled.words}.${kept}`);
  const notice = element("p", { class: "notice good row spread" }, words, element("button", { type: "button", onclick: undo }, "Undo"));
  byId("labeled").prepend(notice);
  byId("labeled").children[3]?.remove();
  await refresh(1000);
});

/** Update the figures, and the plot and table if what they show may have changed. */
async function refresh(wait) {
  if (wait) await api("GET", `${path}/learned/?wait=${wait}`);
  const before = standing;
  [standing] = await api("GET", `overview/?stream=${stream.slug}`);
  fill(byId("state"), currentState(standing), troubles(standing));
  fill(byId("last"), standing.last_record ? ago(standing.last_record) : "–");
  for (const name of ["records", "labels", "queries", "budget_left"]) byId(name).textContent = count(standing[name]);
  byId("scoring").hidden = standing.unscored < 1000;
  byId("scoring").textContent = `Scoring ${counted(standing.unscored, "record")}. The plot and table fill in as that goes on.`;
  byId("first-label").hidden = standing.labels > 0 || !standing.records;
  byId("no-records").hidden = standing.records > 0;
  byId("content").hidden = !standing.records;
  if (!standing.records || (!wait && before?.version === standing.version)) return;
  // New records do not disturb someone who is studying a past period, or about to click a row.
  const routine = !wait && before?.labels === standing.labels && before.records < standing.records;
  if (routine && view.period.to) return;
  if (before) stream.states = await api("GET", `${path}/states/`);
  await (routine && byId("table").matches(":hover") ? loadPlot() : load());
}

function showFeatures() {
  const toggle = (name) =>
    reporting(async (event) => {
      view.features = stream.features.filter((other) => (other === name ? event.target.checked : view.features.includes(other)));
      showFeatures();
      await load();
    });
  const box = (name) => {
    const checked = view.features.includes(name);
    const disabled = view.features.length === (checked ? 1 : MAX_PLOTTED);
    const input = element("input", { type: "checkbox", checked, disabled, onchange: toggle(name), "data-focus": name });
    return element("label", {}, input, titled(stream, name), stream.retired.includes(name) && element("small", {}, " retired"));
  };
  fill(byId("features"), stream.features.length > MAX_PLOTTED && element("small", {}, `Up to ${MAX_PLOTTED} at a time`), stream.features.map(box));
  byId("feature-count").textContent = `Features: ${view.features.length} of ${count(stream.features.length)}`;
}

const shownPeriod = () => [view.period.from ?? timeline.start ?? view.period.to, view.period.to ?? timeline.end ?? view.period.from].map(toWall);

for (const button of document.querySelectorAll("[data-days]")) {
  const days = Number(button.dataset.days);
  button.addEventListener("click", () => zoom(days ? { from: fromWall(toWall(standing.last_record) - days * 864e5) } : {}));
}
byId("zoom-out").addEventListener("click", () => {
  const [start, end] = shownPeriod();
  const more = Math.max(end - start, 1000);
  if (Object.keys(view.period).length) zoom({ from: fromWall(start - more), to: fromWall(end + more) });
});
for (const button of document.querySelectorAll("[data-drag]")) {
  button.addEventListener("click", () => {
    view.labeling = button.dataset.drag === "label";
    for (const other of button.parentNode.children) other.setAttribute("aria-pressed", other === button);
    byId("drag-zoom").hidden = view.labeling;
    byId("drag-label").hidden = !view.labeling;
    plot();
  });
}
byId("type-period")?.addEventListener("click", () => select(...shownPeriod()));
document.addEventListener("click", (event) => event.composedPath().includes(byId("menu")) || byId("menu").removeAttribute("open"));
byId("timeline").addEventListener("pointerdown", () => (dragging = true), true);
for (const ending of ["pointerup", "pointercancel"]) document.addEventListener(ending, () => (dragging = false), true);

showFeatures();
reporting(refresh)();
every(5, () => dragging || byId("period").open || refresh());
