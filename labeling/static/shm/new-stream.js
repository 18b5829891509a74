// The form for a new stream, which also names its structure if that is new.

import { api, element, formValues } from "./app.js";

const form = document.getElementById("new-stream");
const [structure, structureName, features] = ["structure", "structure-name", "features"].map((id) => document.getElementById(id));
const { name, slug, time_zone: zone } = form.elements;

const slugOf = (text) =>
  text.toLowerCase().replaceAll("ß", "ss").normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^a-z0-9]+/g, "-").slice(0, 45).replace(/^-|-$/g, "");

function structureSlug() {
  if (structure.value) return structure.value;
  const taken = new Set([...structure.options].map((option) => option.value));
  const stem = slugOf(structureName.value) || "structure";
  let free = stem;
  for (let count = 2; taken.has(free); count++) free = `${stem}-${count}`;
  return free;
}

/** [name, unit] for each line. A single line may be a list, or a header row pasted from a spreadsheet. */
function typedFeatures() {
  const text = features.value.trim();
  const separator = ["\n", "\t", ";"].find((sign) => text.includes(sign)) ?? ",";
  const entries = text.split(separator).map((entry) => entry.trim().replace(/[,;]$/, "")).filter(Boolean);
  return entries.map((entry) => entry.match(/^(.+?)\s*\[([^[\]]*)\]$/)?.slice(1) ?? [entry, ""]);
}

let slugIsTyped = false;
function follow(event) {
  structureName.closest("label").hidden = structureName.disabled = structure.value !== "";
  if (event?.target === slug) slugIsTyped = slug.value !== "";
  else if (!slugIsTyped) slug.value = name.value && `${structureSlug().slice(0, 50)}-${slugOf(name.value) || "stream"}`;
  const chips = typedFeatures().map(([feature, unit]) => element("span", { class: "badge" }, feature, unit && ` in ${unit}`));
  document.getElementById("preview").replaceChildren(...chips);
}
form.addEventListener("input", follow);
follow();

const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if ([...zone.options].some((option) => option.value === own)) zone.value = own;

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  form.querySelector(".error")?.remove();
  const typed = typedFeatures();
  const settings = {
    ...formValues(form),
    structure: structureSlug(),
    features: typed.map(([feature]) => feature),
    units: Object.fromEntries(typed.filter(([, unit]) => unit)),
  };
  event.submitter.disabled = true;
  try {
    // The stream goes first, so that a refusal leaves no empty structure behind.
    const stream = await api("POST", "streams/", settings);
    if (!structure.value) await api("PATCH", `structures/${stream.structure}/`, { name: structureName.value });
    location.assign(`/streams/${stream.slug}/settings/`);
  } catch (error) {
    form.append(element("p", { class: "error", role: "alert" }, error.message));
  } finally {
    event.submitter.disabled = false;
  }
});
