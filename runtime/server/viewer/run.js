import { get, post, readStory } from "./api.js";
import { drawing } from "./diagram.js";
import { badge, coalesce, el, fill, moment, notify, pause, report, table, value } from "./dom.js";
import { History } from "./history.js";
import { typed } from "./list.js";
import { nodePanel } from "./node.js";
import { timeline } from "./timeline.js";

/** @import { Failure, Question, Run } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {(verb: string, body?: object) => Promise<void>} Act */

/**
 * @param {HTMLElement} main
 * @param {string} id
 * @param {AbortSignal} signal
 */
export async function showRun(main, id, signal) {
  const path = `runs/${encodeURIComponent(id)}`, history = new History();
  /** @type {Run} */
  let run = await get(path, signal);
  let wake = () => {};
  /** @type {(name: string, attributes?: Record<string, string>) => HTMLElement} */
  const part = (name, attributes) => el("section", { id: name, ...attributes });
  const head = el("div", { class: "bar", "aria-live": "polite" }), trouble = part("trouble"), questions = part("questions"), results = part("results");
  const picture = part("diagram", { class: "card", "aria-label": "Diagram" }), lanes = el("div"), side = el("aside", { id: "node", class: "card" });
  main.append(head, questions, trouble,
    el("div", { class: "split" }, el("div", {}, picture, el("section", { id: "timeline", class: "card" }, el("h2", {}, "Timeline"), lanes), results), side));

  const panel = nodePanel(side, path, history, signal);
  const redraw = coalesce(drawing(picture, path, panel.select, signal), 200);
  /** @type {Act} */
  const act = (verb, body) => post(`${path}/${verb}`, body).then(() => { notify(null); wake(); }, report);
  // A part is rebuilt only when what it shows has changed, so that typing and selections survive.
  const drawn = new Map();
  /** @type {(element: HTMLElement, from: unknown[], build: () => Child[]) => void} */
  const show = (element, from, build) => {
    const key = JSON.stringify(from);
    if (drawn.get(element) !== key) fill(element, build());
    drawn.set(element, key);
  };
  /** @type {Map<string, HTMLElement>} */
  const forms = new Map(); // by question, so that what is typed in one outlasts the answer to another
  /** @param {Question[]} open */
  function showQuestions(open) {
    for (const [id, form] of forms) {
      if (open.some((question) => question.id === id)) continue;
      form.remove();
      forms.delete(id);
    }
    for (const question of open.filter(({ id }) => !forms.has(id))) {
      forms.set(question.id, questions.appendChild(question.approval ? approving(question, act) : asking(question, act)));
    }
  }
  const drawLanes = () => fill(lanes, timeline(history, run.status === "running", panel.select));
  const clock = setInterval(() => run.status === "running" && !document.hidden && drawLanes(), 1000);
  signal.addEventListener("abort", () => clearInterval(clock));
  function render() {
    document.title = `${run.status} · ${run.run_id} · graphc`;
    show(head, [run.status, run.dead_letters.length], () => heading(run, act));
    showQuestions(run.interrupts);
    show(trouble, [run.error, run.dead_letters, run.failures], () => troubles(run, panel.select));
    show(results, [run.outputs, run.usage, history.inputs, history.env], () => [
      values("Outputs", run.outputs), spending(run), values("Inputs", history.inputs), values("Settings", history.env),
    ]);
    drawLanes();
    panel.update();
  }
  const refresh = coalesce(async () => {
    redraw();
    run = await get(path, signal);
    render();
  }, 200);

  render();
  // A stream ends with its run, which someone else may then resume or repair.
  for (let lost = false; !signal.aborted;) {
    try {
      await readStory(path, history.seq, signal, (change) => { history.update(change); refresh(); });
      if (lost || run.status === "running") refresh();
      lost = false;
    } catch (error) {
      lost = true;
      report(error);
    }
    await Promise.race([pause(3000), new Promise((resolve) => { wake = () => resolve(null); })]);
  }
}

/**
 * @param {Run} run
 * @param {Act} act
 */
