// The form for a new stream, which also names its structure if that is new.

import { element, formValues } from "./app.js";
import { createStream, streamSlug } from "./homes.js";

const form = document.getElementById("new-stream");
const features = document.getElementById("features");
const { name, slug, time_zone: zone } = form.elements;

/** [name, unit] for each line. A single line may be a list, or a header row pasted from a spreadsheet. */
function typedFeatures() {
  const text = features.value.trim();
  const separator = ["\n", "\t", ";"].find((sign) => text.includes(sign)) ?? ",";
  const entries = text.split(separator).map((entry) => entry.trim().replace(/[,;]$/, "")).filter(Boolean);
  return entries.map((entry) => entry.match(/^(.+?)\s*\[([^[\]]*)\]$/)?.slice(1) ?? [entry, ""]);
}

let slugIsTyped = false;
function follow(event) {
  if (event?.target === slug) slugIsTyped = slug.value !== "";
  else if (!slugIsTyped) slug.value = name.value && streamSlug(name.value);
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
    features: typed.map(([feature]) => feature),
    units: Object.fromEntries(typed.filter(([, unit]) => unit)),
  };
  event.submitter.disabled = true;
  try {
    const stream = await createStream(settings);
    location.assign(`/streams/${stream.slug}/settings/`);
  } catch (error) {
    form.append(element("p", { class: "error", role: "alert" }, error.message));
  } finally {
    event.submitter.disabled = false;
  }
});
