// Redrawing parts of a page while someone is using it.

export const byId = (id) => document.getElementById(id);

const focused = (node) => node.contains(document.activeElement) && document.activeElement.dataset.focus;
const refocus = (node, key) => key && node.querySelector(`[data-focus="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });

/** Replace a node's children. Keyboard focus goes to the new element with the same data-focus. */
export function fill(node, ...children) {
  const key = focused(node);
  node.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  refocus(node, key);
}

/** As `fill`, but what is unchanged stays, so that a click under way is not lost. Not for elements with listeners. */
export function update(node, ...children) {
  const fresh = children.flat();
  if (fresh.length !== node.children.length) return fill(node, fresh);
  const key = focused(node);
  [...node.children].forEach((child, place) => child.isEqualNode(fresh[place]) || child.replaceWith(fresh[place]));
  refocus(node, key);
}

/** Run `task` again and again while the page is in view, and say in #offline when it fails. */
export function every(seconds, task) {
  setTimeout(async () => {
    try {
      if (!document.hidden) await task();
      byId("offline").hidden = true;
    } catch (error) {
      byId("offline").hidden = false;
      byId("offline").textContent = `This page is not up to date. ${error.message}`;
    }
    every(seconds, task);
  }, 1000 * seconds);
}

/** Wrap a loader so that a slow reply never replaces a later one. */
export function latestOnly(load, show) {
  let calls = 0;
  return async (...given) => {
    const call = ++calls;
    const reply = await load(...given);
    if (call === calls) await show(reply);
  };
}
