// The panel of one node: each attempt's request, and its result or error.

import { get } from "./api.js";
import { duration, el, fill, report, value } from "./dom.js";
import { describe, failed, notable } from "./history.js";

export function nodePanel(element, runPath, history, signal) {
  let name, wanted, shown = new Map(); // kept, so that an update closes nothing that is open

  function attemptView(attempt, open) {
    const known = shown.get(attempt.id);
    if (known?.state === attempt.state) return known.view;
    const asked = el("div", {}, "…"), { fault, result, meta, breaker } = attempt.ended ?? {};
    const load = () => get(`${runPath}/attempts/${attempt.id}`, signal).then(({ request }) => fill(asked, value(request)), report);
    const view = el("details", { class: `try ${attempt.state}`, open: known?.view.open ?? open, ontoggle: () => view.open && load() },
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
    const walks = history.walks.map((walk, number) => [walk.nodes.get(name), number]).filter(([node]) => node).reverse();
    const attempts = walks.find(([node]) => node.attempts.length)?.[0].attempts ?? [];
    const opened = attempts.findLast(wanted) ?? attempts.at(-1), first = shown.size === 0;
    fill(element, el("h2", { tabindex: -1, "data-key": "heading" }, name),
      !walks.length && el("p", { class: "quiet" }, "The run has not come this way."),
      walks.flatMap(([node, number]) => [
        history.walks.length > 1 && el("h3", {}, number ? `Repair ${number}` : "Run"),
        ...notable(node.attempts, 100, failed, opened).map((attempt) => attemptView(attempt, first && attempt === opened)),
        node.attempts.length > 100 && el("p", { class: "quiet" }, `These are 100 of ${node.attempts.length} attempts.`),
        ...notable(node.notes, 20, (event) => event.failure || event.type === "fell_back").flatMap(note),
      ]));
  }

  update();
  return {
    update,
    // Given a failure of the node, select opens the attempt behind it, and otherwise the last.
    select(chosen, failure) {
      const until = failure && Date.parse(failure.at);
      wanted = (attempt) => failure && failed(attempt) && (attempt.index ?? null) === failure.index && attempt.start <= until;
      [name, shown] = [chosen, new Map()];
      update();
      (element.querySelector("[open] summary") ?? element.querySelector("h2")).focus();
    },
  };
}

function note(event) {
  const say = (text, style) => el("p", { class: style }, text);
  switch (event.type) {
    case "node_failed": case "part_failed": return say(`Failed: ${event.failure.code}: ${event.failure.message}`, "alarm");
    case "fell_back": return say(`Fell back to ${event.next.join(", ")}.`, "warm");
    case "dead_lettered": return say(`Left a dead letter for ${event.failure.source}.`, "alarm");
    case "outcome_reused": return say("Its recorded outcome was reused.");
    case "wait_started": return say(`Waits until ${new Date(event.until).toLocaleString()}.`);
    case "interrupted": return say(`Asked: ${event.interrupt.message}`);
    case "answered": return [say("Was answered:"), value(event.result)];
    case "node_finished": return [
      say(`${event.skipped ? "Was skipped, and went" : "Went"} on to ${event.next?.join(", ") ?? "end"}${event.writes ? ", writing:" : "."}`),
      event.writes && value(event.writes),
    ];
  }
  return [];
}
