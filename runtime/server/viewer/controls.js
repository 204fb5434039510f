// Resume, Repair and Stop. Each keeps its place whatever the run does, so a second click never meets another.

import { post, Unreachable } from "./api.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { button } from "./parts.js";
import { redraw } from "./screen.js";
import { mayWrite } from "./session.js";

/** @import { Poll } from "./poll.js" */
/** @import { RunPage } from "./types.js" */

export class Controls {
  /** What was pressed, until the page shows what came of it. @type {Set<string>} */
  #pending = new Set();
  #refusal = "";
  #path;
  #poll;

  /**
   * @param {string} path of the run
   * @param {Poll} poll of its page
   */
  constructor(path, poll) {
    this.#path = path;
    this.#poll = poll;
  }

  /**
   * @param {string} label
   * @param {string} verb of the API
   */
  async #act(label, verb) {
    this.#pending.add(label);
    this.#refusal = "";
    redraw();
    try {
      await post(`v1/${this.#path}/${verb}`);
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      this.#refusal = error instanceof Unreachable ? `No reply came to “${label}”. The run's status says whether it was done.` : `${label}: ${error.message}`;
      redraw();
    }
    await this.#poll.now();
    this.#pending.delete(label);
    redraw();
  }

  /**
   * @param {string} label
   * @param {string} verb
   * @param {boolean} fits
   */
  #button(label, verb, fits, style = "primary") {
    const press = (/** @type {MouseEvent} */ event) => event.detail <= 1 && !this.#pending.has(label) && this.#act(label, verb);
    return button(label, fits && mayWrite() && !this.#pending.has(label), press, style);
  }

  /** @param {RunPage} page */
  buttons(page) {
    const is = (/** @type {string[]} */ ...statuses) => statuses.includes(page.run.status);
    const hasAnswer = is("paused") && page.answered.length > 0;
    return html`<span id="controls">
      ${this.#button("Resume", "resume", (is("failed", "stopped", "killed") || hasAnswer) && !page.left_behind)}
      ${this.#button("Repair", "repair", is("degraded", "failed") && page.dead_letters.total > 0)}
      ${this.#button("Stop", "stop", is("running", "paused", "killed") && !page.stopping && !page.in_finally, "")}
    </span>`;
  }

  /** @param {RunPage} page */
  notices(page) {
    return html`
      <p id="refusal" class="card bad" role="alert" ?hidden=${!this.#refusal}>${this.#refusal}</p>
      ${this.#standing(page)}`;
  }

  /** @param {RunPage} page */
  #standing(page) {
    const card = (/** @type {unknown} */ text) => html`<p id="standing" class="card covered">${text}</p>`;
    if (page.given_up) return card("Servers have given up on taking this run over. Mend the cause that their log gives, and resume it.");
    if (page.run.status === "killed") return card("The process that had this run is gone, so nothing in it is running. A resume goes on from here.");
    if (page.left_behind) return card("This run's thread has gone on without it, so it cannot be resumed.");
    if (page.in_finally) return card(html`The run is cleaning up, in its “finally”. ${this.#button("Cut the clean-up short", "stop", true, "")}`);
    return page.stopping ? card("The run is stopping.") : nothing;
  }
}
