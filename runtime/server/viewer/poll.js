// The viewer asks again and again, and holds no connection open: a browser has only six for all its tabs.

import { Refusal, Unreachable } from "./api.js";
import { redraw } from "./screen.js";

/** The polls whose latest try has failed, with their errors. @type {Map<Poll, Error>} */
export const failing = new Map();

export class Poll {
  /** Ends the try or the rest that is under way. */
  #interrupt = new AbortController();
  /** @type {(() => void)[]} */
  #waiting = [];

  /**
   * @param {(signal: AbortSignal) => Promise<number>} job gives the milliseconds to rest after it
   * @param {AbortSignal} signal ends the poll
   */
  constructor(job, signal) {
    signal.addEventListener("abort", () => this.#interrupt.abort());
    document.addEventListener("visibilitychange", () => document.hidden || this.now(), { signal });
    queueMicrotask(() => this.#run(job, signal)); // the job may need what its caller has yet to set
  }

  /** now gives up a try that is under way. It resolves once a new one has succeeded and is drawn. */
  now() {
    this.#interrupt.abort();
    return /** @type {Promise<void>} */ (new Promise((resolve) => this.#waiting.push(resolve)));
  }

  /**
   * @param {(signal: AbortSignal) => Promise<number>} job
   * @param {AbortSignal} signal
   */
  async #run(job, signal) {
    while (!signal.aborted) {
      this.#interrupt = new AbortController();
      const interrupt = this.#interrupt.signal, began = performance.now();
      let rest = 1500;
      try {
        rest = await job(interrupt);
        failing.delete(this);
      } catch (error) {
        if (interrupt.aborted) continue;
        if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
        failing.set(this, error);
      }
      const slowness = Math.min(3 * (performance.now() - began), 10_000); // a busy server is asked less often
      await redraw();
      if (!failing.has(this) && !interrupt.aborted) this.#waiting.splice(0).forEach((resolve) => resolve());
      await pause(document.hidden ? Infinity : rest + slowness, interrupt);
    }
    failing.delete(this);
    this.#waiting.splice(0).forEach((resolve) => resolve());
  }
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function pause(ms, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
    if (ms < Infinity) setTimeout(resolve, ms);
  });
}
