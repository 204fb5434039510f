// The playground's page: it loads graphc, and keeps the panes up to date with the files.

import { followActions, followGraph, forgetActions, offerScenarios, offerVariables } from "./actions.js";
import { byId, dismiss, markCurrent, messageOf, notify, oneAtATime } from "./dom.js";
import { isGraph } from "./files.js";
import { clearOverview, showNoGraph, showOverview } from "./overview.js";
import { place, savePlace } from "./place.js";
import { download, Program, Stopped } from "./program.js";
import { saveUnsaved } from "./projects.js";
import { deleteAllRuns, followChoice, openGraphPage, sendActions, setGraphName, stopRunner, updateRunner } from "./runner.js";
import { clearScenarios, outdateScenarios, showScenarios } from "./scenarios.js";
import { Workspace } from "./workspace.js";

/** The panes wait this many milliseconds for the next key. Diagnostics do not. */
const typingPause = 200;

const panes = byId("panes", HTMLElement);
const sideways = byId("sideways", HTMLInputElement);
const sweep = byId("sweep", HTMLInputElement);

/** @type {WebAssembly.Module | null} */
let module = null;
/** @type {Program | null} */
let checker = null;
/** @type {import("./program.js").Suite[]} */
let suites = [];
/** Scenarios run only once the user has asked for that, with these files. Then they follow each edit. */
let wantsScenarios = false;
/** It counts the changes, so that an answer about older files is dropped. */
let version = 0;
let pause = 0;

const workspace = new Workspace({ onOpen: startAfresh, onEdit: refreshSoon, onShow: followFile });

function startAfresh() {
  suites = [];
  wantsScenarios = false;
  stopRunner();
  setGraphName("");
  forgetActions();
  clearOverview();
  clearScenarios();
  showPane(place.pane);
}

/** Makes the panes show the graph that the open file is, or tests. */
function followFile() {
  const graphs = workspace.editor.files().map((file) => file.name).filter(isGraph);
  const tested = suites.find((suite) => suite.file === place.file)?.graph;
  const graph = [place.file, tested, place.graph].find((name) => name && graphs.includes(name)) ?? graphs[0] ?? "";
  if (graph !== place.graph) showGraph(graph);
}

/** @param {string} file */
function showGraph(file) {
  place.graph = file;
  followGraph();
  savePlace();
  clearOverview();
  refreshNow();
}

/** @param {string} name */
function showPane(name) {
  place.pane = document.getElementById(`pane-${name}`) ? name : "diagram";
  savePlace();
  markCurrent(panes, place.pane);
  for (const pane of document.querySelectorAll(".pane")) pane.toggleAttribute("hidden", pane.id !== `pane-${place.pane}`);
  refreshNow();
}

function refreshSoon() {
  version++;
  if (wantsScenarios) outdateScenarios("The files have changed.");
  clearTimeout(pause);
  pause = setTimeout(refresh, typingPause);
}

function refreshNow() {
  version++;
  clearTimeout(pause);
  pause = setTimeout(refresh);
}

const refresh = oneAtATime(() => refreshPanes().catch(report));

async function refreshPanes() {
  if (!checker || !module) return;
  const began = version;
  const [description, listed] = await Promise.all([
    place.graph ? checker.call("describe", { file: place.graph, topDown: !sideways.checked }) : null,
    checker.call("listScenarios", {}),
  ]);
  if (version !== began) return;
  dismiss("fault");
  suites = listed;
  for (const suite of suites) workspace.editor.markScenarios(suite);
  offerScenarios(suites);
  if (place.graph) showOverview(description);
  else showNoGraph();
  if (description) {
    offerVariables(description);
    setGraphName(description.name);
  }
  // The checker does not wait for the runner, which may be busy.
  if (place.pane === "run") updateRunner(module, () => workspace.editor.files(), restartRunner).catch(report);
  if (place.pane === "scenarios" && wantsScenarios) {
    outdateScenarios("Running…");
    const results = await checker.call("test", { sweep: sweep.checked });
    if (version === began) showScenarios(results);
  }
}

/** @param {unknown} error */
function report(error) {
  if (!(error instanceof Stopped)) notify("fault", `Something went wrong: ${messageOf(error)}`, { trouble: true, button: "Close" });
}

function restartRunner() {
  stopRunner();
  refreshNow();
}

async function startChecker() {
  if (!module) return;
  // A scenario may be what kept the last one busy.
  wantsScenarios = false;
  clearScenarios();
  checker?.stop();
  checker = new Program(module, "checker", startChecker);
  await workspace.editor.connect(checker).catch(report);
  refreshNow();
}

async function load() {
  const loading = "Loading graphc. You can type already.";
  notify("loading", loading);
  try {
    module = await download((bytes) => notify("loading", `${loading} ${Math.floor(bytes / 1e6)} MB so far.`));
  } catch (error) {
    notify("loading", `graphc did not load, so nothing is checked: ${messageOf(error)}.`, { trouble: true, button: "Try again", onclick: load });
    return;
  }
  await startChecker();
  dismiss("loading");
}

for (const tab of panes.querySelectorAll("button")) {
  tab.onclick = () => {
    // A run must find its files after a reload, also those of a link.
    if (tab.value === "run") workspace.keep();
    showPane(tab.value);
  };
}
sideways.onchange = refreshNow;
sweep.onchange = refreshNow;
byId("test", HTMLElement).onclick = () => {
  wantsScenarios = true;
  refreshNow();
};
byId("new-run", HTMLElement).onclick = openGraphPage;
byId("delete-runs", HTMLElement).onclick = async () => {
  if (!confirm("Delete every run that this browser has stored? Your files stay.")) return;
  await deleteAllRuns().catch(report);
  saveUnsaved();
  refreshNow();
};
followActions({
  onValue: () => sendActions().catch(report),
  onAllow: refreshNow,
  onChoice(graph) {
    followChoice();
    sendActions().catch(report);
    if (graph !== place.graph) showGraph(graph);
    // A choice is for new runs, and they start there.
    openGraphPage();
    refreshNow();
  },
});

await workspace.start();
await load();
