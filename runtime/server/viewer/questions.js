import { post, Refusal } from "./api.js";
import { schemaForm } from "./form.js";
import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { pager, time, withCode } from "./parts.js";
import { redraw } from "./screen.js";
import { isReadOnly, signInButton } from "./session.js";
import { value } from "./value.js";

/** @import { Poll } from "./poll.js" */
/** @import { Steering } from "./run.js" */
/** @import { Question, RunPage } from "./types.js" */

/** A run's open questions. One that closes while a person is at it leaves a receipt in its place. */
export class Questions {
  /** In the order in which they came. @type {Map<string, Card>} */
  #cards = new Map();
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

  /** @param {RunPage} page */
  take({ questions: { entries, total }, answered }) {
    for (const question of entries) {
      const known = this.#cards.get(question.id);
      if (known?.isClosed && !known.isListed) this.#cards.delete(question.id); // it is open again
      if (!this.#cards.has(question.id)) this.#cards.set(question.id, new Card(question, this.#path, this.#poll));
    }
    for (const [id, card] of this.#cards) {
      card.isListed = entries.some((question) => question.id === id);
      const mayBeOnAnotherPart = total > entries.length && card.sending !== "taken" && card.sending !== "too late";
      if (answered.includes(id) || (!card.isListed && !mayBeOnAnotherPart)) card.close();
      if (!card.isListed && !card.isTouched) this.#cards.delete(id);
    }
  }

  /**
   * @param {RunPage} page
   * @param {Steering} steering
   */
  view({ questions }, steering) {
    return html`<section id="questions">${repeat(this.#cards, ([id]) => id, ([, card]) => card.view())}${pager(questions, steering.turn)}</section>`;
  }
}

class Card {
  isListed = true;
  isClosed = false;
  /** Whether a person has typed in it, or pressed its button. */
  isTouched = false;
  /** What came of the person's answer. @type {"" | "under way" | "taken" | "too late" | "unknown"} */
  sending = "";
  /** @type {HTMLFormElement | undefined} */
  #form;
  #question;
  #path;
  #poll;

  /**
   * @param {Question} question
   * @param {string} path of the run
   * @param {Poll} poll of its page
   */
  constructor(question, path, poll) {
    this.#question = question;
    this.#path = path;
    this.#poll = poll;
  }

  get #receiptID() {
    return `receipt-${this.#question.id}`;
  }

  #newForm() {
    const { node, approval } = this.#question;
    const form = schemaForm({
      path: `viewer/${this.#path}/form?${new URLSearchParams({ node, ...(approval && { approval: "true" }) })}`,
      draft: `answer to ${this.#path} ${this.#question.id}`,
      send: (answer) => this.#send(answer),
    });
    for (const type of ["input", "submit"]) form.addEventListener(type, () => { this.isTouched = true; });
    return form;
  }

  /** @param {unknown} answer */
  async #send(answer) {
    const before = this.sending;
    this.sending = "under way";
    try {
      await post(`v1/${this.#path}/resume`, { interrupt: this.#question.id, answer });
      this.sending = "taken";
    } catch (error) {
      const isRefused = error instanceof Refusal && error.status < 500;
      if (!isRefused || before === "unknown") this.sending = "unknown";
      else this.sending = error.status === 409 || error.status === 422 ? "too late" : "";
      throw error;
    } finally {
      this.#poll.now();
    }
  }

  /** close brings the receipt into view, unless the person has gone on to something else. */
  async close() {
    if (this.isClosed) return;
    this.isClosed = true;
    if (!this.isTouched) return;
    const isAtIt = this.#form?.contains(document.activeElement) || (this.sending && document.activeElement?.matches("body, main"));
    await redraw();
    if (isAtIt) document.getElementById(this.#receiptID)?.focus();
  }

  view() {
    if (this.isClosed && this.isTouched) return this.#receipt();
    if (!this.isListed) return nothing;
    const { place, until, data } = this.#question;
    return html`
      <section class="card question">
        <p class="quiet">From ${place}${until ? html` · Open until ${time(until)}` : nothing}</p>
        <h2 class="text">${this.#message()}</h2>
        ${data === null ? nothing : value(data)}
        ${this.#way()}
      </section>`;
  }

  #message() {
    const { approval, message } = this.#question;
    return approval ? withCode(message) : message;
  }

  #way() {
    if (this.isClosed) return html`<p><strong>It has been answered.</strong> The run takes the answer when it goes on.</p>`;
    if (isReadOnly()) return html`<p>A read-only token cannot answer. ${signInButton("Use another token")}</p>`;
    return this.#form ??= this.#newForm();
  }

  #receipt() {
    const closed = "The question is no longer open: someone else has answered it, or the run has gone on without an answer.";
    const [style, headline, more] = {
      "under way": ["", "Your answer is on its way.", ""],
      taken: ["good", "Your answer was taken.", ""],
      unknown: ["covered", "No reply came to your answer.", "The question is no longer open. Pick it in the timeline to see whether yours was taken."],
      "too late": ["bad", "Your answer was not taken.", closed],
      "": ["bad", "Your answer was not sent.", closed],
    }[this.sending];
    const fields = /** @type {NodeListOf<HTMLInputElement>} */ (this.#form?.querySelectorAll("textarea, input:not([type=hidden], [type=radio], [type=checkbox])"));
    const typed = more ? [...fields].map((field) => field.value).filter(Boolean) : [];
    return html`
      <div class="card receipt ${style}" id=${this.#receiptID} role="alert" tabindex="-1">
        <p><strong>${headline}</strong> ${more}</p>
        <p class="quiet text">${this.#message()}</p>
        ${typed.length ? html`<h3>What you typed</h3>${typed.map((text) => html`<pre>${text}</pre>`)}` : nothing}
      </div>`;
  }
}
