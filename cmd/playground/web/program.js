// graphc as WebAssembly: its download, and a worker that runs it. ../wasm has the other side.

import { decompress } from "fzstd";
import { dismiss, notify } from "./dom.js";

/** A worker that has answered nothing for this long is reported. */
const patientSeconds = 10;

/**
 * @typedef {import("./files.js").File} File
 * @typedef {{severity: "error" | "warning", code: string, message: string, help?: string, line: number, column: number, end_line: number, end_column: number}} Diagnostic
 * @typedef {{name: string, dot: string, faults: string, secrets: string[], settings: string[]}} Description
 * @typedef {{file: string, graph: string, names: string[], diagnostics: Diagnostic[]}} Suite
 *
 * @typedef {object} Methods The parameters and the result of each.
 * @property {[{}, boolean]} ping
 * @property {[File[], {}]} setFiles
 * @property {[{file: string, topDown: boolean}, Description | null]} describe null for a graph with errors
 * @property {[{}, Suite[]]} listScenarios
 * @property {[{sweep: boolean}, {report: string, tally: string, ok: boolean}]} test
 * @property {[{real?: boolean, secrets?: Record<string, string>, settings?: Record<string, string>, file?: string, scenario?: string}, {}]} setActions
 * @property {[{}, {}]} serve
 * @property {[{method: string, path: string, headers: Record<string, string>, body: string}, {status: number, headers: Record<string, string>, body: string}]} fetch
 */

/** @param {(bytes: number) => void} onProgress */
export async function download(onProgress) {
  const response = await fetch("graphc.wasm.bin");
  if (!response.ok || !response.body) throw new Error(`the site answered ${response.status} for graphc.wasm.bin`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, out) {
      bytes += chunk.length;
      onProgress(bytes);
      out.enqueue(chunk);
    },
  });
  let wasm;
  try {
    wasm = decompress(new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer()));
  } catch (error) {
    throw new Error("graphc.wasm.bin was cut off or damaged on its way", { cause: error });
  }
  return WebAssembly.compile(/** @type {Uint8Array<ArrayBuffer>} */ (wasm));
}

/** What a call throws once its worker is gone. The page has then said why, or has ended it on purpose. */
export class Stopped extends Error {}

/** @param {unknown} error */
export function ignoreStopped(error) {
  if (!(error instanceof Stopped)) throw error;
}

export class Program {
  #worker = new Worker("program-worker.js", { type: "module" });
  /** @type {Map<number, {resolve: (result: never) => void, reject: (error: Error) => void}>} */
  #calls = new Map();
  /** @type {Set<(text: string) => void>} */
  #editors = new Set();
  #lastId = 0;
  #silentSeconds = 0;
  #watch = setInterval(() => this.#checkPulse(), 1000);
  #stopped = false;
  #name;
  #restart;
  #storage;

  /**
   * @param {WebAssembly.Module} module
   * @param {string} name what the page calls it when it is in trouble
   * @param {() => void} restart
   * @param {(request: string) => Promise<string>} [storage] answers the store of runs
   */
  constructor(module, name, restart, storage) {
    this.#storage = storage;
    this.#name = name;
    this.#restart = restart;
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#crash(event.message || "its script did not load");
    };
    this.#worker.onmessage = (event) => this.#receive(event.data.channel, event.data.text);
    this.#worker.postMessage({ module });
  }

  /**
   * The way to the language server.
   * @type {import("@codemirror/lsp-client").Transport}
   */
  transport = {
    send: (text) => this.#worker.postMessage({ channel: "lsp", text }),
    subscribe: (editor) => this.#editors.add(editor),
    unsubscribe: (editor) => this.#editors.delete(editor),
  };

  /**
   * @template {keyof Methods} Method
   * @param {Method} method
   * @param {Methods[Method][0]} params
   * @returns {Promise<Methods[Method][1]>}
   */
  call(method, params) {
    return new Promise((resolve, reject) => {
      if (this.#stopped) throw new Stopped(`The ${this.#name} has stopped.`);
      const id = ++this.#lastId;
      this.#calls.set(id, { resolve, reject });
      this.#send({ id, method, params });
    });
  }

  /** @param {object} message */
  #send(message) {
    this.#worker.postMessage({ channel: "calls", text: JSON.stringify({ jsonrpc: "2.0", ...message }) });
  }

  stop() {
    this.#stopped = true;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    clearInterval(this.#watch);
    dismiss(this.#name);
    for (const call of this.#calls.values()) call.reject(new Stopped(`The ${this.#name} has stopped.`));
    this.#calls.clear();
  }

  /**
   * @param {string} channel
   * @param {string} text
   */
  #receive(channel, text) {
    if (this.#silentSeconds >= patientSeconds) dismiss(this.#name);
    this.#silentSeconds = 0;
    if (channel === "crash") {
      this.#crash(text);
    } else if (channel === "lsp") {
      for (const editor of this.#editors) editor(text);
    } else {
      this.#receiveCall(text);
    }
  }

  /** @param {string} text a reply, or a request of the store */
  async #receiveCall(text) {
    const { id, method, params, result, error } = JSON.parse(text);
    if (method === "storage") {
      this.#send({ id, result: await this.#storage?.(params[0]) });
      return;
    }
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (error) call?.reject(new Error(error.message));
    else call?.resolve(/** @type {never} */ (result));
  }

  // Ticks are counted, and not time, so that a computer that has slept raises no alarm.
  #checkPulse() {
    this.#silentSeconds++;
    if (this.#silentSeconds === 2) this.call("ping", {}).catch(ignoreStopped);
    if (this.#silentSeconds === patientSeconds) this.#report("is not answering. It may only be busy");
  }

  /** @param {string} cause */
  #crash(cause) {
    this.stop();
    this.#report(`has crashed: ${cause}`);
  }

  /** @param {string} trouble */
  #report(trouble) {
    notify(this.#name, `The ${this.#name} ${trouble}. Your text is not affected.`, { trouble: true, button: "Restart it", onclick: this.#restart });
  }
}
