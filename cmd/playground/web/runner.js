// Runs graphs: a worker with graphc's server in it, and the viewer in a frame.

import { deleteRuns } from "../../../runtime/store/local.js";
import { awaitsPermission, chosenActions, wantsRealCalls } from "./actions.js";
import { byId, dismiss, make } from "./dom.js";
import { Layout } from "./layout.js";
import { place, savePlace } from "./place.js";
import { Program } from "./program.js";
import { releaseStorage, storageIn } from "./storage.js";

/** @import { Host } from "../../../runtime/server/viewer/api.js" */

const holder = byId("viewer", HTMLElement);
const layout = new Layout();

/** @type {{program: Program, isReal: boolean} | null} */
let runner = null;
/** @type {HTMLIFrameElement | null} */
let frame = null;
let graphPage = "#/graphs";

export function stopRunner() {
  if (!runner) return;
  runner.program.stop();
  releaseStorage();
  runner = null;
  frame = null;
  holder.replaceChildren();
}

/** Ends a runner whose kind of actions is no longer the chosen one. */
export function followChoice() {
  if (runner && (runner.isReal !== wantsRealCalls() || awaitsPermission())) stopRunner();
}

/**
 * Starts the runner if it may, and gives it the files and the choice of actions.
 * @param {WebAssembly.Module} module
 * @param {() => import("./files.js").File[]} files gives them as they are at that moment
 * @param {() => void} restart
 */
export async function updateRunner(module, files, restart) {
  if (awaitsPermission()) return;
  if (!runner) {
    dismiss("runs");
    const isReal = wantsRealCalls();
    const storage = storageIn(`${place.project}/${isReal ? "real" : "mocked"}/`);
    runner = { program: new Program(module, "runner", restart, storage), isReal };
  }
  const { program } = runner;
  const update = () => Promise.all([program.call("setFiles", files()), program.call("setActions", chosenActions()), program.call("serve", {})]);
  await update();
  frame ??= openViewer(program, update);
}

export async function sendActions() {
  await runner?.program.call("setActions", chosenActions());
}

export async function deleteAllRuns() {
  stopRunner();
  place.address = "";
  savePlace();
  await deleteRuns();
}

/**
 * If the viewer is on the page of a graph, it follows.
 * @param {string} name "" while it is not known
 */
export function setGraphName(name) {
  const old = graphPage;
  graphPage = name ? `#/graphs/${encodeURIComponent(name)}` : "#/graphs";
  if (graphPage !== old && place.address.startsWith("#/graphs")) openGraphPage();
}

export function openGraphPage() {
  place.address = graphPage;
  savePlace();
  frame?.contentWindow?.location.replace(new URL(`viewer.html${graphPage}`, location.href));
}

/**
 * @param {Program} program
 * @param {() => Promise<unknown>} update gives it the latest files
 */
function openViewer(program, update) {
  /** @type {Host} */
  const host = {
    layOut: (dot) => layout.layOut(dot),
    async fetch(path, { method = "GET", headers, body }) {
      // The server's token is the runner's own affair, so there is nothing to sign out of.
      if (path === "viewer/session") return Response.json({ has_tokens: false, may_write: true });
      // A run may be started before the pause after the last key is over.
      if (method === "POST" && path.startsWith("v1/graphs/")) await update();
      const request = { method, path, headers: Object.fromEntries(new Headers(headers)), body: await new Response(body).text() };
      const reply = await program.call("fetch", request);
      return new Response(reply.body || null, reply);
    },
  };
  place.address ||= graphPage;
  const opened = make("iframe", { title: "Runs", src: `viewer.html${place.address}` });
  // viewer.js sends these.
  opened.addEventListener("hostwanted", (event) => /** @type {CustomEvent<(host: Host) => void>} */ (event).detail(host));
  opened.addEventListener("moved", () => {
    place.address = opened.contentWindow?.location.hash ?? "";
    savePlace();
  });
  holder.replaceChildren(opened);
  return opened;
}
