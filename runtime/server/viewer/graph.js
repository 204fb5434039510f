// The list of graphs, and the page of one.

import { get } from "./api.js";
import { Diagram } from "./diagram.js";
import { schemaForm } from "./form.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { runTable } from "./list.js";
import { count } from "./parts.js";
import { graphLink, link } from "./place.js";
import { Poll } from "./poll.js";
import { isReadOnly } from "./session.js";
import { startRun } from "./start.js";

/** @import { Page } from "./app.js" */
/** @import { GraphEntry, Runs } from "./types.js" */
/** @typedef {{severity: string, code: string, message: string, help: string, file: string, line: number, column: number, excerpt: string}} Diagnostic */
/** @typedef {{node: string, attempts: number, run_ends: string[]}} Fault */
/** @typedef {{name: string, description: string, plan_hash: string, refusal: string, inputs: unknown[], faults: {faults: Fault[]} | null, diagnostics: Diagnostic[]}} Graph */

/**
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function graphsPage(signal) {
  /** @type {GraphEntry[] | undefined} */
  let graphs;
  const poll = new Poll(async (interrupt) => {
    ({ graphs } = await get("viewer/graphs", interrupt));
    return 2000;
  }, signal);
  const view = () => graphs && html`
    <div class="bar"><h1>Graphs</h1></div>
    <table id="graphs">
      <thead><tr><th>Graph</th><th>Description</th><th>Mistakes</th></tr></thead>
      <tbody>${graphs.map((graph) => html`
        <tr>
          <td><a href=${graphLink(graph.name)}>${graph.name}</a></td>
          <td>${graph.description}</td>
          <td>${graph.errors ? html`<strong class="alarm">${count(graph.errors, "error")}</strong>` : nothing}
            ${graph.warnings ? html`<span class="warm">${count(graph.warnings, "warning")}</span>` : nothing}</td>
        </tr>`)}</tbody>
    </table>`;
  return { title: () => "Graphs", view, loaded: () => poll.now() };
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function graphPage(name, signal) {
  const path = `graphs/${encodeURIComponent(name)}`, diagram = new Diagram(`v1/${path}/diagram`, signal);
  /** @type {Graph | undefined} */
  let graph;
  /** @type {Runs | undefined} */
  let recent;
  /** @type {HTMLFormElement | undefined} */
  let form;
  let formIsFor = "";
  const poll = new Poll(async (interrupt) => {
    /** @type {Graph} */
    const latest = await get(`viewer/${path}`, interrupt);
    recent = await get(`v1/runs?${new URLSearchParams({ graph: name, limit: "10" })}`, interrupt);
    graph = latest;
    if (graph.plan_hash) diagram.show(graph.plan_hash);
    if (graph.plan_hash && formIsFor !== JSON.stringify(graph.inputs)) {
      formIsFor = JSON.stringify(graph.inputs);
      form = schemaForm({ path: `viewer/${path}/form`, draft: `inputs of ${name}`, send: (inputs) => startRun(name, inputs) });
    }
    return 1000;
  }, signal);
  const view = () => graph && html`
    <div class="bar"><h1>${graph.name}</h1></div>
    <p>${graph.description}</p>
    ${graph.diagnostics.map((found) => html`<section class="card bad"><h2>${found.message}</h2><pre>${found.excerpt}</pre><p>${found.help}</p></section>`)}
    <section class="card" id="start"><h2>Start a run</h2>${isReadOnly() ? "Your token is read-only." : graph.refusal || form}</section>
    ${graph.plan_hash ? diagram.view() : nothing}
    <section class="card"><h2>Recent runs</h2>${recent && runTable(recent.runs)}<a href=${link("/", { graph: name })}>All its runs</a></section>`;
  return { title: () => name, view, loaded: () => poll.now().then(() => diagram.ready) };
}
