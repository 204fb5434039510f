import { schemaForm } from "./form.js";
import { startRun } from "./start.js";

/** The form that starts a graph. It keeps its text, focus and caret when the graph's inputs change. */
export class StartForm {
  element = document.createElement("div");
  #graph;
  /** @type {HTMLFormElement | undefined} */
  #newest;
  #edits = 0;

  /** @param {string} graph */
  constructor(graph) {
    this.#graph = graph;
    this.element.addEventListener("input", () => this.#edits++);
  }

  /** load leaves the old form in use until the new one has its fields, which it fills from the same draft. */
  load() {
    const graph = this.#graph, edits = this.#edits;
    const form = schemaForm({ path: `viewer/graphs/${encodeURIComponent(graph)}/form`, draft: `inputs of ${graph}`, send: (inputs) => startRun(graph, inputs) });
    this.#newest = form;
    if (!this.element.isConnected) {
      this.element.replaceChildren(form);
      return;
    }
    new MutationObserver((_changes, observer) => {
      observer.disconnect();
      if (form !== this.#newest) return;
      if (edits === this.#edits) this.#swapIn(form);
      else this.load(); // the person has typed on meanwhile
    }).observe(form, { childList: true, subtree: true });
  }

  /** @param {HTMLFormElement} form */
  #swapIn(form) {
    const old = /** @type {HTMLInputElement | null} */ (this.element.querySelector(":focus"));
    const start = old?.selectionStart ?? null, end = old?.selectionEnd ?? null;
    this.element.replaceChildren(form);
    if (!old) return;
    // Buttons and choices share a name, and differ in their value.
    const namesakes = [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll(`[name="${CSS.escape(old.name)}"]`))];
    const control = namesakes.find(({ value }) => value === old.value) ?? namesakes[0];
    control?.focus({ preventScroll: true });
    if (typeof control?.selectionStart === "number") control.setSelectionRange(start, end);
  }
}
