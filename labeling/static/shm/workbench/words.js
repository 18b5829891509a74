// Numbers and times as the pages write them.

export const count = new Intl.NumberFormat("en").format;

export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** A model is never quite certain, so rounding must not say that it is. */
export function percent(share) {
  if (share == null) return "–";
  return share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** To two digits of `spread`, so that a column lines up and shows what matters. Without one, to six digits. */
export function measured(value, spread) {
  if (value == null) return "missing";
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(spread)));
  const plain = spread > 0 && decimals <= 8 && Math.abs(value) < 1e15;
  const rounded = Number(value.toPrecision(6));
  const text = plain ? value.toFixed(decimals) : rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
  return text.replace(/^-/, "−");
}

/** Shortened in the middle, since names such as "strain north 12" differ at their ends. */
export function abridged(name, most) {
  const letters = [...name];
  const tail = Math.floor(most / 2);
  return letters.length > most ? `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}` : name;
}

export const unitOf = (stream, feature) => (Object.hasOwn(stream.units, feature) ? stream.units[feature] : "");

export const titled = (stream, feature) => (unitOf(stream, feature) ? `${feature} (${unitOf(stream, feature)})` : feature);

/** The API writes times in the stream's zone, so the clock time is the text without its offset. */
export const clock = (iso) => iso.replace(/(Z|[+-]\d\d:\d\d(:\d\d)?)$/, "");

export const when = (iso) => clock(iso).replace("T", " ").replace(/(\.\d{3})\d+$/, "$1");

const UNITS = [["year", 31557600], ["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

export function duration(seconds) {
  const [name, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? UNITS.at(-1);
  return counted(Math.round(seconds / size), name);
}

export function ago(iso) {
  const seconds = (Date.now() - Date.parse(iso)) / 1000;
  if (Math.abs(seconds) < 120) return "just now";
  return seconds > 0 ? `${duration(seconds)} ago` : `${duration(-seconds)} ahead`;
}
