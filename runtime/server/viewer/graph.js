// The list of graphs, and the page of one. Under `serve --watch`, both follow the files as they are edited.

import { get, Refusal } from "./api.js";
import { Diagram } from "./diagram.js";
import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { runTable } from "./list.js";
import { count, withCode } from "./parts.js";
import { graphLink, link } from "./place.js";
import { Poll } from "./poll.js";
import { isReadOnly } from "./session.js";
import { StartForm } from "./start-form.js";
import { asText } from "./value.js";

/** @import { Page } from "./app.js" */
/** @import { GraphEntry, Runs } from "./types.js" */

/**
 * @typedef {object} Diagnostic
 * @property {"error" | "warning"} severity
 * @property {string} code
 * @property {string} message
 * @property {string} help
 * @property {string[]} [notes]
 * @property {string} file
 * @property {number} line
 * @property {number} column
 * @property {string} excerpt
 * @property {[number, number]} mark the mistake's start and end in the excerpt, in code points
 */
/** @typedef {{name: string, schema?: {type?: string | string[], enum?: unknown[], description?: string}, required?: boolean, default?: unknown}} Input */
/** @typedef {GraphEntry & {plan_hash: string}} Entry whose hash is empty if it has no plan */
/** @typedef {Entry & {refusal: string, inputs: Input[], diagnostics: Diagnostic[]}} Graph */
/** @typedef {{headline: string, sections: {heading: string, rows: string[][]}[] | null, notes: string[] | null}} Faults */

/**
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function graphsPage(signal) {
  /** @type {Entry[] | undefined} */
  let graphs;
  const poll = new Poll(async (interrupt) => {
    ({ graphs } = await get("viewer/graphs", interrupt));
    return 2000;
  }, signal);
  const view = () => graphs && html`
    <div class="bar"><h1>Graphs</h1></div>
    ${graphs.length === 0 ? html`<p id="graphs" class="quiet">This server has no graphs.</p>` : html`
      <table id="graphs">
        <thead><tr><th>Graph</th><th>Description</th><th>Mistakes</th></tr></thead>
        <tbody>${repeat(graphs, (graph) => graph.name, graphRow)}</tbody>
      </table>`}`;
  return { title: () => "Graphs", view, loaded: () => poll.now() };
}

/** @param {Entry} graph */
const graphRow = ({ name, description, errors, warnings, plan_hash: plan }) => html`
  <tr>
    <td><a href=${graphLink(name)}>${name}</a></td>
    <td>${description}</td>
    <td>${errors ? html`<strong class="alarm">${count(errors, "error")}: ${plan ? "runs its last good plan" : "cannot run"}</strong>` : nothing}
      ${warnings ? html`<span class="warm">${count(warnings, "warning")}</span>` : nothing}</td>
  </tr>`;

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function graphPage(name, signal) {
  const path = `graphs/${encodeURIComponent(name)}`, diagram = new Diagram(`v1/${path}/diagram`, signal), form = new StartForm(name);
  /** It is null while the server has no graph of this name. @type {Graph | null | undefined} */
  let graph;
  /** @type {Faults | undefined} */
  let faults;
  /** @type {Runs | undefined} */
  let recent;

  const poll = new Poll(async (interrupt) => {
    /** @type {[Graph | null, Runs]} */
    const [latest, runs] = await Promise.all([
      get(`viewer/${path}`, interrupt).catch(nullIfGone),
      get(`v1/runs?${new URLSearchParams({ graph: name, limit: "10" })}`, interrupt),
    ]);
    if (latest?.plan_hash && latest.plan_hash !== graph?.plan_hash) {
      faults = await get(`viewer/${path}/faults`, interrupt);
      diagram.show(latest.plan_hash);
      if (!graph?.plan_hash || asText(latest.inputs) !== asText(graph.inputs)) form.load();
    }
    [graph, recent] = [latest, runs];
    return 500;
  }, signal);

  const view = () => recent && html`
    <div class="bar"><h1>${name}</h1><span class="quiet">${graph?.file}</span></div>
    <p id="description" class="text">${graph?.description}</p>
    <section id="diagnostics" class="card ${!graph || graph.errors ? "bad" : "covered"}" ?hidden=${graph?.diagnostics.length === 0}>
      <h2><span role="status">${standing(graph)}</span></h2>
      ${graph ? diagnosticList(graph) : nothing}
    </section>
    ${graph?.plan_hash ? html`
      <div class="graph-parts">
        <section id="start" class="card">${startCard(graph, form)}</section>
        ${diagram.view()}
      </div>
      ${faults && faultsCard(faults)}` : nothing}
    <section id="recent" class="card">
      <h2>Recent runs</h2>
      ${recent.runs.length === 0 ? html`<p class="quiet">There are no runs yet.</p>` : html`
        ${runTable(recent.runs)}
        <a href=${link("/", { graph: name })}>All its runs</a>`}
    </section>`;
  return { title: () => graph?.errors ? `${count(graph.errors, "error")} in ${name}` : name, view, loaded: () => poll.now().then(() => diagram.ready) };
}

