// The diagram and the faults of a graph. While it has errors, the last good ones stay.

import { marked } from "marked";
import { byId, messageOf, oneAtATime } from "./dom.js";
import { Layout } from "./layout.js";
import { sanitize } from "./markup.js";

const diagram = byId("diagram", HTMLElement);
const diagramNote = byId("diagram-note", HTMLElement);
const faults = byId("faults", HTMLElement);
const faultsNote = byId("faults-note", HTMLElement);
const layout = new Layout();

/** The DOT that is wanted, and the DOT that is shown. */
let wanted = "";
let drawn = "";
let isBroken = false;

export function clearOverview() {
  wanted = "";
  drawn = "";
  isBroken = false;
  diagram.replaceChildren();
  faults.replaceChildren();
  explain("");
}

export function showNoGraph() {
  clearOverview();
  explain("There is no graph. Add a file whose name ends in .graph.yaml.");
}

/** @param {import("./program.js").Description | null} description null for a graph with errors */
export function showOverview(description) {
  isBroken = !description;
  if (!description) {
    explain(wanted ? "The graph has errors. This is its last good version." : "The graph has errors, so there is nothing to show yet.");
    return;
  }
  explain("");
  faults.innerHTML = sanitize(marked.parse(description.faults, { async: false }));
  wanted = description.dot;
  draw();
}

/** @param {string} note */
function explain(note) {
  diagramNote.textContent = note;
  faultsNote.textContent = note;
  diagram.classList.toggle("stale", isBroken);
  faults.classList.toggle("stale", isBroken);
}

const draw = oneAtATime(async () => {
  const dot = wanted;
  if (dot === drawn) return;
  const slow = setTimeout(() => (diagramNote.textContent ||= "Drawing…"), 500);
  try {
    const svg = await layout.layOut(dot);
    if (dot !== wanted) return;
    diagram.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
    drawn = dot;
  } catch (error) {
    if (dot !== wanted) return;
    diagramNote.textContent = `The diagram could not be drawn: ${messageOf(error)}.`;
    diagram.classList.add("stale");
  } finally {
    clearTimeout(slow);
    if (diagramNote.textContent === "Drawing…") diagramNote.textContent = "";
  }
});
