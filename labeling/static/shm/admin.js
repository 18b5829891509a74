// What the admin pages' forms do beyond app.js, each switched on by a data attribute.

import { toast } from "./app.js";

const byId = (id) => document.getElementById(id);

/** Draw one part of the page again from the server, leaving the rest as the user has it. */
export async function refresh(id) {
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
  if (fresh && fresh.innerHTML !== byId(id).innerHTML) byId(id).replaceChildren(...fresh.childNodes);
}

// data-stay is the message to show instead of reloading. data-reveal names a field of the reply that is shown once,
// and the element that shows it. data-refresh names the part of the page that the change has made stale.
// "saved" does not bubble, so it is caught on its way down.
document.addEventListener("saved", (event) => {
  const { stay, reveal, refresh: stale } = event.target.dataset;
  if (!stay && !reveal) return;
  event.preventDefault();
  if (stay) toast(stay);
  if (reveal) {
    event.target.reset();
    byId(`${reveal}-value`).textContent = event.detail[reveal];
    byId(reveal).hidden = false;
    byId(reveal).focus();
  }
  if (stale && byId(stale)) refresh(stale);
}, true);

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  const source = byId(target.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.");
  } catch {
    // Browsers keep the clipboard from a page that is served without HTTPS.
    getSelection().selectAllChildren(source);
    toast("It is selected. Copy it with Ctrl+C, or by pressing and holding.");
  }
});

/** Bring a form's dependent fields in line with the others. */
function follow(form) {
  const confirmation = form.querySelector("[data-must-be]");
  if (confirmation) {
    const { mustBe, or } = confirmation.dataset;
    form.querySelector("button").disabled = ![mustBe, or].includes(confirmation.value.trim());
  }

  const again = form.querySelector("[data-repeats]");
  again?.setCustomValidity(again.value === byId(again.dataset.repeats).value ? "" : "The two passwords differ.");

  for (const part of form.querySelectorAll("[data-unless-total]")) {
    part.hidden = part.querySelector("input").disabled = form.elements["budget.unit"].value === "total";
  }

  // A role is sent as `role` if it is for all structures, and otherwise under its structure's slug.
  const role = form.querySelector("[data-role]");
  if (role) {
    const scope = form.querySelector("[data-scope]").value;
    role.name = scope === "*" ? "role" : scope && `grants.${scope}`;
  }
}

for (const form of document.forms) {
  follow(form);
  for (const type of ["input", "change", "reset"]) form.addEventListener(type, () => queueMicrotask(() => follow(form)));
}
