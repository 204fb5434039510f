// Lays diagrams out with Graphviz, off the page's thread.

/** Graphviz cannot be interrupted, so after this long its worker is ended. */
const mostSeconds = 60;

export class Layout {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * Gives the SVG for some DOT. Diagrams are laid out in turn.
   * @param {string} dot
   */
  layOut(dot) {
    const svg = this.#last.then(() => this.#ask(dot));
    this.#last = svg.catch(() => {
      this.#worker?.terminate();
      this.#worker = null;
    });
    return svg;
  }

  /**
   * @param {string} dot
   * @returns {Promise<string>}
   */
  #ask(dot) {
    this.#worker ??= new Worker("layout-worker.js", { type: "module" });
    const worker = this.#worker;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`Graphviz took more than ${mostSeconds} seconds`)), mostSeconds * 1000);
      worker.onerror = () => reject(new Error("Graphviz did not load"));
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        if (data.error) reject(new Error(data.error));
        else resolve(data.svg);
      };
      worker.postMessage(dot);
    });
  }
}
