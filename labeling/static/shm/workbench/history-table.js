// The record table under the history. The server filters and sorts.

import { api, element, toast } from "../app.js";
import { byId, fill, latestOnly } from "./dom.js";
import { chip, isUnfamiliar, marksOf } from "./marks.js";
import { count, measured, percent, titled, when } from "./words.js";

const PAGE = 25;
const MAX_OFFSET = 10000;

export function recordTable(stream, view, unfamiliar) {
  const order = { sort: "time", descending: true, offset: 0 };
  let offered = "";
  byId("only-unfamiliar").checked = unfamiliar;

  function offerStates() {
    const names = stream.states.map((state) => state.name);
    if (offered === JSON.stringify(names)) return;
    offered = JSON.stringify(names);
    const choices = {
      "only-state": [["Any state", {}], ...names.map((state) => [state, { state }])],
      "only-label": [["Labeled or not", {}], ["Labeled", { labeled: true }], ["Not labeled", { labeled: false }], ...[...names, "cannot tell", "bad data"].map((label) => [`Labeled ${label}`, { label }])],
    };
    for (const [id, options] of Object.entries(choices)) {
      const chosen = byId(id).value;
      fill(byId(id), options.map(([text, filter]) => new Option(text, JSON.stringify(filter), false, JSON.stringify(filter) === chosen)));
    }
  }

  function heading(text, sort, kind) {
    const sorted = order.sort === sort;
    const onclick = () => change({ sort, descending: !(sorted && order.descending), offset: 0 });
    const arrow = element("span", { "aria-hidden": "true" }, sorted ? (order.descending ? "↓" : "↑") : "↕");
    const button = element("button", { type: "button", class: "quiet", onclick, "data-focus": sort }, text, arrow);
    return element("th", { scope: "col", class: kind, "aria-sort": sorted && (order.descending ? "descending" : "ascending") }, button);
  }

  function show({ count: total, results }) {
    const mark = marksOf(stream.states);
    const number = (content) => element("td", { class: "number" }, content);
    const named = (name) => element("td", {}, name ? chip(mark(name)) : "–");
    // Enough digits to tell this page's values apart, and never fewer than four.
    const spreads = view.features.map((name) => {
      const values = results.map((record) => record.values[name]).filter((value) => value != null);
      return Math.min(Math.max(...values) - Math.min(...values), Math.max(...values.map(Math.abs)) / 500);
    });
    const row = (record) =>
      element(
        "tr",
        {},
        element("td", {}, element("a", { href: `/streams/${stream.slug}/records/${record.id}/`, "data-focus": record.id }, when(record.time))),
        named(record.state),
        number(percent(record.probability)),
        number(isUnfamiliar(record.novelty) ? element("span", { class: "badge warning" }, `unfamiliar ${percent(record.novelty)}`) : percent(record.novelty)),
        named(record.label),
        view.features.map((name, place) => number(record.values[name] == null ? element("small", {}, "missing") : measured(record.values[name], spreads[place]))),
      );
    const plain = (text) => element("th", { scope: "col" }, text);
    const headings = [heading("Time", "time"), plain("State"), heading("Probability", "probability", "number"), heading("Novelty", "novelty", "number"), plain("Label")];
    const features = view.features.map((name) => heading(titled(stream, name), `values.${name}`, "number"));
    fill(byId("table"), element("thead", {}, element("tr", {}, headings, features)), element("tbody", {}, results.map(row)));
    byId("no-rows").hidden = total > 0;
    byId("rows").textContent = total ? `${count(order.offset + 1)}–${count(order.offset + results.length)} of ${count(total)}` : "";
    byId("previous").disabled = !order.offset;
    byId("next").disabled = order.offset + PAGE >= total || order.offset + PAGE > MAX_OFFSET;
  }

  const load = latestOnly(() => {
    offerStates();
    const filters = { ...JSON.parse(byId("only-state").value), ...JSON.parse(byId("only-label").value), unfamiliar: byId("only-unfamiliar").checked };
    return api("GET", `streams/${stream.slug}/table/?${new URLSearchParams({ ...view.period, ...filters, ...order, limit: PAGE })}`);
  }, show);

  function change(settings) {
    Object.assign(order, settings);
    load().catch((error) => toast(error.message, "danger"));
  }

  byId("filters").addEventListener("change", () => change({ offset: 0 }));
  byId("previous").addEventListener("click", () => change({ offset: order.offset - PAGE }));
  byId("next").addEventListener("click", () => change({ offset: order.offset + PAGE }));
  return { load, rewind: () => (order.offset = 0) };
}
