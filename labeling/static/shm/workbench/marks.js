// A state's mark: a shape as well as a colour, the same in plots, buttons and tables.

import { element } from "../app.js";

const SHAPES = Object.entries({
  circle: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  square: "M-4.5-4.5h9v9h-9Z",
  diamond: "M0-6 6 0 0 6-6 0Z",
  "triangle-up": "M0-5.5 6 4.5H-6Z",
  cross: "M-2-6h4v4h4v4H2v4h-4V2h-4v-4h4Z",
  "triangle-down": "M0 5.5 6-4.5H-6Z",
  star: "M0-6 1.5-1.8H6L2.4.9 3.7 5.2 0 2.6-3.7 5.2-2.4.9-6-1.8h4.5Z",
  hourglass: "M-5-5H5L-5 5H5Z",
  "triangle-right": "M5.5 0-4.5 6V-6Z",
  bowtie: "M-5-5V5L5-5V5Z",
});

const NO_STATE = { name: "no state yet", colour: "#8793a1", symbol: "circle", path: SHAPES[0][1], open: false };

/** An unfamiliar record is not drawn as its nearest state, which would pass it off as known. */
export const UNFAMILIAR = { name: "unfamiliar", colour: "#1c2733", symbol: "x-thin-open", path: "M-4-4 4 4M4-4-4 4", open: true };

/** As the server counts them. */
export const isUnfamiliar = (novelty) => novelty > 0.5;

/** Gives a function from a state's name to the state with its mark. States are oldest first, so marks last. */
export function marksOf(states) {
  const marks = new Map(
    states.map((state, place) => {
      const [shape, path] = SHAPES[place % SHAPES.length];
      const open = Math.floor(place / SHAPES.length) % 2 === 1;
      return [state.name, { ...state, symbol: open ? `${shape}-open` : shape, path, open }];
    }),
  );
  return (name) => marks.get(name) ?? (name ? { ...NO_STATE, name, symbol: "circle-open", open: true } : NO_STATE);
}

export function glyph(mark) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "-7 -7 14 14");
  svg.setAttribute("class", "glyph");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", mark.path);
  path.setAttribute("fill", mark.open ? "none" : mark.colour);
  path.setAttribute("stroke", mark.open ? mark.colour : "none");
  svg.append(path);
  return svg;
}

export const chip = (mark) => element("span", { class: "state" }, glyph(mark), element("span", {}, mark.name));

const TONES = { watch: "warning", severe: "danger", failure: "danger" };

export const severityBadge = (severity) => severity in TONES && element("span", { class: `badge ${TONES[severity]}` }, severity);
