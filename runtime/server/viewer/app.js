import { Refusal, useHost } from "./api.js";
import { graphPage, graphsPage } from "./graph.js";
import { keyed } from "./lib/lit-html/directives/keyed.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { listPage } from "./list.js";
import { address, followPlace, place, returnTo } from "./place.js";
import { failing } from "./poll.js";
import { runPage } from "./run.js";
import { drawWith, redraw } from "./screen.js";
import { followSession, isLockedOut, sessionView, signInButton, signInDialog } from "./session.js";

/** @import { Host } from "./api.js" */
/** @import { View } from "./lib/lit-html/lit-html.js" */

/**
 * @typedef {object} Page
 * @property {() => string} title
 * @property {() => View} view is undefined until there is something to show
 * @property {() => Promise<unknown>} loaded resolves when the page has about its full length
 */

/** @type {Page} */
let page;
let leave = new AbortController();

/** @param {Host} host */
export function startViewer(host) {
  useHost(host);
  drawWith(view);
  followPlace();
  followSession(navigate);
  addEventListener("hashchange", navigate);
  navigate();
}

async function navigate() {
  leave.abort();
  leave = new AbortController();
  const { signal } = leave, kept = place(), isFirst = page === undefined;
  page = pageAt(signal);
  const loaded = page.loaded();
  await redraw();
  scrollTo(0, 0);
  if (!isFirst) document.querySelector("main")?.focus({ preventScroll: true });
  await loaded;
  if (!signal.aborted) returnTo(kept);
}

/**
 * @param {AbortSignal} signal
 * @returns {Page}
 */
function pageAt(signal) {
  const { path, query } = address(), [, section, written = ""] = path.split("/");
  const name = new URLSearchParams(`name=${written}`).get("name"); // unlike decodeURIComponent, it takes any text
  if (section === "runs" && name) return runPage(name, query, signal);
  if (section === "graphs") return name ? graphPage(name, signal) : graphsPage(signal);
  return listPage(section === "attention", query, signal);
}

function view() {
  document.title = `${page.title()} · graphc`;
  const [problem] = failing.values(), lockedOut = isLockedOut();
  const isPassing = problem && !(problem instanceof Refusal && problem.status < 429);
  const content = lockedOut ? signInCard() : page.view() ?? html`<p class="quiet">${problem ? "" : "Loading…"}</p>`;
  return html`
    <header>
      <span class="brand">graphc</span>
      <nav>${tab("/", "Runs")}${tab("/attention", "Needs a person")}${tab("/graphs", "Graphs")}</nav>
      ${sessionView()}
    </header>
    <main tabindex="-1">${keyed(page, content)}</main>
    <p id="notice" role="alert" ?hidden=${!problem || lockedOut}>${problem?.message}${isPassing ? " This page keeps trying." : ""}</p>
    ${signInDialog()}`;
}

/**
 * @param {string} path
 * @param {string} label
 */
const tab = (path, label) => html`<a href=${`#${path}`} aria-current=${address().path === path ? "page" : nothing}>${label}</a>`;

const signInCard = () => html`<section class="card" id="locked"><h1>This server needs a token</h1><p>${signInButton()}</p></section>`;
