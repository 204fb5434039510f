// The token is kept for the tab's life, and travels only in a header.

import { recall, remember } from "./memory.js";

/**
 * A host stands between the viewer and its server.
 * @typedef {object} Host
 * @property {(path: string, options: RequestInit) => Promise<Response>} fetch
 * @property {(dot: string) => Promise<string>} [layOut] gives SVG, where the server has no Graphviz
 */

/** @type {Host} */
export let host;

/** @param {Host} given */
export function useHost(given) {
  host = given;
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

/** Unreachable says that no whole reply came. The server may have got the request all the same. */
export class Unreachable extends Error {
  constructor() {
    super("The server does not answer.");
  }
}

/** @param {string | null} token */
export const keepToken = (token) => remember("token", token);

export const hasToken = () => recall("token") !== null;

const patience = 60_000; // longer than the server gives a diagram

/**
 * @param {string} path relative to the page
 * @param {RequestInit} options
 * @returns {Promise<Response>} with its whole body at hand
 */
export async function request(path, options = {}, token = recall("token")) {
  const headers = new Headers(options.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const timeout = AbortSignal.timeout(patience);
  const signal = options.signal ? AbortSignal.any([options.signal, timeout]) : timeout;
  let response;
  try {
    response = await host.fetch(path, { ...options, headers, signal });
    await response.clone().arrayBuffer();
  } catch (error) {
    throw options.signal?.aborted ? error : new Unreachable();
  }
  options.signal?.throwIfAborted();
  if (response.ok) return response;
  const body = await response.json().catch(() => null); // a proxy may answer in any way
  throw new Refusal(body?.error?.message ? body.error : { message: `The server answered ${response.status}.` }, response.status);
}

/**
 * parse keeps every digit of a 64-bit integer, where the browser can.
 * @param {string} text
 */
export const parse = (text) => JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);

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
 * @param {string} path
 * @param {AbortSignal} signal
 */
export const get = async (path, signal) => parse(await (await request(path, { signal })).text());

/** @param {string} path */
export async function post(path, body = {}) {
  const response = await request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  return parse(await response.text());
}
