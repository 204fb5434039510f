// A JSON value for a person to read: text as text, and fields under their names.

import { html, nothing } from "./lib/lit-html/lit-html.js";

/** @import { View } from "./lib/lit-html/lit-html.js" */

/** How much of a value is shown at first. @typedef {{entries: number, characters: number, isCut: boolean}} Room */

/**
 * @param {unknown} json
 * @returns {json is Record<string, unknown>}
 */
export function isObject(json) {
  // @ts-expect-error TypeScript's library lacks JSON.isRawJSON.
  return typeof json === "object" && json !== null && !Array.isArray(json) && !JSON.isRawJSON?.(json);
}

/** @param {unknown} json */
export const asText = (json) => typeof json === "string" ? json : JSON.stringify(json ?? null);

/** @param {unknown} json */
export function value(json) {
  const room = { entries: 200, characters: 20_000, isCut: false };
  const shown = part(json, room, 0);
  const hasParts = Array.isArray(json) || isObject(json);
  return html`<div class="value">${shown}${room.isCut || hasParts ? whole(json, room.isCut ? "This is not all. Show all of it" : "As JSON") : nothing}</div>`;
}

/**
 * @param {unknown} json
 * @param {Room} room
 * @param {number} depth
 * @returns {View}
 */
function part(json, room, depth) {
  const deepest = 5;
  const entries = Array.isArray(json) || isObject(json) ? Object.entries(json) : [];
  if (entries.length === 0 || depth === deepest) return leaf(json, room);
  const shown = [];
  for (const [name, inner] of entries) {
    if (room.entries-- <= 0 || room.characters <= 0) {
      room.isCut = true;
      break;
    }
    const view = part(inner, room, depth + 1);
    shown.push(Array.isArray(json) ? html`<li>${view}</li>` : html`<div><dt>${name}</dt><dd>${view}</dd></div>`);
  }
  return Array.isArray(json) ? html`<ol>${shown}</ol>` : html`<dl>${shown}</dl>`;
}

/**
 * @param {unknown} json
 * @param {Room} room
 */
function leaf(json, room) {
  let text = json === "" ? '""' : asText(json);
  if (text.length > room.characters) [text, room.isCut] = [`${text.slice(0, room.characters)}…`, true];
  room.characters -= text.length;
  return typeof json === "string" && json !== "" ? html`<span class="text">${text}</span>` : html`<code>${text}</code>`;
}

/**
 * whole costs nothing until it is opened.
 * @param {unknown} json
 * @param {string} label
 */
export const whole = (json, label) => html`
  <details class="whole"><summary>${label}</summary><graphc-json .json=${json}></graphc-json></details>`;

customElements.define("graphc-json", class extends HTMLElement {
  /** @type {unknown} */
  #json;

  set json(/** @type {unknown} */ json) {
    this.#json = json;
    this.#fill();
  }

  connectedCallback() {
    if (this.parentElement) this.parentElement.ontoggle = () => this.#fill();
    this.tabIndex = 0; // it scrolls
  }

  #fill() {
    if (!this.parentElement?.hasAttribute("open")) return;
    const text = typeof this.#json === "string" ? this.#json : JSON.stringify(this.#json, null, 2);
    if (text !== this.textContent) this.textContent = text;
  }
});
