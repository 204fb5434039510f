// The list of runs, and of those that need a person.

import { get, Refusal } from "./api.js";
import { repeat } from "./lib/lit-html/directives/repeat.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { badge, count, time } from "./parts.js";
import { address, keepPlace, keepQuery, link, place, runLink } from "./place.js";
import { Poll } from "./poll.js";
import { asText } from "./value.js";

/** @import { Page } from "./app.js" */
/** @import { GraphEntry, Run, Runs } from "./types.js" */

const statuses = ["running", "completed", "degraded", "failed", "paused", "stopped", "killed"];

/**
 * @param {boolean} needsPerson
 * @param {URLSearchParams} query has the API's own parameters
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function listPage(needsPerson, query, signal) {
  const title = needsPerson ? "Needs a person" : "Runs", firstSearch = query.get("search") ?? "";
  /** @type {Runs | undefined} */
  let page;
  /** @type {GraphEntry[]} */
  let graphs = [];
  /** The list holds still at this run while a person is in it. Newer runs would move the rows. */
  let top = place().top;
  let typing = 0;

  const poll = new Poll(async (interrupt) => {
    const asked = new URLSearchParams(query);
    if (needsPerson) asked.set("needs_person", "true");
    if (page) top = isInUse() && !query.has("cursor") ? top ?? page.runs[0]?.run_id : undefined;
    else ({ graphs } = await get("viewer/graphs", interrupt));
    try {
      page = await get(top ? `viewer/runs/${encodeURIComponent(top)}/list?${asked}` : `v1/runs?${asked}`, interrupt);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "run_not_found")) throw error;
      page = await get(`v1/runs?${asked}`, interrupt); // the run was pruned
      top = undefined;
    }
    const first = query.has("cursor") ? undefined : top ?? page?.runs[0]?.run_id;
    if (first !== place().top) keepPlace({ top: first });
    return 2000;
  }, signal);

  function showNewest() {
    [top, page] = [undefined, page && { ...page, has_newer: false }];
    wantsNewest = true;
    poll.now().then(() => { wantsNewest = false; });
  }
  let wantsNewest = false;
  const isInUse = () => !wantsNewest && (scrollY > 0 || document.querySelector("#runs:hover, #runs:focus-within") !== null);

  /**
   * @param {string} name
   * @param {string} text
   */
  function narrow(name, text) {
    if (text) query.set(name, text);
    else query.delete(name);
    query.delete("cursor");
    keepQuery(query);
    showNewest();
  }
  /** @param {Event} event */
  const textOf = ({ target }) => /** @type {HTMLInputElement} */ (target).value.trim();
  /** @param {Event} event */
  function search(event) {
    const text = textOf(event);
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || narrow("search", text), 200);
  }
  /** @type {(name: string, label: string, choices: string[]) => unknown} */
  const filter = (name, label, choices) => html`
    <label>${label} <select id="filter-${name}" @change=${(/** @type {Event} */ event) => narrow(name, textOf(event))}>
      <option value="">any</option>
      ${repeat(new Set([...choices, ...query.getAll(name)]), String, (choice) => html`<option ?selected=${choice === query.get(name)}>${choice}</option>`)}
    </select></label>`;

  function emptiness() {
    if (query.size > 0) return "No run matches.";
    return needsPerson ? "No run needs a person." : html`There are no runs yet. Pick a <a href="#/graphs">graph</a> to start one.`;
  }

  const view = () => html`
    <div class="bar">
      <h1>${title}</h1>
      <input id="search" type="search" placeholder="An id, an input's value or a thread" aria-label="Find runs" .value=${firstSearch}
        autocapitalize="none" autocorrect="off" @input=${search}>
      ${filter("graph", "Graph", graphs.map((graph) => graph.name))}
      ${filter("status", "Status", statuses)}
      ${query.has("thread") ? html`<button @click=${() => narrow("thread", "")}>Thread ${query.get("thread")} ✕</button>` : nothing}
      <button id="newer" class=${page?.has_newer ? "primary" : "absent"} @click=${showNewest}>Show newer runs</button>
    </div>
    ${needsPerson ? html`<p class="quiet">Runs that wait for an answer, have failed, have dead letters, or were killed and not taken over.</p>` : nothing}
    ${page?.runs.length === 0 ? html`<p id="runs" class="quiet">${emptiness()}</p>` : page && runTable(page.runs)}
    ${page?.next_cursor ? html`<p><a href=${link(address().path, { ...Object.fromEntries(query), cursor: page.next_cursor })}>Older runs</a></p>` : nothing}`;
  return { title: () => title, view, loaded: () => poll.now() };
}

/** @param {Run[]} runs */
export const runTable = (runs) => html`
  <table id="runs">
    <thead><tr><th>Run</th><th>Graph</th><th>Status</th><th>Inputs</th><th>Started</th></tr></thead>
    <tbody>${repeat(runs, (run) => run.run_id, runRow)}</tbody>
  </table>`;

/** @param {Run} run */
const runRow = (run) => html`
  <tr>
    <td><a href=${runLink(run.run_id)}>${run.run_id}</a></td>
    <td>${run.graph}${run.thread_id === undefined ? nothing : html`<div class="quiet">thread ${run.thread_id}</div>`}</td>
    <td>${badge(run.status)} ${concerns(run)}</td>
    <td class="inputs"><div>${Object.entries(run.inputs ?? {}).map(([name, json]) => html`<span><span class="quiet">${name}</span> ${asText(json)}</span> `)}</div></td>
    <td>${time(run.created_at)}</td>
  </tr>`;

/** @param {Run} run */
function concerns({ questions, dead_letters: gaps, failures, status, wakes_at: wakes }) {
  if (questions) return html`<strong class="patient">${count(questions, "question")}</strong>`;
  if (wakes && status === "running") return html`<span class="quiet">asleep until ${time(wakes)}</span>`;
  if (status === "running") return nothing; // its counts are from when it last paused or ended
  if (gaps) return html`<strong class="alarm">${count(gaps, "dead letter")}</strong>`;
  return failures ? html`<span class="warm">${count(failures, "failure")}</span>` : nothing;
}
