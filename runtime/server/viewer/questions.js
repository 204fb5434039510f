import { post, Refusal } from "./api.js";
import { schemaForm } from "./form.js";
import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { pager, time, withCode } from "./parts.js";
import { isReadOnly, signInButton } from "./session.js";
import { value } from "./value.js";

/** @import { Poll } from "./poll.js" */
/** @import { Steering } from "./run.js" */
/** @import { Question, RunPage } from "./types.js" */

/** A run's open questions, each with a form of its own. */
export class Questions {
  /** @type {Map<string, HTMLFormElement>} */
  #forms = new Map();
  /** Why an answer was not taken, for a question whose form has gone since. */
  #tooLate = "";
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

  /** @param {Question} question */
  #form(question) {
    const schema = new URLSearchParams({ node: question.node, ...(question.approval && { approval: "true" }) });
    const form = this.#forms.get(question.id) ?? schemaForm({
      path: `viewer/${this.#path}/form?${schema}`,
      draft: `answer to ${this.#path} ${question.id}`,
      send: (answer) => this.#answer(question, answer),
    });
    this.#forms.set(question.id, form);
    return form;
  }

  /**
   * @param {Question} question
   * @param {unknown} answer
   */
  async #answer(question, answer) {
    this.#tooLate = "";
    try {
      await post(`v1/${this.#path}/resume`, { interrupt: question.id, answer });
    } catch (error) {
      if (error instanceof Refusal) this.#poll.now().then(() => this.#noteRefusal(question, error));
      throw error;
    }
    await this.#poll.now();
    if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
  }

  /**
   * @param {Question} question
   * @param {Refusal} refusal
   */
  #noteRefusal(question, refusal) {
    if (this.#forms.get(question.id)?.isConnected) return; // the form shows it
    this.#tooLate = `Your answer to “${question.message}” was not taken: ${refusal.message}`;
    this.#poll.now();
  }

  /**
   * @param {RunPage} page
   * @param {Steering} steering
   */
  view({ questions, answered }, steering) {
    return html`
      <p id="too-late" class="card bad" role="alert" ?hidden=${!this.#tooLate}>${this.#tooLate}</p>
      <section id="questions">
        ${repeat(questions.entries, (question) => question.id, (question) => html`
          <section class="card question">
            <p class="quiet">${question.place} ${question.approval ? "waits for approval" : "asks"}${question.until ? html`, until ${time(question.until)}` : nothing}</p>
            <h2 class="text">${question.approval ? withCode(question.message) : question.message}</h2>
            ${question.data === null ? nothing : value(question.data)}
            ${answered.includes(question.id) ? html`<p><strong>It has been answered.</strong> The run takes the answer when it goes on.</p>` : this.#way(question)}
          </section>`)}
        ${pager(questions, steering.turn)}
      </section>`;
  }

  /** @param {Question} question */
  #way(question) {
    return isReadOnly() ? html`<p>A read-only token cannot answer. ${signInButton("Use another token")}</p>` : this.#form(question);
  }
}
