// Small views that several pages use.

import { html, nothing } from "./lib/lit-html/lit-html.js";

/** @import { View } from "./lib/lit-html/lit-html.js" */
/** @import { List, Usage } from "./types.js" */

/**
 * styleOf is the CSS class of a status or a state.
 * @param {string} state
 */
export const styleOf = (state = "") => state.replaceAll(" ", "-");

/** @param {string} status */
export const badge = (status) => html`<span class="badge ${styleOf(status)}">${status}</span>`;

/** @param {string | number} when */
export function time(when) {
  const date = new Date(when);
  return html`<time datetime=${date.toISOString()} title=${date.toISOString()}>${date.toLocaleString()}</time>`;
}

/** @param {number} ms */
export function duration(ms) {
  const minutes = ms / 60_000;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (minutes < 2) return `${(ms / 1000).toFixed(1)} s`;
  return minutes < 120 ? `${Math.round(minutes)} min` : `${(minutes / 60).toFixed(1)} h`;
}

/**
 * @param {number} number
 * @param {string} thing
 */
export const count = (number, thing) => `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

/**
 * withCode sets off what a message has between backticks.
 * @param {string} text
 */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, at) => at % 2 ? html`<code>${part}</code>` : part);

/** @param {number} amount in the currency of the graph's prices */
export const cost = (amount) => amount.toLocaleString(undefined, amount < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });

/** @param {Usage} usage */
export function spending(usage) {
  const tokens = count(usage.prompt_tokens + usage.completion_tokens, "token");
  return usage.cost === null ? tokens : `${tokens}, cost ${cost(usage.cost)}`;
}

/**
 * A button that cannot be used keeps its place and its focus, which `disabled` would drop.
 * @param {View} label
 * @param {boolean} usable
 * @param {(event: MouseEvent) => void} press
 */
export const button = (label, usable, press, style = "") => html`
  <button class=${style} aria-disabled=${usable ? nothing : "true"} @click=${(/** @type {MouseEvent} */ event) => usable && press(event)}>${label}</button>`;

/**
 * pager leads to every part of a long list.
 * @param {List<unknown>} list
 * @param {(list: string, from: number) => void} turn
 */
export function pager({ name, from, size, total }, turn) {
  if (total <= size) return nothing;
  const to = Math.min(from + size, total);
  /** @param {Event} event */
  const jump = ({ target }) => target instanceof HTMLInputElement && target.valueAsNumber >= 1 && turn(name, Math.floor(target.valueAsNumber) - 1);
  return html`<div class="pager">
    ${button("Previous", from > 0, () => turn(name, from - size))}
    ${button("Next", to < total, () => turn(name, to))}
    ${button("Last", to < total, () => turn(name, total - 1))}
    <input type="number" min="1" placeholder="Go to" aria-label="Go to the entry with this number" @change=${jump}>
    <span class="quiet">${(from + 1).toLocaleString()}–${to.toLocaleString()} of ${total.toLocaleString()}</span>
  </div>`;
}
