// The structure that a new stream goes into, as chosen or named in admin/parts/structure_fields.html.

import { api } from "./app.js";

const [structure, structureName] = ["structure", "structure-name"].map((id) => document.getElementById(id));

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

/** It begins with the structure's, so that two bridges can each have a "Deck". */
export const streamSlug = (name) => `${structureSlug().slice(0, 50)}-${slugOf(name) || "stream"}`;

export async function createStream(settings) {
  // The stream goes first, so that a refusal leaves no empty structure behind.
  const stream = await api("POST", "streams/", { ...settings, structure: structureSlug() });
  if (!structure.value) await api("PATCH", `structures/${stream.structure}/`, { name: structureName.value });
  return stream;
}

const follow = () => (structureName.closest("label").hidden = structureName.disabled = structure.value !== "");
if (structure) {
  structure.addEventListener("input", follow);
  follow();
}
