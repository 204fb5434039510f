// The panel of one node: each attempt's request, and its result or error.

import { get } from "./api.js";
import { duration, el, fill, report, value } from "./dom.js";
import { describe, failed, notable, styleOf } from "./history.js";

/** @import { Failure } from "./api.js" */
/** @import { Attempt, History, Note } from "./history.js" */

/**
 * @param {HTMLElement} element
 * @param {string} runPath
 * @param {History} history
 * @param {AbortSignal} signal
 */
export function nodePanel(element, runPath, history, signal) {
  let name = "";
  /** @type {(attempt: Attempt) => boolean} */
  let wanted = () => false;
  /** @type {Map<number, {state: string, view: HTMLDetailsElement}>} */
  let shown = new Map(); // kept, so that an update closes nothing that is open

  /**
   * @param {Attempt} attempt
   * @param {boolean} open
   */
  function attemptView(attempt, open) {
    const known = shown.get(attempt.id);
    if (known?.state === attempt.state) return known.view;
    const asked = el("div", {}, "…"), { fault, result, meta, breaker } = attempt;
    const load = () => get(`${runPath}/attempts/${attempt.id}`, signal).then(({ request }) => fill(asked, value(request)), report);
    /** @type {HTMLDetailsElement} */
    const view = el("details", { class: `try ${styleOf(attempt)}`, open: known?.view.open ?? open, ontoggle: () => view.open && load() },
      el("summary", { "data-key": `attempt ${attempt.id}` }, describe(attempt), attempt.end && el("span", { class: "quiet" }, ` ${duration(attempt.end - attempt.start)}`)),
      fault && [el("h4", {}, "Error"), value(fault.message)],
      breaker && el("p", {}, `The breaker ${breaker}.`),
      el("h4", {}, "Request"), asked,
      attempt.state === "succeeded" && [el("h4", {}, "Result"), value(result)],
      meta && [el("h4", {}, "Meta"), value(meta)]);
    shown.set(attempt.id, { state: attempt.state, view });
    return view;
  }

  function update() {
    if (!name) return fill(element, el("p", { class: "quiet" }, "Pick a node to see its requests, results and errors."));
    const walks = history.walks.flatMap(({ nodes, number }) => {
      const node = nodes.get(name);
      return node ? [{ node, number }] : [];
    }).reverse();
    const attempts = walks.find(({ node }) => node.attempts.length)?.node.attempts ?? [];
    const opened = attempts.findLast(wanted) ?? attempts.at(-1), first = shown.size === 0;
    fill(element, el("h2", { tabindex: -1, "data-key": "heading" }, name),
      !walks.length && el("p", { class: "quiet" }, "The run has not come this way."),
      walks.flatMap(({ node, number }) => [
        history.walks.length > 1 && el("h3", {}, number ? `Repair ${number}` : "Run"),
        ...notable(node.attempts, 100, failed, opened).map((attempt) => attemptView(attempt, first && attempt === opened)),
        node.attempts.length > 100 && el("p", { class: "quiet" }, `These are 100 of ${node.attempts.length} attempts.`),
        ...notable(node.notes, 20, (note) => troubleStyle(note) !== undefined).flatMap(noteView),
      ]));
  }

  update();
  return {
    update,
    /**
     * Given a failure of the node, select opens the attempt behind it, and otherwise the last.
     * @param {string} chosen
     * @param {Failure | null} [failure]
     */
    select(chosen, failure) {
      wanted = (attempt) => failure != null && failed(attempt) && (attempt.index ?? null) === failure.index && attempt.start <= Date.parse(failure.at);
      [name, shown] = [chosen, new Map()];
      update();
      /** @type {HTMLElement} */ (element.querySelector("[open] summary") ?? element.querySelector("h2")).focus();
    },
  };
}

/** @type {Record<string, string | undefined>} */
const troubleStyles = { "failed": "alarm", "dead letter": "alarm", "fell back": "warm" };

/** @param {Note} note */
const troubleStyle = (note) => troubleStyles[note.state ?? ""];

/** @param {Note} note */
function noteView(note) {
  const text = note.until ? `${note.text} ${new Date(note.until).toLocaleString()}.` : note.text;
  return [el("p", { class: troubleStyle(note) }, text), "value" in note && value(note.value)];
}
