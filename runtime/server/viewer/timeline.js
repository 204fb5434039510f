import { duration, el } from "./dom.js";
import { describe, notable } from "./history.js";

const failed = (attempt) => attempt.state === "failed";

export function timeline(history, select) {
  return history.walks.map((walk, number) => {
    const all = [...walk.nodes].filter(([, node]) => node.attempts.length || !node.notes.some((note) => note.type === "outcome_reused"));
    const nodes = notable(all, 200, ([, node]) => node.attempts.some(failed));
    const length = Math.max(walk.end - walk.start, 1);
    return el("div", { class: "walk" },
      el("h3", {}, number ? `Repair ${number}` : "Run", el("span", { class: "quiet" }, ` ${duration(walk.end - walk.start)}`)),
      nodes.map(([name, node]) => el("div", { class: "lane" },
        el("button", { class: "link", "data-key": `${number}/${name}`, "data-node": name, onclick: () => select(name) }, name),
        el("div", { class: "track", "aria-hidden": "true" }, notable(node.attempts, 100, failed).map((attempt) => bar(attempt, walk, length))),
        el("span", { class: "quiet" }, summary(node)))),
      all.length > nodes.length && el("p", { class: "quiet" }, `and ${all.length - nodes.length} more nodes`));
  }).reverse();
}

function bar(attempt, walk, length) {
  const took = (attempt.end ?? walk.end) - attempt.start;
  const element = el("span", { class: `attempt ${attempt.state}`, title: `${describe(attempt)}, ${duration(took)}` });
  element.style.left = `${(99 * (attempt.start - walk.start)) / length}%`;
  element.style.width = `${(99 * took) / length}%`;
  return element;
}

function summary({ attempts, notes }) {
  const faults = attempts.filter(failed).length, fellBack = notes.findLast((note) => note.type === "fell_back");
  return [
    faults ? `${faults} of ${attempts.length} failed` : attempts.length > 1 && `${attempts.length} attempts`,
    fellBack && `↳ ${fellBack.next.join(", ")}`,
  ].filter(Boolean).join(" ");
}
