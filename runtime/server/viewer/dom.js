// All that a run holds reaches the page through el(), as text and never as markup.

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

// fill replaces an element's content, and keeps the focus on whatever has the same data-key.
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) ? document.activeElement.dataset.key : undefined;
  element.replaceChildren(...children.flat().filter(Boolean));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function table(headings, rows) {
  return el("table", {}, el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));
}

export const badge = (status) => el("span", { class: `badge ${status}` }, status);

export function value(json) {
  const longest = 50000;
  const text = typeof json === "string" ? json : JSON.stringify(json ?? null, null, 2);
  return el("pre", { tabindex: 0 }, text.length > longest ? `${text.slice(0, longest)}\n… and ${text.length - longest} more characters` : text);
}

export const moment = (time) => el("time", { datetime: time, title: time }, new Date(time).toLocaleString());

export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60000)} min`;
}

let noticeIsPassing = false;

// A passing notice is about a server that is away or busy, and goes when the server is back.
export function notify(message, passing = false) {
  const notice = document.getElementById("notice");
  notice.textContent = message ?? "";
  notice.hidden = !message;
  noticeIsPassing = passing;
}

export function serverIsBack() {
  if (noticeIsPassing) notify(null);
}

// coalesce runs a job again if it was asked for meanwhile, but never twice at once. It rests longer
// after a slow job, since the server reads a run's whole journal for each look at it.
export function coalesce(job, rest) {
  let running = false, wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted;) {
      const began = performance.now();
      wanted = false;
      await job().catch(report);
      await pause(rest && Math.min(rest + 3 * (performance.now() - began), 10000));
    }
    running = false;
  };
}

export function report(error) {
  if (error instanceof TypeError) notify("The server does not answer.", true); // as fetch says it
  else if (error.name !== "AbortError") notify(error.message, [429, 502, 503, 504].includes(error.status));
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
