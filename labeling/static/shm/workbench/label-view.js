// The labeling page's panels.

import { element } from "../app.js";
import { byId, fill, update } from "./dom.js";
import { drawSeries, drawSpace } from "./label-plots.js";
import { chip, isUnfamiliar, marksOf, severityBadge } from "./marks.js";
import { abridged, count, counted, measured, percent, unitOf, when } from "./words.js";

const FULL_BAR = 6; // deviations
const KEYS = 10;

const badge = (tone, text) => element("span", { class: `badge ${tone}` }, text);
const link = (href, text, kind) => element("a", { href, class: kind, "data-focus": href }, text);

let redraw = () => {};
new ResizeObserver(([{ target }]) => {
  const stale = target.clientWidth !== target.layout?.width || target.clientHeight !== target.layout?.height;
  if (target.clientWidth && stale) redraw();
}).observe(byId("series"));

export async function showRecord(shown, { answer, plot }) {
  const { record, query, context } = shown;
  const mark = marksOf(context.states);
  if (matchMedia("(max-height: 720px)").matches) context.plotted.splice(2); // Three would be too flat to read.
  // A second opinion is worth most if it is given without seeing the first.
  const blind = query?.kind === "second opinion";
  byId("idle").hidden = true;
  byId("work").hidden = false;
  showQuestion(shown, blind, mark);
  showAnswers(context, mark, answer);
  showDrivers(context, plot);
  showPickers(shown, plot);
  showSimilar(context, mark);
  fill(byId("opinions"), blind ? [] : context.opinions.map(opinion));
  byId("skip").hidden = !query;
  byId("remove").hidden = Boolean(query) || !record.label;
  redraw = async () => {
    await drawSeries(byId("series"), record, context, mark);
    // The record is put on the screen first, and the smaller plot follows a frame later.
    if (!document.hidden) await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    byId("series").dataset.record = record.id;
    await drawSpace(byId("space"), record, context, mark);
  };
  await redraw();
  byId("work").dataset.record = record.id;
}

function showQuestion({ record, query, context }, blind, mark) {
  const { stream, neighbours } = context;
  const period = new URLSearchParams({ from: neighbours.times[0], to: neighbours.times.at(-1) });
  fill(
    byId("subject"),
    element("time", {}, when(record.time)),
    element("small", {}, stream.time_zone),
    query?.urgent && badge("danger", "urgent"),
    blind && badge("", "second opinion"),
    isUnfamiliar(context.novelty) && badge("warning", "unfamiliar"),
  );
  const origin = location.pathname.startsWith("/streams/") ? "Show in the history" : `${stream.structure_name} / ${stream.name}`;
  fill(byId("origin"), link(`/streams/${stream.slug}/?${period}`, origin));
  const standing = record.label ? ["Labeled ", chip(mark(record.label)), "."] : ["This record has no label."];
  fill(byId("reason"), query ? [element("strong", {}, "Why this record: "), context.reason ?? query.reason] : standing);
  byId("budget").textContent = query ? `Budget left: ${count(stream.budget_left)}` : "Costs no budget";
  byId("instructions").hidden = !stream.instructions;
  byId("instructions").lastElementChild.textContent = stream.instructions;
}

function showAnswers({ states, novelty }, mark, answer) {
  const canLabel = "canLabel" in byId("bench").dataset;
  const rows = states.map((state, place) => {
    // Shared out so that the states and the novelty add up to one. "99% frost" would mislead beside "84% unknown".
    const chance = state.probability == null ? null : state.probability * (1 - novelty);
    const key = canLabel && place < KEYS && String((place + 1) % KEYS);
    const pressable = { type: "button", onclick: () => answer(state.name), "aria-keyshortcuts": key, "data-focus": state.id };
    return element(
      canLabel ? "button" : "div",
      { class: "answer", title: state.name, ...(canLabel && pressable) },
      canLabel && element("kbd", { class: !key && "blank" }, key || "0"),
      element("span", { class: "name" }, chip(mark(state.name)), severityBadge(state.severity)),
      element("span", { class: "chance" }, percent(chance)),
      element("span", { class: "bar", style: `width:${100 * chance}%;background:${state.colour}` }),
    );
  });
  // Rows keep their places, as the keys do, unless there are so many that the likeliest could be out of sight.
  const places = [...states.keys()].sort((one, other) => (states.length > KEYS ? states[other].probability - states[one].probability : 0));
  const first = canLabel ? "No state has a name yet. Type what the structure was like at this time, such as “normal”." : "No state has a name yet.";
  fill(byId("answers"), rows.length ? places.map((place) => rows[place]) : element("p", { class: "muted" }, first));
  byId("answers").classList.toggle("many", rows.length > 6);
  byId("other").placeholder = states.length > KEYS ? "Type any state" : "Name a new state";
  byId("novelty").hidden = novelty == null;
  byId("novelty").classList.toggle("high", isUnfamiliar(novelty));
  byId("novelty").lastElementChild.textContent = percent(novelty);
  fill(byId("known"), states.map((state) => element("option", { value: state.name })));
}

const reading = (stream, feature, value, spread) => (value == null ? "missing" : `${measured(value, spread)} ${unitOf(stream, feature)}`);

