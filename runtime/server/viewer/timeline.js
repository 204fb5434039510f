import { duration, el, moment } from "./dom.js";
import { describe, failed, notable } from "./history.js";

export function timeline(history, isRunning, select) {
  return history.walks.map((walk, number) => {
    if (isRunning && walk === history.walks.at(-1)) walk = { ...walk, end: Math.max(walk.end, Date.now()) }; // an attempt that hangs makes no events
    const all = [...walk.nodes].filter(([, node]) => node.attempts.length || !node.notes.some((note) => note.type === "outcome_reused"));
    const nodes = notable(all, 200, ([, node]) => node.attempts.some(failed));
    const length = Math.max(walk.end - walk.start, 1);
    return el("div", { class: "walk" },
      el("h3", {}, number ? `Repair ${number}` : "Run", el("span", { class: "quiet" }, ` ${duration(walk.end - walk.start)}, from `, moment(new Date(walk.start).toISOString()),
        walk.resumes > 0 && `, resumed ${walk.resumes}×`)),
      nodes.map(([name, node]) => el("div", { class: "lane" },
        el("button", { class: "link", "data-key": `${number}/${name}`, "data-node": name, onclick: () => select(name) }, name),
        el("div", { class: "track", "aria-hidden": "true" }, spans(node.attempts, walk, length).map((span) => bar(span, walk, length))),
        el("span", { class: "quiet" }, summary(node)))),
      all.length > nodes.length && el("p", { class: "quiet" }, `and ${all.length - nodes.length} more nodes`));
  }).reverse();
}

// spans joins attempts that ended alike and lie close together, where there are too many for a bar each.
function spans(attempts, walk, length) {
  const all = [], latest = new Map(), near = attempts.length > 100 ? length / 200 : -Infinity;
  for (const attempt of attempts) {
    const end = attempt.end ?? walk.end, span = latest.get(attempt.state);
    if (span && attempt.start - span.end <= near) {
      Object.assign(span, { end: Math.max(span.end, end), count: span.count + 1 });
    } else {
      all.push({ ...attempt, end, count: 1 });
      latest.set(attempt.state, all.at(-1));
    }
  }
  return all;
}

function bar(span, walk, length) {
  const took = span.end - span.start, what = span.count > 1 ? `${span.count} attempts` : describe(span);
  const element = el("span", { class: `attempt ${span.state}`, title: `${what}, ${duration(took)}` });
  element.style.left = `${(99 * (span.start - walk.start)) / length}%`;
  element.style.width = `${(99 * took) / length}%`;
  return element;
}

function summary({ attempts, notes }) {
  const faults = attempts.filter(failed).length, lost = attempts.filter((attempt) => attempt.state === "lost").length;
  const fellBack = notes.findLast((note) => note.type === "fell_back");
  return [
    faults ? `${faults} of ${attempts.length} failed` : attempts.length > 1 && `${attempts.length} attempts`,
    lost && `(${lost} cut off)`,
    fellBack && `↳ ${fellBack.next.join(", ")}`,
    { interrupted: "waits for an answer", wait_started: "waits" }[notes.at(-1)?.type],
  ].filter(Boolean).join(" ");
}
