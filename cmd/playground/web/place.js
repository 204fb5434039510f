// Where the user is, so that a reload comes back there. It never has the permission for real calls.

const key = "graphc-playground/place";

/**
 * `actions` is the choice in the list above the viewer, and `address` is the viewer's own fragment.
 * @typedef {{project: string, file: string, graph: string, pane: string, actions: string, address: string}} Place
 * @type {Place}
 */
export const place = { project: "", file: "", graph: "", pane: "diagram", actions: "", address: "" };

// A tab has its own place. A new tab starts where the last one was.
const storages = [() => sessionStorage, () => localStorage];

export function loadPlace() {
  for (const storage of storages) {
    try {
      const stored = JSON.parse(storage().getItem(key) ?? "");
      for (const name of /** @type {(keyof Place)[]} */ (Object.keys(place))) place[name] = String(stored[name] ?? "");
      return;
    } catch {
      continue; // the page does as well without a place
    }
  }
}

export function savePlace() {
  for (const storage of storages) {
    try {
      storage().setItem(key, JSON.stringify(place));
    } catch {
      continue;
    }
  }
}