function showDrivers(context, plot) {
  byId("reference").textContent = context.reference ? `deviations from ${abridged(context.reference, 16)}` : "";
  const rows = context.drivers.map(({ feature, value, spread, deviation }) => {
    const features = [feature, ...context.plotted.filter((name) => name !== feature)].slice(0, context.plotted.length);
    const size = Math.abs(deviation);
    const bar = `width:${50 * Math.min(size / FULL_BAR, 1)}%;${deviation < 0 ? "right" : "left"}:50%`;
    const amount = `${deviation < 0 ? "−" : "+"}${size < 100 ? size.toFixed(1) : size < 1000 ? size.toFixed(0) : "999+"}`;
    const name = { type: "button", class: "quiet", title: `Plot ${feature}`, onclick: () => plot(features), "data-focus": feature };
    return element(
      "tr",
      { class: size >= 2 && "notable" },
      element("th", { scope: "row" }, element("button", name, abridged(feature, 16))),
      element("td", { class: "number" }, reading(context.stream, feature, value, spread)),
      element("td", { class: "gauge" }, deviation != null && element("div", {}, element("span", { style: bar }))),
      element("td", { class: "number" }, deviation == null ? "" : amount),
    );
  });
  fill(byId("drivers"), rows);
}

function showPickers({ record, context }, plot) {
  const { stream, plotted, neighbours, drivers } = context;
  const offered = stream.features.filter((name) => !stream.retired.includes(name));
  const seen = neighbours.values[neighbours.ids.indexOf(record.id)];
  // The lists can be long, so they are built again only for other features.
  if (byId("pickers").dataset.features !== JSON.stringify(offered) || byId("pickers").children.length !== plotted.length) {
    const select = (place) => element("select", { "aria-label": `Feature in plot ${place + 1}` }, offered.map((name) => new Option(name, name)));
    fill(byId("pickers"), plotted.map((_, place) => element("div", {}, select(place), element("strong"), element("small", {}, "after the baseline"))));
    byId("pickers").dataset.features = JSON.stringify(offered);
  }
  plotted.forEach((feature, place) => {
    const [select, value, residual] = byId("pickers").children[place].children;
    select.value = feature;
    select.onchange = () => {
      select.blur();
      plot(plotted.map((name, other) => (other === place ? select.value : name)));
    };
    value.textContent = reading(stream, feature, seen[place], drivers.find((driver) => driver.feature === feature)?.spread);
    residual.hidden = !stream.compensated || seen[place] === record.values[feature];
  });
}

function showSimilar({ stream, similar }, mark) {
  const closeness = (distance) => (distance < 1.5 ? "close" : distance < 3 ? "fairly close" : "far");
  const items = similar.map(({ id, time, label, distance }) => {
    const to = { href: `/streams/${stream.slug}/records/${id}/`, title: `${label}, ${distance.toFixed(1)} deviations away` };
    const date = element("small", {}, when(time).slice(0, 16));
    return element("li", {}, element("a", to, chip({ ...mark(label), name: abridged(label, 24) }), date, element("small", {}, closeness(distance))));
  });
  fill(byId("similar"), items.length ? items : element("li", { class: "muted" }, "None yet. They appear here as you label."));
}

const opinion = ({ user, time, label, note, stands }) =>
  element(
    "li",
    {},
    element(stands ? "strong" : "span", {}, label ?? "label removed"),
    element("small", {}, ` ${user ?? "imported"}, ${when(time).slice(0, 16)}`),
    note && element("q", {}, note),
  );

/** Say why there is nothing to label, and what to do about it. `rows` is the overview, or null if it is unknown. */
export function showIdle(rows, slug) {
  const [title, text, ...links] = rows ? whyIdle(rows, slug) : ["The next query could not be loaded", "This page keeps trying."];
  byId("work").hidden = true;
  delete byId("work").dataset.record;
  byId("idle").hidden = false;
  const buttons = links.filter(Boolean).map(([href, words], place) => link(href, words, place ? "button" : "button primary"));
  update(byId("idle"), element("h2", {}, title), element("p", {}, text), element("div", { class: "row" }, buttons));
}

function whyIdle(rows, slug) {
  const admin = "canAdmin" in byId("bench").dataset;
  const fed = rows.filter((row) => row.records);
  const spent = fed.filter((row) => !row.budget_left);
  const page = `/streams/${slug}/`;
  const elsewhere = slug ? [page, "Open the history"] : ["/", "Open the overview"];
  const free = "Labeling a record or a period from a stream's history costs nothing.";
  if (!fed.length) {
    return ["No records yet", "Queries appear here once a sensor sends records or a file is imported.", slug ? [`${page}files/`, "Import a file"] : elsewhere];
  }
  if (spent.length === fed.length) {
    const topUp = admin && slug && [`${page}settings/#budget`, "Top up the budget"];
    return ["No budget left", `${slug ? spent[0].budget_returns : ""} ${admin ? "You" : "An admin"} can top it up. ${free}`, topUp, elsewhere];
  }
  if (fed.some((row) => row.unscored > 100)) return ["Still reading the records", "Queries appear here as soon as they are scored.", elsewhere];
  if (fed.some((row) => row.queries)) return ["Nothing for you just now", `The open queries are with your colleagues. ${free}`, elsewhere];
  const blocked = spent.length ? ` ${counted(spent.length, "stream has", "streams have")} no budget left.` : "";
  return ["Nothing worth asking", `The model is saving its budget for a change. A new query appears here by itself.${blocked} ${free}`, elsewhere];
}
