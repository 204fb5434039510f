import { get, parse, post } from "./api.js";
import { badge, byId, coalesce, el, fill, moment, report, table } from "./dom.js";

/** @import { Graph, Input, Row } from "./api.js" */

const statuses = ["running", "completed", "degraded", "failed", "paused", "stopped", "killed"];

/**
 * @param {HTMLElement} main
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export async function showList(main, query, signal) {
  document.title = "Runs · graphc";
  /** @type {{graphs: Graph[]}} */
  const { graphs } = await get("graphs", signal);
  const rows = el("div", { id: "runs" });
  const refresh = coalesce(async () => {
    /** @type {{runs: Row[], next_cursor: string | null}} */
    const page = await get(`runs?${query}`, signal);
    fill(rows, page.runs.length ? runTable(page.runs) : el("p", { class: "quiet" }, "No runs here."),
      page.next_cursor && el("a", { "data-key": "older", href: `#/?${changed(query, "cursor", page.next_cursor)}` }, "Older runs"));
  }, 0);
  /** @type {(name: string, label: string, choices: string[]) => HTMLElement} */
  const filter = (name, label, choices) => el("label", {}, label, " ", el("select", {
    id: `filter-${name}`,
    onchange: () => {
      query = changed(changed(query, "cursor", ""), name, byId(`filter-${name}`, HTMLSelectElement).value);
      history.replaceState(null, "", `#/?${query}`);
      refresh();
    },
  }, el("option", { value: "" }, "any"), choices.map((choice) => el("option", { selected: choice === query.get(name) }, choice))));

  const names = [...new Set([...graphs.map((graph) => graph.name), ...query.getAll("graph")])];
  main.append(el("div", { class: "bar" }, el("h1", {}, "Runs"), filter("graph", "Graph", names), filter("status", "Status", statuses)), starter(graphs), rows);
  refresh();
  const timer = setInterval(() => document.hidden || document.querySelector("dialog[open]") || refresh(), 2000);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string} value
 */
function changed(query, name, value) {
  const next = new URLSearchParams(query);
  if (value) next.set(name, value);
  else next.delete(name);
  return next;
}

/** @param {Row[]} runs */
function runTable(runs) {
  return table(["Run", "Graph", "Status", "Started", "Failures", "Dead letters"], runs.map((run) => [
    el("a", { href: `#/runs/${run.run_id}`, "data-key": run.run_id }, run.run_id), run.graph, badge(run.status), moment(run.created_at),
    run.failures || "", run.dead_letters ? el("strong", { class: "alarm" }, run.dead_letters) : "",
  ]));
}

/**
 * starter is a form with a field for each input of the chosen graph.
 * @param {Graph[]} graphs
 */
function starter(graphs) {
  const fields = el("div", { class: "fields" });
  const choice = el("select", { id: "start-graph", onchange: showFields }, graphs.map((graph) => el("option", {}, graph.name)));
  const inputs = () => graphs[choice.selectedIndex]?.inputs ?? [];
  /** @param {Input} input */
  const isText = (input) => input.schema?.type === "string";
  function showFields() {
    fill(fields, inputs().map((input) => el("label", {}, input.name, isText(input) ? "" : " (JSON)", el("input", {
      id: `input-${input.name}`, required: input.required, title: input.schema?.description,
      placeholder: "default" in input && (isText(input) ? String(input.default) : JSON.stringify(input.default)),
    }))));
  }
  async function start() {
    const given = [];
    for (const input of inputs()) {
      const text = byId(`input-${input.name}`, HTMLInputElement).value;
      if (text !== "") given.push([input.name, isText(input) ? text : typed(text)]);
    }
    const run = await post(`graphs/${choice.value}/runs`, { inputs: Object.fromEntries(given) });
    location.hash = `#/runs/${run.run_id}`;
  }
  showFields();
  return el("details", { class: "card" }, el("summary", { id: "start" }, "Start a run"),
    el("form", { onsubmit: (event) => { event.preventDefault(); start().catch(report); } },
      el("label", {}, "Graph", choice), fields, el("button", { class: "primary" }, "Start")));
}

/**
 * typed takes what is not JSON for text, and leaves the verdict to the schema.
 * @param {string} text
 * @returns {unknown}
 */
export function typed(text) {
  try {
    return parse(text);
  } catch {
    return text;
  }
}