function heading(run, act) {
  /** @type {(verb: string, label: string, ...statuses: string[]) => Child} */
  const button = (verb, label, ...statuses) => statuses.includes(run.status) &&
    el("button", { id: verb, class: verb === "stop" ? "" : "primary", "data-key": "act", onclick: () => act(verb) }, label);
  return [
    el("h1", {}, el("a", { href: `#/?graph=${run.graph}` }, run.graph), " ", el("span", { class: "quiet" }, run.run_id)), badge(run.status),
    run.thread_id !== undefined && el("span", { id: "thread", class: "quiet" }, `thread ${run.thread_id}`),
    button("resume", "Resume", "failed", "stopped", "killed"),
    run.dead_letters.length > 0 && button("repair", "Repair", "degraded", "failed"),
    button("stop", "Stop", "running", "paused", "killed"),
  ];
}

/**
 * @param {Question} question
 * @param {Act} act
 */
function asking(question, act) {
  const field = el("input", { class: "answer", required: true, placeholder: 'true, some text, or {"ok": true}' });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    act("resume", { interrupt: question.id, answer: typed(field.value) });
  };
  return el("form", { class: "card question", onsubmit: submit },
    el("h2", {}, `${question.node} asks`), el("p", {}, question.message), question.data != null && value(question.data),
    el("label", {}, "Answer (JSON or text)", field), el("button", { class: "primary" }, "Answer"));
}

/**
 * approving has no form, so that Enter in the note neither approves nor refuses.
 * @param {Question} question
 * @param {Act} act
 */
function approving(question, act) {
  const note = el("input", { class: "answer" });
  /** @param {boolean} approved */
  const answer = (approved) => () => act("resume", { interrupt: question.id, answer: note.value ? { approved, note: note.value } : approved });
  return el("div", { class: "card question" },
    el("h2", {}, `${question.node} waits for approval`), el("p", {}, question.message), value(question.data),
    el("label", {}, "Note (the model reads it if you refuse)", note),
    el("button", { class: "primary", onclick: answer(true) }, "Approve"), " ", el("button", { onclick: answer(false) }, "Refuse"));
}

/**
 * @param {Run} run
 * @param {(node: string, failure: Failure | null) => void} select
 */
function troubles({ error, failures, dead_letters: gaps }, select) {
  const most = 100;
  /** @type {(text: string, node: string, failure: Failure | null) => HTMLElement} */
  const link = (text, node, failure) => el("button", { class: "link", "data-key": text, onclick: () => select(node, failure) }, text);
  /** @type {(id: string, style: string, title: string, entries: Failure[]) => Child} */
  const card = (id, style, title, entries) => entries.length > 0 && el("div", { id, class: `card failures ${style}` }, el("h2", {}, `${title}: ${entries.length}`),
    table(["Source", "Tier", "Since", "Cause"], entries.slice(0, most).map((entry) => [
      link(entry.index == null ? entry.source : `${entry.source}[${entry.index}]`, entry.node, entry), entry.tier, moment(entry.at),
      `${entry.node === entry.source ? "" : `${entry.node} failed too: `}${entry.code}: ${entry.message}`,
    ])), entries.length > most && el("p", { class: "quiet" }, `and ${entries.length - most} more`));
  /** @param {Failure} failure */
  const chain = (failure) => `${failure.source} ${failure.index}`;
  // A failure that a fallback covered for leaves no dead letter, and may be why a result looks thin.
  const told = new Set([...gaps, error?.cause].filter((failure) => failure != null).map(chain));
  return [
    error && el("div", { class: "card bad" }, el("h2", {}, `Failed: ${error.code}`), el("p", {}, error.message), error.node && link(error.node, error.node, error.cause)),
    card("dead-letters", "bad", "Dead letters", gaps),
    card("failures", "covered", told.size ? "Other failures" : "Failures", failures.filter((failure) => !told.has(chain(failure)))),
  ];
}

/**
 * @param {string} title
 * @param {Record<string, unknown>} fields
 */
function values(title, fields) {
  const entries = Object.entries(fields);
  return entries.length > 0 && el("div", { class: "card" }, el("h2", {}, title), entries.flatMap(([name, json]) => [el("h4", {}, name), value(json)]));
}

/** @param {Run} run */
function spending({ usage }) {
  return usage !== undefined && el("div", { id: "usage", class: "card" }, el("h2", {}, "Usage"),
    table(["Model", "Requests", "Tokens in", "Cached", "Tokens out", "Cost"], Object.entries(usage).map(([model, used]) =>
      [model, used.requests, used.prompt_tokens, used.cached_tokens, used.completion_tokens, used.cost ?? "no price"].map(String))));
}
