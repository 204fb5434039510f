import { host, Refusal, request } from "./api.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { Poll } from "./poll.js";

/** A diagram that is laid out again whenever what it shows has changed. */
export class Diagram {
  /** @type {string | undefined} */
  #wanted;
  /** @type {string | undefined} */
  #drawn;
  #source = "";
  /** @type {Element | undefined} */
  #svg;
  #excuse = "";
  #isBusy = false;
  /** The frame keeps its first height, so that what is below it stays where it is. */
  #height = 0;
  #focused = "";
  #poll;
  #pick;

  /**
   * @param {string} path of the API's route
   * @param {AbortSignal} signal
   * @param {(node: string) => void} [pick] makes its nodes buttons
   */
  constructor(path, signal, pick) {
    this.#pick = pick;
    this.#poll = new Poll(async (interrupt) => {
      const wanted = this.#wanted;
      if (wanted === this.#drawn) {
        this.#isBusy = false;
        return Infinity;
      }
      await this.#draw(path, interrupt);
      this.#drawn = wanted;
      return 500;
    }, signal);
  }

  /** @param {string} version changes whenever the diagram may have */
  show(version) {
    this.#wanted = version;
    if (version === this.#drawn || this.#isBusy || (this.#excuse && this.#pick)) return; // a run keeps its plan, but a graph may be edited
    this.#isBusy = true;
    this.ready = this.#poll.now();
  }

  /** Resolves once the latest drawing has come. */
  ready = Promise.resolve();

  /**
   * @param {string} path
   * @param {AbortSignal} signal
   */
  async #draw(path, signal) {
    let source;
    try {
      source = await (await request(`${path}?format=${host.layOut ? "dot" : "svg"}`, { signal })).text();
    } catch (error) {
      if (!(error instanceof Refusal) || (error.code !== "no_graphviz" && error.code !== "too_large")) throw error;
      this.#excuse = error.code === "too_large" ? "This graph is too large to draw." : "Install Graphviz on the server to see the diagram.";
      return;
    }
    this.#excuse = "";
    if (source === this.#source) return;
    const text = host.layOut ? await host.layOut(source).catch(() => "") : source;
    const svg = new DOMParser().parseFromString(text || "<none/>", "image/svg+xml").documentElement;
    if (!(svg instanceof SVGSVGElement)) {
      this.#excuse = "Graphviz could not lay this graph out.";
      return;
    }
    if (this.#pick) makeButtons(svg);
    if (!this.#pick || !this.#svg) this.#height = 0;
    [this.#source, this.#svg] = [source, document.adoptNode(svg)]; // or it would count as connected, to the parser's document
  }

  view() {
    if (this.#excuse) return html`<section id="diagram" class="card"><p class="quiet">${this.#excuse}</p></section>`;
    this.#keepFocus();
    return html`
      <section id="diagram" class="card" aria-label="Diagram">
        <label class="quiet"><input type="checkbox"> Full size</label>
        <div class="frame" .style=${this.#height ? `--height: ${this.#height}px` : ""} @click=${this} @keydown=${this}>${this.#svg ?? nothing}</div>
      </section>`;
  }

  // A new drawing replaces the old one as a whole.
  #keepFocus() {
    if (!this.#svg || this.#svg.isConnected) return;
    this.#focused = document.activeElement?.getAttribute("data-node") ?? "";
    queueMicrotask(() => {
      this.#height ||= this.#svg?.getBoundingClientRect().height ?? 0;
      /** @type {SVGElement | null | undefined} */ (this.#svg?.querySelector(`[data-node="${CSS.escape(this.#focused)}"]`))?.focus({ preventScroll: true });
    });
  }

  /** @param {Event} event */
  handleEvent(event) {
    const node = event.target instanceof Element && event.target.closest("[data-node]")?.getAttribute("data-node");
    if (!node || (event instanceof KeyboardEvent && event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    this.#pick?.(node);
  }
}

/** @param {Element} svg */
function makeButtons(svg) {
  for (const step of svg.querySelectorAll(".step")) {
    step.setAttribute("tabindex", "0");
    step.setAttribute("role", "button");
    step.setAttribute("aria-label", [...step.querySelectorAll("text")].map((text) => text.textContent).join(", "));
    step.setAttribute("data-node", step.querySelector("title")?.textContent ?? "");
  }
}
