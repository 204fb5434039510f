import { byId, notify, report } from "./dom.js";
import { showList } from "./list.js";
import { showRun } from "./run.js";

/** @type {AbortController | undefined} */
let page;

function navigate() {
  page?.abort();
  page = new AbortController();
  notify(null);
  const main = byId("page", HTMLElement), [path, query] = location.hash.slice(1).split("?");
  main.replaceChildren();
  main.focus();
  const shown = path.startsWith("/runs/") ? showRun(main, path.slice(6), page.signal) : showList(main, new URLSearchParams(query), page.signal);
  shown.catch(report);
}

addEventListener("hashchange", navigate);
navigate();
