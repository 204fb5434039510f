// The list of problems below the editor.

import { byId, make } from "./dom.js";

const mostShown = 100;
const verdict = byId("verdict", HTMLElement);
const list = byId("problem-list", HTMLElement);
let shown = "";

/**
 * @param {import("./editor.js").Problem[]} problems
 * @param {(problem: import("./editor.js").Problem) => void} goTo
 */
export function showProblems(problems, goTo) {
  // A list that is made again loses the focus.
  const listed = JSON.stringify(problems);
  if (listed === shown) return;
  shown = listed;

  const errors = problems.filter(({ mark }) => mark.severity === "error");
  const warnings = problems.filter(({ mark }) => mark.severity !== "error");
  const counts = [count(errors.length, "error"), count(warnings.length, "warning")].filter(Boolean).join(" and ");
  verdict.textContent = (counts || "No problems") + (problems.length > mostShown ? `, of which ${mostShown} are listed` : "");
  verdict.className = (errors[0] ?? warnings[0])?.mark.severity ?? "good";
  list.replaceChildren(
    ...[...errors, ...warnings].slice(0, mostShown).map((problem) => {
      const { severity, source, message } = problem.mark;
      const kind = make("span", { className: severity }, `${severity}[${source}]`);
      const where = make("span", { className: "quiet" }, `${problem.file}:${problem.line}`);
      return make("li", {}, make("button", { onclick: () => goTo(problem) }, kind, " ", where, "\n", message));
    }),
  );
}

/**
 * @param {number} number
 * @param {string} noun
 */
function count(number, noun) {
  if (number === 0) return "";
  return number === 1 ? `1 ${noun}` : `${number} ${noun}s`;
}
