// A campaign's page: the tables in which results are typed, and the plots.
import { api, element, pageData } from "./app.js";
import { drawMargin, drawRegion, drawRuns } from "./campaign-plots.js";

const data = pageData("campaign-data");

function cell(column, value, number) {
  const common = { "aria-label": `${column.name}, row ${number}`, disabled: !data.can_enter };
  if (column.levels?.length) {
    const options = ["", ...column.levels].map((level) => element("option", { selected: level === value }, level));
    return element("select", common, options);
  }
  return element("input", { ...common, value, ...(column.nominal ? {} : { type: "number", step: "any" }) });
}

function reloadWith({ accepted, duplicates, not_run: notRun }) {
  const notes = [`Results saved: ${accepted}.`, duplicates && `Already here: ${duplicates}.`, notRun && `Left out for lack of a reading: ${notRun}.`];
  sessionStorage.setItem("toast", notes.filter(Boolean).join(" "));
  location.reload();
}

/** Fill a form's table with a row of fields for each run, and send the rows that are not empty. */
function resultsForm(form, runs) {
  const columns = [...data.factors, ...data.measured];
  const why = data.kind === "boundary" && runs.some((run) => run.reason);
  const fields = runs.map((run, row) => columns.map((column, position) => cell(column, run.values[position], row + 1)));
  form.querySelector("table").append(
    element("thead", {}, element("tr", {}, columns.map(({ name }) => element("th", {}, name)), why && element("th", {}, "Why"))),
    element(
      "tbody",
      {},
      fields.map((inputs, row) =>
        element("tr", {}, inputs.map((input) => element("td", {}, input)), why && element("td", { class: "muted" }, runs[row].reason)),
      ),
    ),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    form.querySelector(".error")?.remove();
    const value = (input) => (input.value === "" ? null : input.type === "number" ? Number(input.value) : input.value);
    const results = fields
      .filter((inputs) => inputs.some((input) => input.value !== ""))
      .map((inputs) => Object.fromEntries(inputs.map((input, position) => [columns[position].name, value(input)])));
    try {
      reloadWith(await api("POST", `${data.api}results/`, { results }));
    } catch (error) {
      form.append(element("p", { class: "error", role: "alert" }, error.message));
    }
  });
}

const byId = (id) => document.getElementById(id);
if (byId("waiting")) resultsForm(byId("waiting"), data.waiting);
if (byId("other")) resultsForm(byId("other"), Array(5).fill({ values: [] }));
byId("upload")?.addEventListener("saved", (event) => {
  event.preventDefault();
  reloadWith(event.detail);
});
if (byId("map")) (data.kind === "safe" ? drawRegion : drawRuns)(byId("map"), byId("axes"), data);
if (byId("margin")) drawMargin(byId("margin"), data);
