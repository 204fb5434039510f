import { duration, el, moment } from "./dom.js";
import { describe, failed, notable, styleOf } from "./history.js";

/** @import { Attempt, History, NodeStory, Walk } from "./history.js" */
/** @typedef {Attempt & {end: number, count: number}} Span */

/**
 * @param {History} history
 * @param {boolean} isRunning
 * @param {(node: string) => void} select
 */
export function timeline(history, isRunning, select) {
  return history.walks.map((walk, number) => {
    if (isRunning && walk === history.walks.at(-1)) walk = { ...walk, end: Math.max(walk.end, Date.now()) }; // an attempt that hangs makes no events
    const all = [...walk.nodes].filter(([, node]) => node.attempts.length || !node.reused);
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

/**
 * spans joins attempts that ended alike and lie close together, where there are too many for a bar each.
 * @param {Attempt[]} attempts
 * @param {Walk} walk
 * @param {number} length
 */
function spans(attempts, walk, length) {
  /** @type {Span[]} */
  const all = [];
  const latest = new Map(), near = attempts.length > 100 ? length / 200 : -Infinity;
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

/**
 * @param {Span} span
 * @param {Walk} walk
 * @param {number} length
 */
function bar(span, walk, length) {
  const took = span.end - span.start, what = span.count > 1 ? `${span.count} attempts` : describe(span);
  const element = el("span", { class: `attempt ${styleOf(span)}`, title: `${what}, ${duration(took)}` });
  element.style.left = `${(99 * (span.start - walk.start)) / length}%`;
  element.style.width = `${(99 * took) / length}%`;
  return element;
}

/** @param {NodeStory} node */
function summary({ attempts, notes, fallback, approvals }) {
  const faults = attempts.filter(failed).length, cutOff = attempts.filter((attempt) => attempt.state === "cut off").length;
  const latest = notes.at(-1);
  return [
    faults ? `${faults} of ${attempts.length} failed` : attempts.length > 1 && `${attempts.length} attempts`,
    cutOff && `(${cutOff} cut off)`,
    fallback && `↳ ${fallback.join(", ")}`,
    approvals > 0 ? "(waits for approval)" : latest?.state === "waiting" && (latest.until ? "waits" : "waits for an answer"),
  ].filter(Boolean).join(" ");
}
