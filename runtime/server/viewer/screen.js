// The whole viewer is one function of what is known. lit-html changes only what differs from the
// last time, so focus, selections and scrolling stay. It puts every value in as text.

import { render } from "./lib/lit-html/lit-html.js";

/** @import { View } from "./lib/lit-html/lit-html.js" */

/** @type {() => View} */
let viewOfAll = () => undefined;
/** @type {Promise<void> | undefined} */
let held; // while a button of the mouse is down, or a finger

/** @param {() => View} view */
export function drawWith(view) {
  viewOfAll = view;
  holdStillUnderThePointer();
  ignoreRepeats();
}

export async function redraw() {
  if (held) await held;
  render(viewOfAll(), document.body);
}

// What moves between the press and the release would lose the click.
function holdStillUnderThePointer() {
  const longest = 10_000;
  addEventListener("pointerdown", () => {
    held ??= new Promise((resolve) => {
      const over = new AbortController();
      const release = () => {
        if (over.signal.aborted) return;
        over.abort();
        held = undefined;
        resolve();
      };
      // A menu swallows the release. Then the next thing that the person does ends the wait.
      for (const type of ["pointerup", "pointercancel", "change", "keydown"]) addEventListener(type, () => setTimeout(release), { signal: over.signal });
      addEventListener("pointermove", (event) => event.buttons === 0 && release(), { signal: over.signal });
      setTimeout(release, longest);
    });
  }, { capture: true });
}

// The second half of a double click must not press what has just moved under the pointer, such as the next question's button.
function ignoreRepeats() {
  /** @type {Element | null} */
  let first = null;
  addEventListener("click", (event) => {
    const control = event.target instanceof Element ? event.target.closest("button, a") : null;
    if (event.detail <= 1) first = control;
    else if (control && control !== first) swallow(event);
  }, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) swallow(event);
  }, { capture: true });
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
