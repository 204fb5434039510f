// The runner's way to localStorage.
//
// Each project has its own runs, and its real runs are apart from its mocked ones. So no real run wakes
// without permission or meets another project's secrets, and no mock gets into a real run's thread.

import { openStorage } from "../../../runtime/store/local.js";
import { notify } from "./dom.js";

/** @import { StoreReply, StoreRequest } from "../../../runtime/store/local.js" */

/** @type {((request: string) => Promise<string>) | undefined} */
let answer;
/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * The requests of a runner that has been stopped may still be under way, so all take turns.
 * @param {StoreRequest} request
 * @returns {Promise<StoreReply>}
 */
async function ask(request) {
  answer ??= openStorage((message) => notify("runs", `Runs cannot be stored: ${message}.`, { trouble: true, button: "Close" }));
  const answerNow = answer;
  const reply = last.then(() => answerNow(JSON.stringify(request)));
  last = reply;
  return JSON.parse(await reply);
}

/**
 * Gives a runner only the keys that start with a scope.
 * @param {string} scope
 * @returns {(request: string) => Promise<string>}
 */
export function storageIn(scope) {
  return async (text) => {
    /** @type {StoreRequest} */
    const request = JSON.parse(text);
    request.changes &&= Object.fromEntries(Object.entries(request.changes).map(([key, value]) => [scope + key, value]));
    const reply = await ask(request);
    if (reply.entries) {
      const own = Object.entries(reply.entries).filter(([key]) => key.startsWith(scope));
      reply.entries = Object.fromEntries(own.map(([key, value]) => [key.slice(scope.length), value]));
    }
    return JSON.stringify(reply);
  };
}

/** Lets go of the lock that a stopped runner may have held. */
export function releaseStorage() {
  ask({ do: "unlock", version: 0 });
}
