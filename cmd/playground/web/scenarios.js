// The results of the scenarios, as `graphc test` prints them.

import { byId, make } from "./dom.js";

const report = byId("report", HTMLElement);
const tally = byId("tally", HTMLElement);

/** @type {Record<string, string>} The class for each of the terminal's styles. */
const classes = { 1: "bold", 2: "quiet", 32: "good", "1;31": "alarm bold", "1;33": "warning bold" };

export function clearScenarios() {
  tally.textContent = "";
  report.className = "view";
  report.replaceChildren(make("span", { className: "quiet" }, "Scenarios are in the files named *.test.yaml. They use mocks, and call nothing."));
}

/** @param {string} note what stands in for the count, since the results no longer hold */
export function outdateScenarios(note) {
  tally.textContent = note;
  tally.className = "quiet";
  report.classList.add("stale");
}

/** @param {import("./program.js").Methods["test"][1]} results */
export function showScenarios(results) {
  tally.textContent = results.tally;
  tally.className = results.ok ? "good" : "alarm";
  report.classList.remove("stale");
  // Each piece starts with a style. A graph's own text has no escape: graphc spells it out.
  const pieces = `0m${results.report}`.split("\x1b[").map((piece) => {
    const end = piece.indexOf("m");
    return make("span", { className: classes[piece.slice(0, end)] ?? "" }, piece.slice(end + 1));
  });
  report.replaceChildren(...pieces);
}
