// The token is kept for the tab's life, and travels only in a header.

import { byId, Refusal, serverIsBack } from "./dom.js";

// The API's values, as far as the viewer reads them. openapi.yaml has them in full.
/** @typedef {{name: string, required?: boolean, default?: unknown, schema?: {type?: unknown, description?: string}}} Input */
/** @typedef {{name: string, inputs: Input[]}} Graph */
/** @typedef {{run_id: string, graph: string, status: string, created_at: string, failures: number, dead_letters: number}} Row */
/** @typedef {{source: string, node: string, code: string, message: string, tier: string, at: string, index: number | null}} Failure */
/** @typedef {{id: string, node: string, message: string, data: unknown, approval?: boolean}} Question */
/** @typedef {{requests: number, prompt_tokens: number, cached_tokens: number, completion_tokens: number, cost: number | null}} Usage */
/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} graph
 * @property {string} [thread_id]
 * @property {string} status
 * @property {Record<string, unknown>} outputs
 * @property {Failure[]} failures
 * @property {Failure[]} dead_letters
 * @property {Question[]} interrupts
 * @property {Record<string, Usage>} [usage]
 * @property {{code: string, message: string, node: string | null, cause: Failure | null} | null} error
 */

/** @type {Promise<boolean> | undefined} */
let signingIn;

/** @param {string} why */
function signIn(why) {
  return (signingIn ??= new Promise((resolve) => {
    const dialog = byId("sign-in", HTMLDialogElement), field = byId("token", HTMLInputElement);
    byId("sign-in-why", HTMLElement).textContent = why;
    dialog.addEventListener("close", () => {
      const token = field.value.trim();
      if (token) sessionStorage.setItem("token", /^[ -~]+$/.test(token) ? token : "?"); // a header can hold no other
      field.value = "";
      signingIn = undefined;
      resolve(token !== "");
    }, { once: true });
    dialog.showModal();
  }));
}

/**
 * @param {string} path relative to the page
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers });
  if (response.ok) {
    serverIsBack();
    return response;
  }
  const { error } = await response.json().catch(() => ({ error: { message: `the server answered ${response.status}` } }));
  if (response.status === 401 || error.details?.read_only) {
    const why = !token ? "This server needs a token." : response.status === 401 ? "That token is not valid." : "That token is read-only.";
    if (token !== sessionStorage.getItem("token") || await signIn(why)) return request(path, options);
  }
  throw new Refusal(error, response.status);
}

/**
 * parse keeps every digit of a 64-bit integer, where the browser can.
 * @param {string} text
 */
export const parse = (text) => JSON.parse(text, keepDigits);

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source: string}} [context]
 */
function keepDigits(_key, value, context) {
  // @ts-expect-error TypeScript's library lacks JSON.rawJSON.
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context ? JSON.rawJSON(context.source) : value;
}

/**
 * @param {string} path in the API
 * @param {AbortSignal} signal
 */
export const get = async (path, signal) => parse(await (await request(`v1/${path}`, { signal })).text());

/** @param {string} path in the API */
export async function post(path, body = {}) {
  const response = await request(`v1/${path}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  return parse(await response.text());
}

/**
 * readStory gives the changes to a run's story after an event's number. EventSource could not send the token.
 * @param {string} runPath
 * @param {number} after
 * @param {AbortSignal} signal
 * @param {(change: import("./history.js").Change) => void} onChange
 */
export async function readStory(runPath, after, signal, onChange) {
  const response = await request(`viewer/${runPath}/story`, { signal, headers: { "Last-Event-ID": String(after) } });
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) {
      const change = line.startsWith("data: ") && parse(line.slice(6));
      if (change.seq) onChange(change);
    }
  }
}
