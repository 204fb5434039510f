// A page keeps all that a person has picked in its address, so that Back, a reload and a link come to the same view.

export function address() {
  const hash = location.hash.slice(1), at = hash.includes("?") ? hash.indexOf("?") : hash.length;
  return { path: hash.slice(0, at) || "/", query: new URLSearchParams(hash.slice(at + 1)) };
}

/**
 * @param {string} path
 * @param {URLSearchParams | Record<string, string>} query
 */
export function link(path, query = {}) {
  const text = String(new URLSearchParams(query));
  return text ? `#${path}?${text}` : `#${path}`;
}

/** @param {string} id */
export const runLink = (id) => link(`/runs/${encodeURIComponent(id)}`);

/** @param {string} name */
export const graphLink = (name) => link(`/graphs/${encodeURIComponent(name)}`);

/**
 * keepQuery changes the address, and adds no step for Back to undo.
 * @param {URLSearchParams} query
 */
export function keepQuery(query) {
  history.replaceState(history.state, "", link(address().path, query));
}

/**
 * What an address does not hold stays with its step of the history.
 * @typedef {{scroll?: number, focus?: string, top?: string}} Place
 * @returns {Place}
 */
export const place = () => history.state ?? {};

/** @param {Place} change */
export function keepPlace(change) {
  history.replaceState({ ...place(), ...change }, "");
}

// The browser would scroll before the page has its data.
export function followPlace() {
  history.scrollRestoration = "manual";
  const keep = () => keepPlace({ scroll: scrollY, focus: document.activeElement?.getAttribute("href") ?? undefined });
  let timer = 0;
  addEventListener("scroll", () => {
    const from = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => location.hash === from && keep(), 200);
  });
  addEventListener("click", (event) => event.target instanceof Element && event.target.closest("a") && keep());
}

/** @param {Place} kept */
export function returnTo({ scroll, focus }) {
  /** @type {HTMLElement | null} */
  const focused = document.querySelector(`main [href="${CSS.escape(focus ?? "")}"]`);
  focused?.focus({ preventScroll: true });
  if (scroll) scrollTo(0, scroll);
}
