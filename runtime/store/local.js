// The page's half of the local store. local.go is the other half, and may run in a worker.
//
// Each write raises a version. Tabs take turns by a Web Lock. But a browser copies localStorage
// between its processes in its own time, so the tab whose turn it is may not see the last write
// yet. The writer therefore holds a lock that is named after the version, and the next tab
// waits until localStorage shows that version.

/**
 * @typedef {object} StoreRequest
 * @property {"read" | "lock" | "unlock"} do A "lock" reads, and keeps other tabs out until "unlock".
 * @property {number} version That of the entries which the store has.
 * @property {Record<string, string>} [changes] For "unlock" to write. An empty value deletes its key.
 */

/**
 * @typedef {object} StoreReply
 * @property {number} [version]
 * @property {Record<string, string>} [entries] All of them, if the store has another version.
 * @property {boolean} [alone] In a first reply: no other tab has the store open.
 * @property {string} [error]
 * @property {boolean} [transient] The request may be made again.
 */

const prefix = "graphc.runs/";
const versionKey = "version";
const turnLock = prefix + "turn";
const openLock = prefix + "open";
const wroteLock = prefix + "wrote/";

/** Pages that are served by plain HTTP have no locks. There, only the check before each write is left. */
const locks = /** @type {LockManager | undefined} */ (navigator.locks);

/**
 * Waits for a lock, and gives the function that lets it go.
 * @param {string} name
 * @param {LockMode} mode
 * @returns {Promise<() => void>}
 */
function hold(name, mode) {
  return new Promise((granted) => {
    const goWithout = () => granted(() => {});
    if (locks) {
      locks.request(name, { mode }, () => new Promise((release) => granted(() => release(undefined)))).catch(goWithout);
    } else {
      goWithout();
    }
  });
}

/** @returns {Promise<string[]>} */
async function heldLocks() {
  const state = await locks?.query().catch(() => undefined);
  return (state?.held ?? []).map((lock) => lock.name ?? "");
}

const storedVersion = () => Number(localStorage.getItem(prefix + versionKey)) || 0;

/** A version that this tab has given up waiting for, as after the site's data was cleared. */
let lostVersion = 0;

/** @param {string[]} held */
async function awaitLastWrite(held) {
  const versions = held.filter((name) => name.startsWith(wroteLock)).map((name) => Number(name.slice(wroteLock.length)));
  const latest = Math.max(0, ...versions);
  const giveUpAt = Date.now() + 3000;
  while (storedVersion() < latest && lostVersion < latest) {
    if (Date.now() > giveUpAt) lostVersion = latest;
    await new Promise((later) => setTimeout(later, 1));
  }
}

/** @returns {Record<string, string>} */
function readAll() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix) && key !== prefix + versionKey);
  return Object.fromEntries(keys.map((key) => [key.slice(prefix.length), localStorage.getItem(key) ?? ""]));
}

/**
 * @param {string} key
 * @param {string | null} value
 */
function put(key, value) {
  if (value) localStorage.setItem(prefix + key, value);
  else localStorage.removeItem(prefix + key);
}

let releaseWrote = () => {};

/**
 * Writes all the changes or none, and gives the new version. It is for the tab whose turn it is.
 * @param {Record<string, string>} changes
 */
async function write(changes) {
  // With the time in it, a version is not used again after the site's data was cleared.
  const version = Math.max(storedVersion() + 1, Date.now());
  /** @type {[string, string | null][]} */
  const undo = [];
  try {
    const deletionsFirst = Object.entries(changes).sort((a, b) => Number(a[1] !== "") - Number(b[1] !== ""));
    for (const [key, value] of deletionsFirst) {
      undo.push([key, localStorage.getItem(prefix + key)]);
      put(key, value);
    }
    put(versionKey, String(version));
  } catch (error) {
    for (const [key, value] of undo.reverse()) put(key, value);
    throw error;
  }
  const releaseEarlier = releaseWrote;
  releaseWrote = await hold(wroteLock + version, "shared");
  releaseEarlier();
  return version;
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof DOMException && error.name === "QuotaExceededError") {
    return "this site's localStorage is full: delete stored runs to make room";
  }
  return `the browser forbids localStorage here, so no run can be kept: allow this site to store data (${error})`;
}

/**
 * Gives the function that answers one store's requests, which come one at a time. It never rejects.
 * @param {(message: string) => void} [onProblem] Is told when localStorage is full or forbidden.
 * @returns {(request: string) => Promise<string>}
 */
export function openStorage(onProblem) {
  const opened = hold(openLock, "shared");
  let isFirst = true;
  let endTurn = () => {};

  /**
   * @param {StoreRequest} request
   * @returns {Promise<StoreReply>}
   */
  async function read(request) {
    await opened;
    endTurn(); // in case the reply to a "lock" was lost
    endTurn = await hold(turnLock, "exclusive");
    const held = await heldLocks();
    await awaitLastWrite(held);
    const version = storedVersion();
    const alone = isFirst && held.filter((name) => name === openLock).length === 1;
    isFirst = false;
    return { version, alone, entries: version === request.version ? undefined : readAll() };
  }

  /**
   * @param {StoreRequest} request
   * @returns {Promise<StoreReply>}
   */
  async function unlock({ version, changes }) {
    if (!changes) return { version };
    if (version !== storedVersion()) return { error: "another tab has changed localStorage", transient: true };
    return { version: await write(changes) };
  }

  return async (text) => {
    /** @type {StoreRequest} */
    const request = JSON.parse(text);
    /** @type {StoreReply} */
    let reply;
    try {
      reply = await (request.do === "unlock" ? unlock(request) : read(request));
    } catch (error) {
      const message = explain(error);
      reply = { error: message };
      queueMicrotask(() => onProblem?.(message));
    }
    if (request.do !== "lock" || reply.error) endTurn();
    return JSON.stringify(reply);
  };
}

/** Deletes every run, also from a store that is full or damaged. Other keys of the site stay. */
export async function deleteRuns() {
  const endTurn = await hold(turnLock, "exclusive");
  try {
    await awaitLastWrite(await heldLocks());
    await write(Object.fromEntries(Object.keys(readAll()).map((key) => [key, ""])));
  } catch (error) {
    throw new Error(explain(error), { cause: error });
  } finally {
    endTurn();
  }
}
