// Keeps the list of alerts fresh, and acknowledges a page of them at once.

import { refresh } from "./admin.js";
import { api, formValues, toast } from "./app.js";

const LIVE_SECONDS = 10;
const list = document.getElementById("alert-list");

const inUse = () => list.contains(document.activeElement) || [...list.querySelectorAll("input")].some((input) => input.value);
setInterval(() => document.hidden || inUse() || refresh(list.id), LIVE_SECONDS * 1000);

list.addEventListener("click", async ({ target }) => {
  const forms = [...list.querySelectorAll("form")];
  if (!target.matches("[data-acknowledge-all]") || !confirm(`Acknowledge ${forms.length} alerts?`)) return;
  try {
    for (const form of forms) await api(...form.dataset.api.split(" "), formValues(form));
    location.reload();
  } catch (error) {
    toast(error.message, "danger");
  }
});
