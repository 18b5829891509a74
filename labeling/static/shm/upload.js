// Sending a file, showing how the server reads it, and starting its import into this stream or a new one.

import { api, element } from "./app.js";
import { createStream, streamSlug } from "./homes.js";

const form = document.getElementById("upload");
const part = (id) => document.getElementById(id);
const field = (name) => form.elements.namedItem(name);
const DATE_ORDERS = { "day-first": "The day", "month-first": "The month", "year-first": "The year" };

let stream = form.dataset.stream;
let upload;
let shown;
let asked = 0;
/** What the user made of a column: "time", "label", "ignore", "add", or "feature:" and a name. */
const choices = new Map();

function query() {
  const parameters = new URLSearchParams({ upload });
  for (const name of ["time_zone", "date_order", "decimal", "encoding", "sheet"]) {
    if (field(name).value) parameters.set(name, field(name).value);
  }
  for (const [column, choice] of choices) {
    if (choice === "ignore" || choice === "add") parameters.append(choice, column);
    else parameters.append("column", `${column}=${choice.replace(/^feature:/, "")}`);
  }
  return parameters;
}

function report(problem) {
  part("problem").textContent = problem ?? "";
  part("problem").hidden = !problem;
}

async function send(file) {
  const turn = ++asked;
  const bar = part("sending");
  form.querySelector(".drop strong").textContent = file.name;
  if (!stream) field("name").value = file.name.replace(/(\.\w+)+$/, "").slice(0, 100);
  for (const name of ["date_order", "decimal", "encoding", "sheet"]) field(name).value = "";
  choices.clear();
  part("start").disabled = part("reading").hidden = part("preview").hidden = part("date-question").hidden = true;
  part("summary").textContent = "";
  Object.assign(bar, { hidden: false, value: 0 });
  try {
    const { id, part_size: size } = await api("POST", "uploads/", { name: file.name.slice(-200), size: file.size });
    for (let start = 0; start < file.size; start += size) {
      await api("PUT", `uploads/${id}/${start / size}/`, file.slice(start, start + size));
      bar.value = (start + size) / file.size;
      if (turn !== asked) return;
    }
    upload = id;
    bar.removeAttribute("value");
    await look();
  } catch (error) {
    report(error.message);
  }
  bar.hidden = true;
  part("reading").hidden = false;
}

async function look() {
  const turn = ++asked;
  part("start").disabled = true;
  part("reading").ariaBusy = "true";
  const address = stream ? `streams/${stream}/imports/preview/` : "uploads/preview/";
  const preview = await api("POST", `${address}?${query()}`).catch((error) => error);
  if (turn !== asked) return;
  part("reading").ariaBusy = "false";
  if (preview instanceof Error) return report(preview.message);
  shown = preview;
  const focused = document.activeElement.ariaLabel;
  part("summary").replaceChildren(element("span", { class: "badge" }, preview.format), " ", preview.timing);
  part("columns").replaceChildren(...preview.columns.map(columnRow));
  [...form.querySelectorAll("#columns select")].find((select) => select.ariaLabel === focused)?.focus();
  showRecords(preview);
  askDateOrder(preview);
  report(preview.date_orders.length ? null : preview.problem);
  part("preview").hidden = false;
  part("start").disabled = Boolean(preview.problem);
}

function columnRow(column) {
  const features = stream ? shown.features : [column.feature || column.name];
  const options = [
    ...(column.role === "unknown" ? [["", "Not in this stream"]] : []),
    ["time", "Time"],
    ["label", "Label"],
    ...features.map((name) => [`feature:${name}`, stream ? name : "Feature"]),
    ...(stream && "admin" in form.dataset && !features.includes(column.name) ? [["add", "Add as a new feature"]] : []),
    ["ignore", "Leave out"],
  ];
  const current = { feature: `feature:${column.feature}`, "left out": "ignore", unknown: "" }[column.role] ?? column.role;
  const choose = ({ target }) => {
    if (target.value) choices.set(column.name, target.value);
    else choices.delete(column.name);
  };
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, column.name, column.unit && element("small", {}, ` ${column.unit}`)),
    element("td", { class: "cells" }, column.cells.filter(Boolean).join("  ·  ")),
    element(
      "td",
      {},
      element(
        "select",
        { "aria-label": `Read ${column.name} as`, class: current === "" && "open", onchange: choose },
        options.map(([value, text]) => element("option", { value, selected: value === current }, text)),
      ),
    ),
  );
}

function showRecords({ records, features, dated, notes, rejected }) {
  const labeled = records.some((record) => record.label);
  const row = (tag, first, values, label) =>
    element(
      "tr",
      {},
      element(tag, {}, first),
      values.map((value) => element(tag, { class: "number" }, value ?? "missing")),
      labeled && element(tag, {}, label),
    );
  const rows = records.map((record) => row("td", dated ? record.time : record.row, record.values, record.label));
  part("records").replaceChildren(
    element("thead", {}, row("th", dated ? "Time" : "Row", features, "Label")),
    element("tbody", {}, rows),
  );
  part("notes").replaceChildren(
    ...rejected.map(({ row, error }) => element("li", { class: "rejected" }, `Row ${row} will be rejected: ${error}`)),
    ...notes.map((note) => element("li", {}, note)),
  );
}

function askDateOrder({ date_orders: orders, columns }) {
  const example = columns.find((column) => column.role === "time" && /[/-]/.test(column.cells[0]))?.cells[0];
  const answer = (order) => () => {
    field("date_order").value = order;
    look();
  };
  part("date-question").hidden = !orders.length;
  part("date-question").replaceChildren(
    element("legend", {}, `The rows do not show the order of the dates. What comes first in ${example ?? "them"}?`),
    ...orders.map((order) => element("button", { type: "button", onclick: answer(order) }, DATE_ORDERS[order])),
  );
}

async function streamFromFile() {
  const name = field("name").value.trim();
  const measured = shown.columns.filter((column) => column.feature && column.unit);
  const created = await createStream({
    slug: streamSlug(name),
    name,
    features: shown.features,
    units: Object.fromEntries(measured.map((column) => [column.feature, column.unit.slice(0, 40)])),
    time_zone: field("time_zone").value,
  });
  return created.slug;
}

form.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    if (target.files.length) send(target.files[0]);
    target.value = ""; // so that a corrected file of the same name can be chosen
  } else if (target.name !== "name" && !target.id.startsWith("structure")) {
    look();
  }
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  part("start").disabled = true;
  try {
    stream ||= await streamFromFile();
    await api("POST", `streams/${stream}/imports/?${query()}`);
    location.assign(`/streams/${stream}/files/`);
  } catch (error) {
    report(error.message);
    part("problem").scrollIntoView({ block: "nearest" });
    part("start").disabled = false;
  }
});
