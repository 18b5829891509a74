// A stream's settings: the key in the curl line, the first record's arrival, merging, a new feature and silence.

import { api, element } from "./app.js";

const byId = (id) => document.getElementById(id);

const curl = byId("curl").textContent;
byId("new-key").addEventListener("saved", ({ detail }) => {
  byId("curl").textContent = curl.replace("Bearer YOUR_KEY", `Bearer ${detail.key}`);
});

async function awaitFirstRecord(notice) {
  const { stream } = notice.dataset;
  const reply = document.hidden ? null : await api("GET", `streams/${stream}/`).catch(() => null);
  if (!reply?.records) return setTimeout(awaitFirstRecord, 1000, notice);
  notice.classList.add("good");
  notice.replaceChildren("The first record has arrived. ", element("a", { href: `/streams/${stream}/` }, "See it"));
}
if (byId("waiting")) awaitFirstRecord(byId("waiting"));

// These run before app.js sends the form, because it listens further up.
byId("merge")?.addEventListener("submit", ({ target: form }) => {
  const [from, into] = [byId("merged"), form.elements.into].map((list) => list.selectedOptions[0]);
  form.dataset.api = `POST ${form.dataset.states}${from.value}/merge/`;
  form.dataset.confirm = `Turn every “${from.text}” label into “${into.text}”? This cannot be undone.`;
});

byId("features").addEventListener("submit", () => {
  const name = (byId("new-feature").value = byId("new-feature").value.trim());
  Object.assign(byId("new-unit"), { name: name && "units" }).dataset.key = name;
});

const choice = (selector) => byId("alerts").querySelector(`[name=silence]${selector}`);
byId("silence-minutes").addEventListener("input", () => (choice("[value=fixed]").checked = true));
byId("alerts").addEventListener("submit", ({ target: form }) => {
  const { value } = choice(":checked");
  form.elements.minutes.value = value === "fixed" ? byId("silence-minutes").value : value;
});
