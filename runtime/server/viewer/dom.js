// All that a run holds reaches the page through el(), as text and never as markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | EventListener>} attributes
 * @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {(Child | Child[])[]} children */
function present(children) {
  return children.flat().filter((child) => child != null && child !== false).map((child) => typeof child === "number" ? String(child) : child);
}

/**
 * byId finds an element that the page is sure to have.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * fill replaces an element's content, and keeps the focus on whatever has the same data-key.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) ? document.activeElement?.getAttribute("data-key") : undefined;
  element.replaceChildren(...present(children));
  if (key) /** @type {HTMLElement | null} */ (element.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus({ preventScroll: true });
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  return el("table", {}, el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));
}

/** @param {string} status */
export const badge = (status) => el("span", { class: `badge ${status}` }, status);

/** @param {unknown} json */
export function value(json) {
  const longest = 50000;
  const text = typeof json === "string" ? json : JSON.stringify(json ?? null, null, 2);
  return el("pre", { tabindex: 0 }, text.length > longest ? `${text.slice(0, longest)}\n… and ${text.length - longest} more characters` : text);
}

/** @param {string} time */
export const moment = (time) => el("time", { datetime: time, title: time }, new Date(time).toLocaleString());

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60000)} min`;
}

let noticeIsPassing = false;

/**
 * A passing notice is about a server that is away or busy, and goes when the server is back.
 * @param {string | null} message
 */
export function notify(message, passing = false) {
  const notice = byId("notice", HTMLElement);
  notice.textContent = message ?? "";
  notice.hidden = !message;
  noticeIsPassing = passing;
}

export function serverIsBack() {
  if (noticeIsPassing) notify(null);
}

/**
 * coalesce runs a job again if it was asked for meanwhile, but never twice at once. It rests longer
 * after a slow job, since the server reads a run's whole journal for each look at it.
 * @param {() => Promise<void>} job
 * @param {number} rest in milliseconds
 */
export function coalesce(job, rest) {
  let running = false, wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted;) {
      const began = performance.now();
      wanted = false;
      await job().catch(report);
      await pause(rest && Math.min(rest + 3 * (performance.now() - began), 10000));
    }
    running = false;
  };
}

/** Refusal is an error that the server answered with. */
export class Refusal extends Error {
  /**
   * @param {{message: string, code?: string}} error
   * @param {number} status
   */
  constructor({ message, code }, status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** @param {unknown} error */
export function report(error) {
  if (error instanceof TypeError) notify("The server does not answer.", true); // as fetch says it
  else if (error instanceof Refusal) notify(error.message, [429, 502, 503, 504].includes(error.status));
  else if (error instanceof Error && error.name !== "AbortError") notify(error.message);
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
