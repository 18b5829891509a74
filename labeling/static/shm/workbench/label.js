// The labeling round: take a query, show it, send the answer, say what it changed. Also serves one record unasked.

import { api, element, pageData, toast } from "../app.js";
import { byId, every, fill } from "./dom.js";
import { showIdle, showRecord } from "./label-view.js";
import { isUnfamiliar } from "./marks.js";
import { count, percent, when } from "./words.js";

// How long, in milliseconds, the next query waits for the model to learn from an answer that it had not expected.
// Such a surprise may make the whole queue pointless.
const PATIENCE = 500;

const task = pageData("task");
const given = []; // what can be undone, oldest first
let shown = null; // { stream, record, query, context, features, before }
let busy = false;
let reports = 0;

const recordPath = ({ stream, record }) => `streams/${stream}/records/${record.id}`;

/** One action at a time. A key pressed meanwhile is dropped, so that it never answers a record not yet seen. */
async function act(action) {
  if (busy) return;
  busy = true;
  byId("bench").setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    toast(error.message, "danger");
  } finally {
    busy = false;
    byId("bench").setAttribute("aria-busy", "false");
    byId("undo").disabled = !given.length;
  }
}

function contextOf(about) {
  const chosen = new URLSearchParams([["reach", byId("reach").value], ...(about.features ?? []).map((name) => ["feature", name])]);
  return api("GET", `${recordPath(about)}/context/?${chosen}`);
}

async function show(next, fetched) {
  const context = fetched ?? (await contextOf(next));
  if (next.record.id !== shown?.record.id) byId("note").value = byId("other").value = "";
  shown = { ...next, context };
  await showRecord(shown, { answer, plot: (features) => act(() => show({ ...shown, features })) });
  if (task.record) history.replaceState(null, "", `/${recordPath(shown)}/`);
  surroundings(next).then((found) => shown?.record === next.record && (shown.before = found));
}

const showQuery = (query, context) => show({ stream: query.stream, record: query.record, query }, context);

async function open(stream, id) {
  const features = shown?.stream === stream ? shown.features : undefined;
  await show({ stream, features, record: await api("GET", `streams/${stream}/records/${id}/`) });
}

const lease = () => api("POST", "queue/next/", { stream: task.stream, resume: true });

/** Another query with its context, fetched before an answer sets the server learning. Null if there is none yet. */
async function ahead() {
  const query = await api("POST", "queue/next/", { stream: task.stream });
  return query && { query, context: await contextOf(query) };
}

/** `after` is the stream that has just been given something to learn. */
async function next(after) {
  const learned = async (wait) => (await api("GET", `streams/${after}/learned/?wait=${wait}`)).learned;
  try {
    const ready = !after || (await learned(PATIENCE));
    let query = await lease();
    if (!query && !ready && (await learned(1000))) query = await lease();
    if (query) return await showQuery(query);
    shown = null;
    showIdle(await api("GET", task.stream ? `overview/?stream=${task.stream}` : "overview/"), task.stream);
  } catch (error) {
    shown = null; // The record on the page is dealt with, and must not take another answer.
    showIdle(null);
    throw error;
  }
}

const onward = (from) => (task.record ? open(from.stream, from.record.id) : next(from.stream));

const surroundings = (about) => api("GET", `${recordPath(about)}/surroundings/?wait=1000`).catch(() => null);

function say(...parts) {
  fill(byId("outcome"), parts);
  return ++reports;
}

/** What a label did to the records around it, from their stored states before and after. */
function effect(before, after) {
  const earlier = new Map(before.ids.map((id, row) => [id, row]));
  let [compared, moved, unfamiliar] = [0, 0, 0];
  after.ids.forEach((id, row) => {
    if (!earlier.has(id)) return;
    compared += 1;
    moved += before.states[earlier.get(id)] !== after.states[row];
    unfamiliar += after.unfamiliar[row] - before.unfamiliar[earlier.get(id)];
  });
  const among = `of the ${count(compared)} records around it`;
  const change = moved ? `${count(moved)} ${among} changed state` : `None ${among} changed state`;
  return unfamiliar ? `${change}; ${count(Math.abs(unfamiliar))} ${unfamiliar < 0 ? "fewer" : "more"} unfamiliar.` : `${change}.`;
}

const likeliestOf = ({ states }) => states.reduce((best, state) => (state.probability > (best?.probability ?? 0) ? state : best), null);

