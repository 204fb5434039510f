// Runs graphc. The first message has the compiled module, and Go takes all the others.

import "go-wasm-exec";

// Go cannot set these two. A call must reach its service, and tell it nothing of this page.
const plainFetch = self.fetch;
self.fetch = (url, options) => plainFetch(url, { ...options, cache: "no-store", referrerPolicy: "no-referrer" });

/** @type {unknown[]} The messages that come before Go listens. */
const early = [];

self.onmessage = async ({ data: { module } }) => {
  self.onmessage = (event) => early.push(event.data);
  try {
    const go = new Go();
    const ended = go.run(await WebAssembly.instantiate(/** @type {WebAssembly.Module} */ (module), go.importObject));
    self.onmessage = null;
    for (const data of early.splice(0)) self.dispatchEvent(new MessageEvent("message", { data }));
    await ended;
    postMessage({ channel: "crash", text: "it ended, and the browser's console may say why" });
  } catch (error) {
    postMessage({ channel: "crash", text: String(error) });
  }
};
