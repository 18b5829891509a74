// The form that creates a campaign or changes its settings.
import { api, element, pageData } from "./app.js";

const { api: base, page, kind, campaign, safety: defaults } = pageData("setup-data");
const form = document.getElementById("setup");
const body = document.getElementById("columns");
const file = document.getElementById("file");
const field = (name) => form.elements.namedItem(name);
const number = (input) => (input.value === "" ? null : Number(input.value));
const ROLES =
  kind === "safe"
    ? { factor: "Input", response: "Output", indicator: "Safety", none: "Not used" }
    : { factor: "Factor: a number", levels: "Factor: levels", response: "Response: a number", nominal: "Response: words", none: "Not used" };

function addColumn({ name = "", role, low = "", high = "", levels = [], goal = "" }) {
  const input = (key, label, value, more = {}) =>
    element("input", { "data-key": key, "aria-label": label, placeholder: label, value, ...more });
  const bound = { type: "number", step: "any" };
  const values = {
    factor: element("div", { class: "row" }, input("low", "Lowest", low, bound), "to", input("high", "Highest", high, bound)),
    levels: input("levels", "Levels, separated by semicolons", levels.join("; ")),
    response: kind === "boundary" && input("goal", "Goal (optional): min, max or a value", goal),
  };
  const options = Object.entries(ROLES).map(([value, label]) => element("option", { value, selected: value === role }, label));
  const show = () => Object.entries(values).forEach(([key, node]) => node && (node.hidden = key !== select.value));
  const select = element("select", { "data-key": "role", "aria-label": "Role", onchange: show }, options);
  const cells = [input("name", "Column name", name, { maxlength: 100 }), select, Object.values(values)];
  body.append(element("tr", {}, cells.map((cell) => element("td", {}, cell))));
  show();
}

function settings() {
  const columns = [...body.rows]
    .map((row) => Object.fromEntries([...row.querySelectorAll("[data-key]")].map((input) => [input.dataset.key, input])))
    .filter((column) => column.name.value.trim());
  const having = (...roles) => columns.filter((column) => roles.includes(column.role.value));
  const factors = having("factor", "levels").map(({ name, role, low, high, levels }) =>
    role.value === "levels"
      ? { name: name.value, levels: levels.value.split(";").filter((level) => level.trim()) }
      : { name: name.value, low: number(low), high: number(high) },
  );
  const responses = having("response", "nominal").map(({ name, role, goal }) => ({
    name: name.value,
    nominal: role.value === "nominal",
    goal: role.value === "response" ? (goal?.value ?? "") : "",
  }));
  const common = { name: field("name").value, factors, responses };
  if (kind !== "safe") return { ...common, disallowed: field("disallowed").value.split("\n").filter((line) => line.trim()) };
  if (responses.length !== 1 || having("indicator").length > 1) throw new Error("Choose one output, and at most one safety column.");
  const safety = Object.fromEntries(["lower", "upper", "ramps", "points", "lags", "output_lags"].map((name) => [name, number(field(name))]));
  safety[safety.ramps ? "total_risk" : "alpha"] = number(field("risk")) / 100;
  safety.indicator = having("indicator")[0]?.name.value ?? responses[0].name;
  return { ...common, safety: { ...safety, criterion: field("criterion").value } };
}

async function reporting(action) {
  const error = document.getElementById("error");
  error.hidden = true;
  try {
    await action();
  } catch (failure) {
    error.textContent = failure.message;
    error.hidden = false;
  }
}

function upload(path) {
  const data = new FormData();
  data.append("file", file.files[0]);
  return api("POST", path, data);
}

/** Measured columns usually come last. */
function guessRole(column, fromEnd) {
  if (kind === "safe") return column.levels.length ? "none" : (["indicator", "response"][fromEnd] ?? "factor");
  if (kind === "boundary" && fromEnd === 0) return column.levels.length ? "nominal" : "response";
  return column.levels.length ? "levels" : "factor";
}

file?.addEventListener("change", () =>
  reporting(async () => {
    if (!file.files.length) return;
    const columns = (await upload(`${base}columns/`)).filter(({ name }) => !["round", "reason"].includes(name));
    body.replaceChildren();
    columns.forEach((column, position) => {
      // A safe log covers only a corner of what the rig can do, so its range is no guess at the bounds.
      const bounds = kind === "safe" || column.levels.length ? { low: "", high: "" } : {};
      addColumn({ ...column, ...bounds, role: guessRole(column, columns.length - 1 - position) });
    });
  }),
);

let id = campaign?.id;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  reporting(async () => {
    // If the file is refused, the next try changes this campaign rather than making another.
    ({ id } = await (id ? api("PATCH", `${base}${id}/`, settings()) : api("POST", base, { kind, ...settings() })));
    if (file?.files.length) await upload(`${base}${id}/results/`);
    location.assign(`${page}${id}/`);
  }).then(() => (event.submitter.disabled = false));
});
document.getElementById("add-column").addEventListener("click", () => addColumn({ role: "factor" }));

if (campaign) {
  for (const factor of campaign.factors) addColumn({ ...factor, role: factor.levels.length ? "levels" : "factor" });
  for (const response of campaign.responses) addColumn({ ...response, role: response.nominal ? "nominal" : "response" });
  const indicator = campaign.safety?.indicator;
  if (indicator && indicator !== campaign.responses[0].name) addColumn({ name: indicator, role: "indicator" });
} else {
  const roles = { safe: ["response", "indicator"], boundary: ["response"], gaps: [] }[kind];
  for (const role of ["factor", "factor", ...roles]) addColumn({ role });
}
if (kind === "safe") {
  const safety = campaign?.safety ?? defaults;
  for (const name of ["lower", "upper", "ramps", "points", "lags", "output_lags", "criterion"]) field(name).value = safety[name] ?? "";
  field("risk").value = Number((100 * (safety.total_risk ?? safety.alpha ?? defaults.alpha)).toPrecision(10));
} else {
  field("disallowed").value = campaign?.disallowed.join("\n") ?? "";
}
