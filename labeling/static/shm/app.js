// What every page shares: calls to the REST API, forms that make them, and messages.

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;

/** Call the API. `path` is absolute, or relative to /api/v1/. A refusal throws an Error with the server's words. */
export async function api(method, path, body) {
  const asIs = body === undefined || body instanceof FormData || body instanceof Blob;
  let response;
  try {
    response = await fetch(path.startsWith("/") ? path : `/api/v1/${path}`, {
      method,
      headers: { "X-CSRFToken": csrfToken, ...(asIs ? {} : { "Content-Type": "application/json" }) },
      body: asIs ? body : JSON.stringify(body),
    });
  } catch {
    throw new Error("The server cannot be reached. Check the connection and try again.");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const message = response.status === 401 ? "You are signed out. Reload the page to sign in." : reply?.detail;
  throw Object.assign(new Error(message ?? `The server answered ${response.status}.`), { reply });
}

/** Build an element. Children are text or nodes, never markup, so users' text stays text. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

/** What the template wrote with `|json_script:"ID"`. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

export function toast(message, kind = "") {
  const node = element("p", { class: `toast ${kind}` }, message);
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), kind === "danger" ? 10000 : 5000);
}

/** Follow a background job on a <progress> until it is done. A failed job throws its error. */
export async function finished(jobPath, bar) {
  for (;;) {
    const job = await api("GET", jobPath);
    if (bar) bar.value = job.progress;
    if (job.status === "done") return;
    if (job.status === "failed") throw new Error(job.error);
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}

/** A form as JSON: "a.b" nests, "a[]" lists, an empty number is null, and a lone checkbox is true or false. */
export function formValues(form) {
  const values = {};
  for (const field of form.elements) {
    if (!field.name || field.disabled || field.tagName === "BUTTON") continue;
    if (field.type === "radio" && !field.checked) continue;
    const path = field.name.replace(/\[\]$/, "").split(".");
    const name = field.dataset.key ?? path.pop(); // data-key names an entry that may itself hold dots
    const parent = path.reduce((inner, part) => (inner[part] ??= {}), values);
    const numeric = field.type === "number" || "number" in field.dataset;
    const value = numeric ? (field.value === "" ? null : Number(field.value)) : field.value;
    if (field.name.endsWith("[]")) {
      parent[name] ??= [];
      if (field.type === "checkbox" ? field.checked : field.value !== "") parent[name].push(value);
    } else {
      parent[name] = field.type === "checkbox" ? field.checked : value;
    }
  }
  return values;
}

// <form data-api="METHOD PATH"> sends its fields to the API (as the query for DELETE, as multipart with that enctype).
// data-confirm asks first. It then fires "saved" with the reply as `detail`. Unless that is prevented, it goes to
// data-then, where {name} stands for a field of the reply, or reloads, and shows data-saved.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const [method, path] = form.dataset.api.split(" ");
  const body = form.enctype === "multipart/form-data" ? new FormData(form) : formValues(form);
  form.querySelector(".error")?.remove();
  if (event.submitter) event.submitter.disabled = true;
  try {
    const reply = await (method === "DELETE" ? api(method, `${path}?${new URLSearchParams(body)}`) : api(method, path, body));
    if (!form.dispatchEvent(new CustomEvent("saved", { detail: reply, cancelable: true }))) return;
    if (form.dataset.saved) sessionStorage.setItem("toast", form.dataset.saved);
    if (form.dataset.then) location.assign(form.dataset.then.replace(/\{(\w+)\}/g, (_, name) => reply[name]));
    else location.reload();
  } catch (error) {
    form.append(element("p", { class: "error", role: "alert" }, error.message));
  } finally {
    if (event.submitter) event.submitter.disabled = false;
  }
});

// <progress data-job="PATH"> follows that job, and reloads the page when it has ended either way.
for (const bar of document.querySelectorAll("progress[data-job]")) {
  finished(bar.dataset.job, bar).catch(() => {}).then(() => location.reload());
}

for (const nav of document.querySelectorAll("nav")) {
  const here = [...nav.querySelectorAll("a")].filter((link) =>
    link.pathname === "/" ? location.pathname === "/" : location.pathname.startsWith(link.pathname),
  );
  here.at(-1)?.setAttribute("aria-current", "page");
}

if (sessionStorage.getItem("toast")) toast(sessionStorage.getItem("toast"));
sessionStorage.removeItem("toast");