function verdict({ record, context }, reply) {
  const likeliest = likeliestOf(context);
  if (!reply.records) return reply.label === record.label ? ", as your colleague did." : `. Your colleague's “${record.label}” stands, and yours is kept beside it.`;
  if (["cannot tell", "bad data"].includes(reply.label)) return ". It is kept out of training.";
  if (!context.states.some((state) => state.name === reply.label)) return ", a new state.";
  if (!likeliest) return ".";
  if (isUnfamiliar(context.novelty)) return ". The model had found it unfamiliar.";
  return likeliest.name === reply.label ? ", as the model expected." : `. The model had said ${likeliest.name} (${percent(likeliest.probability * (1 - context.novelty))}).`;
}

const answer = (label) =>
  act(async () => {
    const about = shown;
    const path = about.query ? `queue/${about.query.id}/label/` : `${recordPath(about)}/label/`;
    // An answer that the model expected hardly changes the queue, so the next query need not wait for it.
    const expected = likeliestOf(about.context)?.name === label && !isUnfamiliar(about.context.novelty);
    const early = about.query && expected && (await ahead().catch(() => null));
    const reply = await api("POST", path, { label, note: byId("note").value });
    given.push({ ...about, event: reply.event, words: `“${reply.label}”` });
    byId("note").value = byId("other").value = "";
    const report = say(`Labeled ${when(about.record.time)} as `, element("strong", {}, reply.label), verdict(about, reply));
    if (task.record) await api("GET", `streams/${about.stream}/learned/?wait=1000`);
    if (early && early.query.stream === about.stream) early.context.stream.budget_left -= 1;
    await (early ? showQuery(early.query, early.context) : onward(about));
    if (!about.before?.learned || !reply.records) return;
    surroundings(about).then((after) => after?.learned && report === reports && byId("outcome").append(` ${effect(about.before, after)}`));
  });

const actions = {
  "cannot-tell": () => answer("cannot tell"),
  "bad-data": () => answer("bad data"),
  skip: () =>
    act(async () => {
      await api("POST", `queue/${shown.query.id}/skip/`);
      say(`Skipped ${when(shown.record.time)}, at no cost.`);
      await next(shown.stream);
    }),
  colleague: () =>
    act(async () => {
      await api("POST", `${recordPath(shown)}/second-opinion/`, { note: byId("note").value });
      say(`Asked the other engineers about ${when(shown.record.time)}.`);
      await onward(shown);
    }),
  remove: () =>
    act(async () => {
      const reply = await api("DELETE", `${recordPath(shown)}/label/`);
      given.push({ ...shown, event: reply.event, words: "the removal" });
      say(`Removed the label of ${when(shown.record.time)}.`);
      await api("GET", `streams/${shown.stream}/learned/?wait=1000`);
      await onward(shown);
    }),
  undo: () =>
    act(async () => {
      const last = given.at(-1);
      const { query } = await api("POST", `streams/${last.stream}/events/${last.event}/undo/`).catch((error) => {
        if (error.reply) given.pop(); // Refused for good, so it must not block the earlier ones.
        throw error;
      });
      given.pop();
      say(`Undid ${last.words} on ${when(last.record.time)}.`, query && " Its cost is back in the budget.");
      await api("GET", `streams/${last.stream}/learned/?wait=1000`);
      await (query ? showQuery(query) : open(last.stream, last.record.id));
    }),
  earlier: () => step(-1),
  later: () => step(1),
};

function step(by) {
  const { ids } = shown.context.neighbours;
  const id = ids[ids.indexOf(shown.record.id) + by];
  if (id) act(() => open(shown.stream, id));
}

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);

byId("reach").addEventListener("change", (event) => {
  event.target.blur();
  act(() => show(shown));
});

byId("other-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!byId("other").value.trim()) return;
  byId("other").blur();
  answer(byId("other").value);
});

// A key does what its control does, and only while that control is offered.
document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.id === "note")) event.target.blur();
    return;
  }
  const undoing = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (!undoing && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const key = undoing ? "U" : (/^Digit(\d)$/.exec(event.code)?.[1] ?? event.key);
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]`);
  if (!control?.offsetParent) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else if (!event.repeat || key.startsWith("Arrow")) control.click();
});

act(() => (task.record ? open(task.stream, task.record) : next()));
if (!task.record) every(2, () => shown || act(next));
