// A run's page.

import { get } from "./api.js";
import { Controls } from "./controls.js";
import { Diagram } from "./diagram.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { Panel } from "./panel.js";
import { badge, cost, time } from "./parts.js";
import { graphLink, keepQuery, link, runLink } from "./place.js";
import { Poll } from "./poll.js";
import { Questions } from "./questions.js";
import { timeline } from "./timeline.js";
import { troubles } from "./troubles.js";
import { value } from "./value.js";

/** @import { Page } from "./app.js" */
/** @import { Results, RunPage, Usage } from "./types.js" */

/**
 * What the parts of the page can do. Each changes the page's query, which says what the server is to show.
 * @typedef {object} Steering
 * @property {URLSearchParams} query
 * @property {(list: string, from: number) => void} turn shows another part of a list
 * @property {(name: string, value: string) => void} toggle adds a parameter, or takes it away
 * @property {(kind: "step" | "node", which: string | number) => void} pick fills the panel
 * @property {() => void} close empties it
 */

/**
 * @param {string} id
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Page}
 */
export function runPage(id, query, signal) {
  const path = `runs/${encodeURIComponent(id)}`;
  /** @type {RunPage | undefined} */
  let page;
  /** @type {Results | undefined} */
  let results;
  let resultsAreOf = "";

  const poll = new Poll(async (interrupt) => {
    /** @type {RunPage} */
    const latest = await get(`viewer/${path}?${query}`, interrupt);
    const { status, seq } = latest.run, version = `${status} ${seq}`, ending = status === "running" ? status : version;
    if (resultsAreOf !== ending) results = await get(`viewer/${path}/results`, interrupt);
    [page, resultsAreOf] = [latest, ending];
    if (query.has("node") && page.panel?.step) { // a later pass of the node must not take this one's place
      query.delete("node");
      query.set("step", String(page.panel.step.id));
      keepQuery(query);
    }
    diagram.show(version);
    questions.take(page);
    panel.take(page.panel);
    return status === "running" ? 400 : 2000;
  }, signal);

  function steer() {
    keepQuery(query);
    return poll.now();
  }
  const emptyPanel = () => ["step", "node", "from.panel", "from.moments"].forEach((name) => query.delete(name));
  /** @type {Element | null} */
  let pickedWith = null;
  /** @type {Steering} */
  const steering = {
    query,
    turn(list, from) {
      query.set(`from.${list}`, String(from));
      steer();
    },
    toggle(name, text) {
      if (query.has(name, text)) query.delete(name, text);
      else query.append(name, text);
      steer();
    },
    async pick(kind, which) {
      if (!document.activeElement?.closest("#panel")) pickedWith = document.activeElement;
      emptyPanel();
      query.set(kind, String(which));
      await steer();
      document.getElementById("panel-title")?.focus();
    },
    close() {
      emptyPanel();
      steer();
      if (pickedWith instanceof HTMLElement || pickedWith instanceof SVGElement) pickedWith.focus();
    },
  };
  const diagram = new Diagram(`v1/${path}/diagram`, signal, (node) => steering.pick("node", node));
  const controls = new Controls(path, poll), questions = new Questions(path, poll), panel = new Panel(path, steering, signal);

  const view = () => page && html`
    <div class="bar">
      <h1><a href=${graphLink(page.run.graph)}>${page.run.graph}</a> <span class="quiet">${id}</span></h1>
      <span id="status" role="status">${badge(page.run.status)}</span>
      ${controls.buttons(page)}
    </div>
    ${facts(page)}
    ${controls.notices(page)}
    <div class="split">
      <div>
        ${questions.view(page, steering)}
        ${troubles(page, steering)}
        ${page.run.status === "running" ? nothing : values("outputs", "Outputs", results?.outputs)}
        ${diagram.view()}
        ${timeline(page.walks, steering)}
        ${usage(page)}
        ${values("inputs", "Inputs", results?.inputs)}
        ${values("settings", "Settings", results?.env)}
      </div>
      ${panel.view(page.panel)}
    </div>`;
  return { title: () => page ? `${page.run.status} · ${id}` : id, view, loaded: () => poll.now().then(() => diagram.ready) };
}

/** @param {RunPage} page */
function facts({ run, fork_of: forked, rerun_of: rerun, scenario }) {
  const thread = run.thread_id;
  return html`<p class="facts quiet">
    <span>Started ${time(run.created_at)}</span>
    ${thread === undefined ? nothing : html`<a id="thread" href=${link("/", { graph: run.graph, thread })}>thread ${thread}</a>`}
    ${forked ? html`<span>A fork of <a href=${runLink(forked)}>${forked}</a></span>` : nothing}
    ${rerun ? html`<span>A rerun of <a href=${runLink(rerun)}>${rerun}</a></span>` : nothing}
    ${scenario === null ? nothing : html`<span>Makes no real calls. It keeps the mocks that it started with: ${scenario || "none"}</span>`}
    ${run.wakes_at && run.status === "running" ? html`<span>Asleep until ${time(run.wakes_at)}</span>` : nothing}
  </p>`;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Record<string, unknown> | null} [fields]
 */
function values(id, title, fields) {
  const entries = Object.entries(fields ?? {});
  if (entries.length === 0) return nothing;
  return html`<section id=${id} class="card results"><h2>${title}</h2>${entries.map(([name, json]) => html`<h3>${name}</h3>${value(json)}`)}</section>`;
}

/** @param {RunPage} page */
function usage(page) {
  if (!page.usage) return nothing;
  const rows = Object.entries(page.usage);
  if (rows.length > 1) rows.push(["All models", Object.values(page.usage).reduce(addUsage)]);
  return html`
    <section id="usage" class="card">
      <h2>Models</h2>
      <table>
        <thead><tr><th>Model</th><th>Requests</th><th>Tokens in</th><th>Cached</th><th>Tokens out</th><th>Cost</th></tr></thead>
        <tbody>${rows.map(([model, used]) => html`
          <tr>
            <td>${model}</td>
            <td data-label="Requests">${used.requests.toLocaleString()}</td>
            <td data-label="Tokens in">${used.prompt_tokens.toLocaleString()}</td>
            <td data-label="Cached">${used.cached_tokens.toLocaleString()}</td>
            <td data-label="Tokens out">${used.completion_tokens.toLocaleString()}</td>
            <td data-label="Cost">${used.cost === null ? "not known" : cost(used.cost)}</td>
          </tr>`)}</tbody>
      </table>
    </section>`;
}

/** @type {(a: Usage, b: Usage) => Usage} */
const addUsage = (a, b) => ({
  requests: a.requests + b.requests,
  prompt_tokens: a.prompt_tokens + b.prompt_tokens,
  cached_tokens: a.cached_tokens + b.cached_tokens,
  completion_tokens: a.completion_tokens + b.completion_tokens,
  cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
});
