// The dialog that labels a period.

import { api, element } from "../app.js";
import { byId, fill, latestOnly } from "./dom.js";
import { fromWall } from "./history-plot.js";
import { chip, marksOf } from "./marks.js";
import { counted, when } from "./words.js";

/** Resolves to the API's reply, with the period in `words` and the records `kept` from it, or to null if cancelled. */
export function askPeriod(stream, start, end) {
  const [dialog, form] = [byId("period"), byId("period-form")];
  const fields = form.elements;
  const mark = marksOf(stream.states);
  // A drag is not exact, so its ends are widened to round times.
  const step = end - start > 6 * 36e5 ? 6e4 : end - start > 6e4 ? 1000 : 1;
  let [records, labeled] = [0, null];
  form.reset();
  form.querySelector(".error")?.remove();
  fields.start.value = fromWall(Math.floor(start / step) * step);
  fields.end.value = fromWall(Math.ceil(end / step) * step);

  const choose = (name) => () => {
    fields.label.value = name;
    byId("period-save").focus();
  };
  const names = [...stream.states.map((state) => state.name), "bad data"];
  fill(byId("period-states"), names.map((name) => element("button", { type: "button", onclick: choose(name) }, chip(mark(name)))));

  const counting = (more) => api("GET", `streams/${stream.slug}/table/?${new URLSearchParams({ from: fields.start.value, to: fields.end.value, limit: 1, ...more })}`);
  const recount = latestOnly(
    () => Promise.all([counting(), counting({ labeled: true })]).catch(() => null),
    (replies) => {
      records = replies?.[0].count ?? 0;
      const already = replies?.[1].count ? ` ${counted(replies[1].count, "has", "have")} a label already, which is replaced if it is yours or you are an admin.` : "";
      byId("period-count").textContent = replies ? `${counted(records, "record")}, at no cost to the budget.${already}` : "";
    },
  );
  byId("period-count").textContent = "Counting records…";
  fields.start.onchange = fields.end.onchange = () => fields.start.value && fields.end.value && recount();
  recount();

  const saved = (event) => {
    event.preventDefault();
    labeled = { ...event.detail, kept: records - event.detail.records, words: `${when(fields.start.value)} to ${when(fields.end.value)}` };
    dialog.close();
  };
  form.addEventListener("saved", saved);
  byId("period-cancel").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      form.removeEventListener("saved", saved);
      resolve(labeled);
    };
  });
}
