import { get, parse, post } from "./api.js";
import { badge, coalesce, el, fill, moment, report, table } from "./dom.js";

const statuses = ["running", "completed", "degraded", "failed", "paused", "stopped", "killed"];

export async function showList(main, query, signal) {
  document.title = "Runs · graphc";
  const { graphs } = await get("graphs", signal);
  const rows = el("div", { id: "runs" });
  const refresh = coalesce(async () => {
    const page = await get(`runs?${query}`, signal);
    fill(rows, page.runs.length ? runTable(page.runs) : el("p", { class: "quiet" }, "No runs here."),
      page.next_cursor && el("a", { "data-key": "older", href: `#/?${changed(query, "cursor", page.next_cursor)}` }, "Older runs"));
  }, 0);
  const filter = (name, label, choices) => el("label", {}, label, " ", el("select", {
    id: `filter-${name}`,
    onchange: ({ target }) => {
      query = changed(changed(query, "cursor", ""), name, target.value);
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

function changed(query, name, value) {
  const next = new URLSearchParams(query);
  if (value) next.set(name, value);
  else next.delete(name);
  return next;
}

function runTable(runs) {
  return table(["Run", "Graph", "Status", "Started", "Failures", "Dead letters"], runs.map((run) => [
    el("a", { href: `#/runs/${run.run_id}`, "data-key": run.run_id }, run.run_id), run.graph, badge(run.status), moment(run.created_at),
    run.failures || "", run.dead_letters ? el("strong", { class: "alarm" }, run.dead_letters) : "",
  ]));
}

// starter is a form with a field for each input of the chosen graph.
function starter(graphs) {
  const fields = el("div", { class: "fields" });
  const choice = el("select", { id: "start-graph", onchange: showFields }, graphs.map((graph) => el("option", {}, graph.name)));
  const inputs = () => graphs[choice.selectedIndex]?.inputs ?? [];
  const isText = (input) => input.schema?.type === "string";
  function showFields() {
    fill(fields, inputs().map((input) => el("label", {}, input.name, isText(input) ? "" : " (JSON)", el("input", {
      id: `input-${input.name}`, required: input.required, title: input.schema?.description,
      placeholder: "default" in input && (isText(input) ? input.default : JSON.stringify(input.default)),
    }))));
  }
  async function start() {
    const given = [];
    for (const input of inputs()) {
      const text = document.getElementById(`input-${input.name}`).value;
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

// typed takes what is not JSON for text, and leaves the verdict to the schema.
export function typed(text) {
  try {
    return parse(text);
  } catch {
    return text;
  }
}
