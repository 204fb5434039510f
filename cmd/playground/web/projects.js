// A project is a set of files: an example, or those of a link. Each has a draft of its own
// in localStorage once it is edited, so opening another loses nothing.

import examples from "graphc-examples";
import { dismiss, notify } from "./dom.js";
import { filesOf } from "./files.js";

/** @typedef {{id: string, title: string, files: import("./files.js").File[]}} Project */

const prefix = "graphc-playground/draft/";

/** @type {Map<string, Project>} */
const drafts = new Map();
/** The ids of the drafts that localStorage has refused. */
const unsaved = new Set();

export const firstProject = examples[0];

/** @param {string} id */
export const exampleOf = (id) => examples.find((example) => example.id === id);

/** @param {string} id */
export const hasDraft = (id) => drafts.has(id);

/** @param {string} id */
export const projectOf = (id) => drafts.get(id) ?? exampleOf(id);

export function allProjects() {
  return [...examples, ...[...drafts.values()].filter((draft) => !exampleOf(draft.id))];
}

/**
 * Reads the drafts, and follows what other tabs do to them.
 * @param {(id: string) => void} onChange
 */
export function loadDrafts(onChange) {
  try {
    for (const key of Object.keys(localStorage).sort()) readDraft(key, localStorage.getItem(key));
  } catch (error) {
    warn(error);
  }
  addEventListener("storage", ({ key, newValue }) => {
    const id = readDraft(key ?? "", newValue);
    if (id) onChange(id);
  });
  addEventListener("beforeunload", (event) => {
    if (unsaved.size > 0) event.preventDefault();
  });
}

/**
 * Gives the id of the draft that it has read, or "".
 * @param {string} key
 * @param {string | null} json
 */
function readDraft(key, json) {
  const id = key.slice(prefix.length);
  if (!key.startsWith(prefix) || unsaved.has(id)) return "";
  if (json === null) {
    drafts.delete(id);
    return id;
  }
  try {
    const stored = JSON.parse(json);
    const files = filesOf(stored.files);
    if (files) drafts.set(id, { id, title: String(stored.title), files });
    return id;
  } catch {
    return ""; // it is not one that this page wrote
  }
}

/**
 * Reports whether the project will survive a reload.
 * @param {Project} project
 */
export function saveDraft(project) {
  if (JSON.stringify(project.files) === JSON.stringify(exampleOf(project.id)?.files)) {
    discardDraft(project.id);
    return true;
  }
  drafts.set(project.id, project);
  unsaved.add(project.id);
  saveUnsaved();
  return !unsaved.has(project.id);
}

/** @param {string} id */
export function discardDraft(id) {
  drafts.delete(id);
  unsaved.delete(id);
  try {
    localStorage.removeItem(prefix + id);
  } catch {
    return; // nothing was stored, and the page has said why
  }
  saveUnsaved();
}

export function saveUnsaved() {
  for (const id of unsaved) {
    try {
      localStorage.setItem(prefix + id, JSON.stringify(drafts.get(id)));
      unsaved.delete(id);
    } catch (error) {
      warn(error);
    }
  }
  if (unsaved.size === 0) dismiss("storage");
}

/** @param {unknown} error */
function warn(error) {
  const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
  const cause = isFull ? "localStorage is full. Delete all runs, under Run, to make room" : "this browser forbids localStorage";
  notify("storage", `What you type is not saved, because ${cause}. Share gives a link that keeps it.`, { trouble: true });
}