/** @param {unknown} error */
function nullIfGone(error) {
  if (error instanceof Refusal && error.code === "graph_not_found") return null;
  throw error;
}

/**
 * standing says what the mistakes mean for a new run.
 * @param {Graph | null | undefined} graph
 */
function standing(graph) {
  if (!graph) return "This server has no graph of this name.";
  if (graph.errors === 0) return graph.warnings ? `${count(graph.warnings, "warning")}. The graph can run.` : "";
  const errors = count(graph.errors, "error");
  return graph.plan_hash ? `${errors}. New runs use the last good plan, which this page shows.` : `${errors}. The graph cannot run.`;
}

/** @param {Graph} graph */
function diagnosticList({ diagnostics, errors, warnings }) {
  const leftOut = errors + warnings - diagnostics.length;
  return html`
    <ul class="rows">${diagnostics.map(diagnostic)}</ul>
    ${leftOut > 0 ? html`<p class="quiet"><code>graphc validate</code> shows the other ${leftOut.toLocaleString()}.</p>` : nothing}`;
}

/** @param {Diagnostic} found */
function diagnostic({ severity, code, message, help, notes = [], file, line, column, excerpt, mark: [from, to] }) {
  const characters = [...excerpt];
  /** @type {(start: number, end?: number) => string} */
  const part = (start, end) => characters.slice(start, end).join("");
  return html`
    <li>
      <p><strong class=${severity === "error" ? "alarm" : "warm"}>${severity}[${code}]</strong> ${withCode(message)}</p>
      <p class="quiet">${line ? `${file}:${line}:${column}` : file}</p>
      ${excerpt ? html`<pre>${part(0, from)}<mark>${part(from, to)}</mark>${part(to)}</pre>` : nothing}
      ${notes.map((note) => html`<p>Note: ${withCode(note)}</p>`)}
      ${help ? html`<p class="text">Help: ${withCode(help)}</p>` : nothing}
    </li>`;
}

/**
 * startCard lists the inputs for whoever cannot start a run.
 * @param {Graph} graph
 * @param {StartForm} form
 */
function startCard({ refusal, inputs, errors }, form) {
  const hindrance = refusal || (isReadOnly() ? "your token is read-only" : "");
  if (!hindrance) return html`<h2>Start a run${errors ? " of the last good plan" : ""}</h2>${form.element}`;
  return html`
    <h2>Inputs</h2>
    ${inputs.length === 0 ? html`<p>It has none.</p>` : html`<ul class="rows">${inputs.map(input)}</ul>`}
    <p class="quiet">You cannot start a run: ${withCode(hindrance)}.</p>`;
}

/** @param {Input} declared */
function input({ name, schema = {}, required, default: fallback }) {
  const kind = (schema.enum?.map(asText) ?? [schema.type ?? "any"].flat()).join(" or ");
  const need = required ? "required" : fallback === undefined ? "optional" : `by default ${JSON.stringify(fallback)}`;
  return html`<li><p><strong>${name}</strong> <span class="quiet">${kind}, ${need}</span></p><p class="text">${schema.description}</p></li>`;
}

/** @param {Faults} faults */
const faultsCard = ({ headline, sections, notes }) => html`
  <section id="faults" class="card">
    <h2>Faults</h2>
    <p>${headline}</p>
    ${sections?.map(({ heading, rows: [columns = [], ...rows] }) => html`
      <h3>${heading}</h3>
      <table>
        <thead><tr>${columns.map((column) => html`<th>${column}</th>`)}</tr></thead>
        <tbody>${rows.map((row) => html`<tr>${row.map((cell, at) => html`<td data-label=${at > 0 ? columns[at] : nothing}>${cell}</td>`)}</tr>`)}</tbody>
      </table>`)}
    ${notes?.map((note) => html`<p class="quiet">${withCode(note)}</p>`)}
  </section>`;
