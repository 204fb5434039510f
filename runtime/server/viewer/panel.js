// The panel beside a run: one run of a node or one item, with each attempt's request and its result or error.

import { get } from "./api.js";
import { conversation } from "./conversation.js";
import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { duration, pager, spending, styleOf, time } from "./parts.js";
import { redraw } from "./screen.js";
import { stepButton, troubleSwitch, verdict } from "./timeline.js";
import { value, whole } from "./value.js";

/** @import { Steering } from "./run.js" */
/** @import { Moment, MomentValues, Panel as Content, Row } from "./types.js" */

export class Panel {
  /** @type {number | undefined} */
  #step;
  /** The moments that are open, by their numbers. @type {Set<number>} */
  #open = new Set();
  /** @type {Map<number, {valueAt?: number, values?: MomentValues, error?: string}>} */
  #fetched = new Map();
  #path;
  #steering;
  #signal;

  /**
   * @param {string} path of the run
   * @param {Steering} steering
   * @param {AbortSignal} signal
   */
  constructor(path, steering, signal) {
    this.#path = path;
    this.#steering = steering;
    this.#signal = signal;
  }

  /** @param {Content | null} content */
  take(content) {
    if (content?.step?.id !== this.#step) {
      this.#step = content?.step?.id;
      this.#open = new Set([content?.lead ?? 0]);
      this.#fetched.clear();
      // Later attempts must not turn the page under the reader.
      if (content?.step) this.#steering.query.set("from.moments", String(content.moments.from));
    }
    for (const moment of content?.moments.entries ?? []) this.#fetch(moment);
  }

  /** @param {Moment} moment */
  async #fetch({ seq, attempt_id: attempt, value_at: valueAt }) {
    const known = this.#fetched.get(seq);
    if (!this.#open.has(seq) || (known && known.valueAt === valueAt && !known.error)) return;
    const entry = { values: known?.values, valueAt, error: "" };
    this.#fetched.set(seq, entry);
    try {
      entry.values = await get(`viewer/${this.#path}/moment?attempt=${attempt ?? ""}&value_at=${valueAt ?? ""}`, this.#signal);
    } catch (error) {
      entry.error = error instanceof Error ? error.message : String(error);
    }
    redraw();
  }

  /** @param {Content | null} content */
  view(content) {
    const steering = this.#steering;
    if (!content) return html`<aside id="panel" class="card empty"><p class="quiet">Pick a node or a failure to see its requests, results and errors.</p></aside>`;
    const { step, rows } = content;
    return html`
      <aside id="panel" class="card" aria-labelledby="panel-title" @keydown=${(/** @type {KeyboardEvent} */ event) => event.key === "Escape" && steering.close()}>
        <div class="bar">
          <h2 id="panel-title" tabindex="-1">${step ? content.around.map((row) => this.#crumb(row)) : nothing}${step?.label ?? content.node}</h2>
          <button @click=${steering.close}>Close</button>
        </div>
        ${step ? this.#stepView(content, step) : nothing}
        ${!step && content.runs === 0 ? html`<p class="quiet">The run has not come this way.</p>` : nothing}
        ${step?.holds ? html`<h3>Inside</h3>` : nothing}
        ${step?.holds || (!step && content.runs > 0) ? troubleSwitch(steering) : nothing}
        ${pager(rows, steering.turn)}
        <ul class="rows">${repeat(rows.entries, (row) => row.id, (row) => html`<li>${stepButton(row, steering)} ${verdict(row)}</li>`)}</ul>
      </aside>`;
  }

  /** @param {Row} row */
  #crumb(row) {
    return html`${row.state ? stepButton(row, this.#steering) : row.label} › `;
  }

  /**
   * @param {Content} content
   * @param {Row} step
   */
  #stepView({ node, runs, item, moments }, step) {
    return html`
      <p>${verdict(step)}</p>
      <p class="quiet">${duration(step.end - step.start)}, from ${time(step.start)}</p>
      ${runs > 1 ? html`<p><button class="link" @click=${() => this.#steering.pick("node", node)}>All ${runs.toLocaleString()} runs of ${node}</button></p>` : nothing}
      ${item ? html`<h3>Item</h3><p class="value text">${item}</p>` : nothing}
      ${pager(moments, this.#steering.turn)}
      ${repeat(moments.entries, (moment) => moment.seq, (moment) => this.#momentView(moment))}`;
  }

  /** @param {Moment} moment */
  #momentView(moment) {
    const { seq, text, state, until } = moment;
    if (!moment.attempt_id && !moment.value_at) return html`<p class="note text ${styleOf(state)}">${text}${until ? html` ${time(until)}.` : nothing}</p>`;
    /** @param {Event} event */
    const toggle = ({ target }) => {
      if (/** @type {HTMLDetailsElement} */ (target).open) this.#open.add(seq);
      else this.#open.delete(seq);
      this.#fetch(moment);
      redraw();
    };
    return html`
      <details class="try ${styleOf(state)}" .open=${this.#open.has(seq)} @toggle=${toggle}>
        <summary>${moment.attempt_id ? attemptLine(moment) : text}</summary>
        ${this.#open.has(seq) ? this.#inside(moment) : nothing}
      </details>`;
  }

  /** @param {Moment} moment */
  #inside({ seq, fault, breaker, attempt_id: attempt }) {
    const { values, error } = this.#fetched.get(seq) ?? {};
    const told = values && (attempt ? exchange(values) : value(values.value));
    return html`
      ${fault ? html`<h4>Error</h4>${value(fault.message)}` : nothing}
      ${breaker ? html`<p>The breaker ${breaker}.</p>` : nothing}
      ${told ?? html`<p class=${error ? "alarm" : "quiet"}>${error || "Loading…"}</p>`}`;
  }
}

/** @param {Moment} attempt */
function attemptLine({ text, state, fault, start, end = start, usage }) {
  const ending = fault && state === "failed" ? `failed, ${[fault.code, fault.status].filter(Boolean).join(" ")}` : state;
  return html`${text}: ${ending} <span class="quiet">${duration(end - start)}${usage ? `, ${spending(usage)}` : ""}</span>`;
}

/** @param {MomentValues} values */
function exchange({ action, request, value: result, meta }) {
  const talk = action === "llm" && conversation(request, result);
  if (talk) return html`<h4>Conversation</h4>${talk}${whole(request, "The whole request")}`;
  return html`
    <h4>Request</h4>${value(request)}
    ${result === undefined ? nothing : html`<h4>Result</h4>${value(result)}`}
    ${meta ? whole(meta, "Meta") : nothing}`;
}
