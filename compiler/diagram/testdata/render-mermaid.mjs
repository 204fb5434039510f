// Reads a JSON list of Mermaid diagrams, and prints what Mermaid draws for each.
// Run it with --eval, in the folder where mermaid and jsdom are installed.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("<body></body>");
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
// jsdom measures nothing, and no test looks at sizes.
window.HTMLCanvasElement.prototype.getContext = () => null;
const { default: mermaid } = await import("mermaid");

mermaid.initialize({ maxEdges: 500 }); // as in Mermaid 11

const drawn = [];
for (const source of JSON.parse(readFileSync(0, "utf8"))) {
  const page = document.createElement("div");
  try {
    page.innerHTML = (await mermaid.render(`d${drawn.length}`, source)).svg;
  } catch (error) {
    drawn.push({ refusal: String(error) });
    continue;
  }
  page.querySelectorAll("tspan[x]").forEach((line) => line.before(" "));
  const count = (selector) => page.querySelectorAll(selector).length;
  drawn.push({
    nodes: count("g.node"),
    boxes: count("g.cluster"),
    edges: count("path.marker"),
    dashed: count("path[stroke-dasharray]:has(+ path.marker)"),
    text: [...page.querySelectorAll("g.node, g.edgeLabel")].map((label) => label.textContent).join(" "),
  });
}
console.log(JSON.stringify(drawn));
