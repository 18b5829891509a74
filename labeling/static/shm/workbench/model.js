// The model page: how good the model is, what it takes each state to be, and which labels deserve a second look.

import { api, element, pageData, toast } from "../app.js";
import { ACCENT, axis, draw, MUTED } from "../plots.js";
import { byId, fill } from "./dom.js";
import { chip, marksOf, severityBadge } from "./marks.js";
import { count, counted, measured, percent, titled, when } from "./words.js";

const stream = pageData("stream");
const mark = marksOf(stream.states);
const share = (title) => axis(title, { range: [-0.03, 1.05], tickformat: ".0%", fixedrange: true });
const whole = (value) => `${Math.round(100 * value)}%`;
const cell = (...children) => element("td", {}, ...children);
const head = (...cells) => element("thead", {}, element("tr", {}, cells.flat().map((content) => element("th", { scope: "col" }, content))));

/** Each section has a part for when there is something to show, and one that says why there is not. */
function section(id, filled) {
  byId(id).querySelector("[data-filled]").hidden = !filled;
  byId(id).querySelector("[data-empty]").hidden = Boolean(filled);
  return filled;
}

function showAccuracy({ labels, estimate, low, high }) {
  fill(byId("estimate"), whole(estimate.at(-1)), element("small", {}, `likely ${whole(low.at(-1))} to ${whole(high.at(-1))}`));
  const edge = { x: labels, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const traces = [
    { ...edge, y: low, showlegend: false },
    { ...edge, y: high, fill: "tonexty", fillcolor: `${ACCENT}22`, name: "95% interval" },
    { x: labels, y: estimate, mode: labels.length > 30 ? "lines" : "lines+markers", line: { color: ACCENT }, name: "right, of the last 30 labels", hovertemplate: "%{y:.0%} after %{x} labels<extra></extra>" },
  ];
  const ticks = labels.length < 8 ? { dtick: 1 } : {};
  draw(byId("accuracy-plot"), traces, { xaxis: axis("Labels spent", { fixedrange: true, tickformat: ",d", ...ticks }), yaxis: share("Accuracy") });
}

function showReliability({ predicted, observed, counts }) {
  const size = counts.map((number) => 8 + 16 * Math.sqrt(number / Math.max(...counts)));
  const traces = [
    { x: [0, 1], y: [0, 1], mode: "lines", line: { color: MUTED, dash: "dot", width: 1 }, name: "as sure as it should be", hoverinfo: "skip" },
    { x: predicted, y: observed, mode: "markers+text", text: counts.map(count), textposition: "middle left", marker: { color: ACCENT, size }, cliponaxis: false, name: "labels", hovertemplate: "said %{x:.0%}, right in %{y:.0%} of %{text}<extra></extra>" },
  ];
  draw(byId("reliability-plot"), traces, { xaxis: share("Probability the model gave"), yaxis: share("How often it was right") });
}

function showConfusion(pairs) {
  const names = stream.states.map((state) => state.name).filter((name) => pairs.some((pair) => pair.label === name || pair.predicted === name));
  const rows = names.map((label) => {
    const numbers = names.map((predicted) => pairs.find((pair) => pair.label === label && pair.predicted === predicted)?.count ?? 0);
    const total = numbers.reduce((sum, number) => sum + number);
    const cells = numbers.map((number, place) => {
      const right = names[place] === label;
      const style = number && `background:rgb(${right ? "29 111 184" : "213 94 0"} / ${0.1 + (0.3 * number) / total})`;
      return element("td", { class: right && "right", style: style || null }, number ? `${right ? "✓ " : ""}${count(number)}` : "·");
    });
    return element("tr", {}, element("th", { scope: "row" }, chip(mark(label))), cells);
  });
  fill(byId("confusion-table"), head("Label ↓ Model →", names.map((name) => chip(mark(name)))), element("tbody", {}, rows));
}

function showLooks(looks) {
  const headings = looks.map((look) => element("div", {}, chip(mark(look.state)), " ", severityBadge(mark(look.state).severity), element("div", {}, counted(look.labels, "label"))));
  const usual = (look, place) => {
    const [mean, spread] = [look.mean[place], look.spread[place]];
    if (mean == null || spread == null) return cell("–");
    // The bars of one row share a scale, so that overlapping states are seen to overlap.
    const ends = looks.filter((other) => other.mean[place] != null).flatMap((other) => [-2, 2].map((side) => other.mean[place] + side * other.spread[place]));
    const [low, width] = [Math.min(...ends), Math.max(...ends) - Math.min(...ends)];
    const style = `margin-left:${(100 * (mean - 2 * spread - low)) / width}%;width:${(400 * spread) / width}%;background:${mark(look.state).colour}`;
    return cell(measured(mean, spread), element("small", {}, ` ± ${measured(2 * spread, spread)}`), element("div", { class: "band" }, element("div", { style })));
  };
  const rows = stream.features.map((name, place) => !stream.retired.includes(name) && element("tr", {}, element("th", { scope: "row" }, titled(stream, name)), looks.map((look) => usual(look, place))));
  fill(byId("looks-table"), head("Feature", headings), element("tbody", {}, rows));
}

const review = ({ record, time }) => cell(element("a", { href: `/streams/${stream.slug}/records/${record}/` }, when(time)));

function showDoubts(doubts) {
  const row = (doubt) => element("tr", {}, review(doubt), cell(chip(mark(doubt.label))), cell(chip(mark(doubt.predicted)), element("small", {}, ` ${percent(doubt.probability)}`)));
  fill(byId("doubts-table"), head("Record", "Label", "The model says"), element("tbody", {}, doubts.map(row)));
}

function showDisagreements(disagreements) {
  const row = (one) => element("tr", {}, review(one), cell(chip(mark(one.label))), cell(chip(mark(one.opinion)), element("small", {}, ` ${one.user}`), one.note && element("div", {}, element("q", {}, one.note))));
  fill(byId("disagreements-table"), head("Record", "Label", "Second opinion"), element("tbody", {}, disagreements.map(row)));
}

async function load() {
  const model = await api("GET", `streams/${stream.slug}/model/`);
  for (const node of document.querySelectorAll("[data-checks]")) node.textContent = count(model.checks);
  byId("routine").textContent = model.routine ? `${count(model.routine_right)} of ${count(model.routine)} right` : "none yet";
  byId("reviews").textContent = count(model.doubts.length + model.disagreements.length);
  if (section("accuracy", model.accuracy)) showAccuracy(model.accuracy);
  else fill(byId("estimate"), element("small", {}, "Too few labels to tell"));
  if (section("reliability", model.reliability)) showReliability(model.reliability);
  if (section("confusion", model.checks)) showConfusion(model.confusion);
  if (section("looks", model.looks.length)) showLooks(model.looks);
  if (section("doubts", model.doubts.length)) showDoubts(model.doubts);
  if (section("disagreements", model.disagreements.length)) showDisagreements(model.disagreements);
}

load().catch((error) => toast(error.message, "danger"));
