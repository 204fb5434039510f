import { request } from "./api.js";
import { el, fill, Refusal } from "./dom.js";

/**
 * drawing returns a function that brings the diagram in an element up to date.
 * @param {HTMLElement} element
 * @param {string} runPath
 * @param {(node: string) => void} select
 * @param {AbortSignal} signal
 */
export function drawing(element, runPath, select, signal) {
  const frame = el("div");
  element.append(el("label", { class: "quiet" }, el("input", { type: "checkbox" }), " Full size"), frame);
  let hopeless = false;
  return async () => {
    if (hopeless) return;
    try {
      const source = await (await request(`v1/${runPath}/diagram?format=svg`, { signal })).text();
      fill(frame, interactive(new DOMParser().parseFromString(source, "image/svg+xml").documentElement, select));
    } catch (error) {
      if (!(error instanceof Refusal) || (error.code !== "no_graphviz" && error.code !== "too_large")) throw error;
      hopeless = true;
      const why = error.code === "too_large" ? "This graph is too large to draw." : "Install Graphviz on the server to see the run's diagram.";
      fill(element, el("p", { class: "quiet" }, `${why} The timeline below has every node that ran.`));
    }
  };
}

/**
 * @param {Element} svg
 * @param {(node: string) => void} select
 */
function interactive(svg, select) {
  for (const step of /** @type {NodeListOf<SVGElement>} */ (svg.querySelectorAll(".step"))) {
    const name = step.querySelector("title")?.textContent ?? "";
    const words = [...step.querySelectorAll("text")].map((text) => text.textContent).join(", ");
    for (const [key, text] of Object.entries({ tabindex: "0", role: "button", "aria-label": words, "data-key": name })) step.setAttribute(key, text);
    step.addEventListener("click", () => select(name));
    step.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      select(name);
    });
  }
  return svg;
}
