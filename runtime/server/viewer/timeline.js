// A row for each run of a node. One with items or a subgraph opens to show them.

import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { duration, pager, spending, styleOf, time } from "./parts.js";

/** @import { View } from "./lib/lit-html/lit-html.js" */
/** @import { Steering } from "./run.js" */
/** @import { Bar, List, Row } from "./types.js" */

/**
 * @param {List<Row>} walks
 * @param {Steering} steering
 */
export const timeline = (walks, steering) => html`
  <section id="timeline" class="card">
    <div class="bar"><h2>Timeline</h2>${troubleSwitch(steering)}</div>
    ${pager(walks, steering.turn)}
    ${repeat(walks.entries, (walk) => walk.id, (walk) => html`
      <div class="walk">
        <h3>
          ${walks.from === 0 && walk === walks.entries[0] ? nothing : opener(walk, steering)} ${walk.label}
          <span class="quiet">${duration(walk.end - walk.start)}, from ${time(walk.start)}${walk.summary ? `, ${walk.summary}` : ""}</span>
        </h3>
        ${lanes(walk, walk, 0, steering)}
      </div>`)}
  </section>`;

/** @param {Steering} steering */
export const troubleSwitch = (steering) => html`
  <label class="quiet"><input type="checkbox" .checked=${steering.query.has("trouble")} @change=${() => steering.toggle("trouble", "")}> Only where something failed</label>`;

/**
 * @param {Row} row
 * @param {Steering} steering
 */
const opener = (row, steering) => html`
  <button class="opener" aria-label="Inside ${row.label}" aria-expanded=${String(row.inside !== undefined)}
    @click=${() => steering.toggle("open", String(row.id))}></button>`;

/**
 * @param {Row} around
 * @param {Row} walk gives the scale
 * @param {number} depth
 * @param {Steering} steering
 * @returns {View}
 */
function lanes({ inside }, walk, depth, steering) {
  if (!inside) return nothing;
  const indent = `--depth: ${depth}`;
  return html`
    <div class="indented" .style=${indent}>${pager(inside, steering.turn)}</div>
    ${inside.total === 0 && steering.query.has("trouble") ? html`<p class="quiet indented" .style=${indent}>Nothing has failed here.</p>` : nothing}
    ${repeat(inside.entries, (row) => row.id, (row) => html`
      <div class="lane" aria-current=${steering.query.get("step") === String(row.id) ? "true" : nothing}>
        <span class="name indented" .style=${indent}>${row.holds ? opener(row, steering) : html`<span class="opener"></span>`}${stepButton(row, steering)}</span>
        <span class="track" aria-hidden="true">${barsOf(row).map((bar) => barView(bar, row, walk))}</span>
        ${verdict(row)}
      </div>
      ${lanes(row, walk, depth + 1, steering)}`)}`;
}

/**
 * @param {Row} row
 * @param {Steering} steering
 */
export const stepButton = (row, steering) => html`<button class="link" title=${row.label} @click=${() => steering.pick("step", row.id)}>${row.label}</button>`;

/** @param {Row} row */
export function verdict({ state, summary, usage }) {
  const more = [summary, usage && spending(usage)].filter(Boolean).join(", ");
  return html`<span class="verdict" title=${more}><span class="state ${styleOf(state)}">${state}</span> <span class="quiet">${more}</span></span>`;
}

/**
 * A row without attempts or waits of its own, such as a subgraph's, has one bar for its whole time. That has no count.
 * @param {Row} row
 * @returns {Bar[]}
 */
function barsOf({ bars = [], holds, state = "", start, end }) {
  return holds || bars.length === 0 ? [{ state, start, end, count: 0 }, ...bars] : bars;
}

/**
 * @param {Bar} bar
 * @param {Row} row
 * @param {Row} walk
 */
function barView({ state, start, end, count }, row, walk) {
  const percent = (/** @type {number} */ ms) => `${(99 * ms) / Math.max(walk.end - walk.start, 1)}%`;
  const kind = count === 0 ? "span" : state === "waiting" ? "wait" : "attempt";
  const what = count === 0 ? row.label : `${count} ${kind}${count > 1 ? "s" : ""}`;
  return html`<span class="${kind} ${styleOf(state)}" title="${what}: ${state}, ${duration(end - start)}"
    .style=${`left: ${percent(start - walk.start)}; width: ${percent(end - start)}`}></span>`;
}
