// What the playground knows of files: their kinds, their names and how a new one starts.

/** @typedef {{name: string, text: string}} File */

export const mostFiles = 50;

/** @param {string} name */
export const isGraph = (name) => /\.graph\.(ya?ml|json)$/.test(name);

/** @param {string} name */
export const isScenarios = (name) => /\.test\.(ya?ml|json)$/.test(name);

/**
 * Reports whether a file is for the language server: a graph, a shared file or rules.
 * @param {File} file
 */
export function isInTheLanguage({ name, text }) {
  const isDocumentOrSchema = /^(openapi|swagger|\$schema|type):/m.test(text);
  return isGraph(name) || (/\.ya?ml$/.test(name) && !isScenarios(name) && !isDocumentOrSchema);
}

/**
 * Says why a name cannot be added to some files, or gives "".
 * @param {string} name
 * @param {File[]} files
 */
export function refuseName(name, files) {
  if (files.length >= mostFiles) return `There can be at most ${mostFiles} files.`;
  if (name.length > 100) return "A name has at most 100 characters.";
  if (!name.split("/").every((part) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u.test(part))) {
    return "A name has letters, digits, dots, - and _, with / after a folder. It cannot start with a dot.";
  }
  const taken = files.find((file) => `${file.name}/`.startsWith(`${name}/`) || name.startsWith(`${file.name}/`));
  return taken ? `That name is taken by ${taken.name}.` : "";
}

/**
 * Reads files from JSON that may have come from anywhere, or gives null.
 * @param {unknown} value
 */
export function filesOf(value) {
  if (!Array.isArray(value) || value.length === 0) return null;
  /** @type {File[]} */
  const files = [];
  for (const entry of value) {
    if (typeof entry?.name !== "string" || typeof entry.text !== "string" || refuseName(entry.name, files)) return null;
    files.push({ name: entry.name, text: entry.text });
  }
  return files;
}

/**
 * @param {string} name
 * @param {string} shownGraph is the one that new scenarios test, unless a graph has their name
 * @param {File[]} files
 */
export function firstText(name, shownGraph, files) {
  const [, stem, kind] = /([^/]+)\.(graph|test)\.ya?ml$/.exec(name) ?? [];
  if (kind === "graph") return `name: ${stem}\n\nstart: first\n\nnodes:\n  first:\n    wait: 1s\n    next: end\n`;
  const hasNamesake = files.some((file) => file.name === name.replace(/\.test\.ya?ml$/, ".graph.yaml"));
  const graph = hasNamesake || !shownGraph ? `${stem}.graph.yaml` : "../".repeat(name.split("/").length - 1) + shownGraph;
  if (kind === "test") return `graph: ${graph}\n\nmocks: {}\n\ntests:\n  - name: it completes\n    expect: {status: completed}\n`;
  return "";
}
