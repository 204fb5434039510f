// The editor: one CodeMirror view for each file, with the language server behind them.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { forEachDiagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { findReferencesKeymap, formatKeymap, hoverTooltips, jumpToDefinitionKeymap, LSPClient, renameKeymap, serverCompletion } from "@codemirror/lsp-client";
import { searchKeymap } from "@codemirror/search";
import { Compartment } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLine, keymap, lineNumbers, MatchDecorator, ViewPlugin } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { make } from "./dom.js";
import { isInTheLanguage } from "./files.js";
import { sanitize } from "./markup.js";
import { ignoreStopped } from "./program.js";
import { typing } from "./typing.js";

/**
 * @typedef {import("./files.js").File} File
 * @typedef {import("@codemirror/lint").Diagnostic} Mark
 * @typedef {{file: string, line: number, mark: Mark}} Problem
 * @typedef {{line: number, character: number}} Position
 * @typedef {{uri: string, version?: number, diagnostics: {range: {start: Position, end: Position}, severity: number, code: string, message: string}[]}} Published
 */

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--cool)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.punctuation, tags.separator], color: "var(--muted)" },
]);

const templates = new MatchDecorator({ regexp: /\$\{\{.*?\}\}/g, decoration: Decoration.mark({ class: "cm-template" }) });

const basics = [
  typing,
  lineNumbers(),
  lintGutter(),
  highlightActiveLine(),
  history(),
  bracketMatching(),
  syntaxHighlighting(colours),
  EditorView.lineWrapping,
  EditorView.theme({ ".cm-template, .cm-template *": { color: "#6d28d9" } }),
  ViewPlugin.define(
    (view) => ({
      marks: templates.createDeco(view),
      update(update) {
        this.marks = templates.updateDeco(update, this.marks);
      },
    }),
    { decorations: (plugin) => plugin.marks },
  ),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
];

export class Editor {
  /** @type {Map<string, EditorView>} */
  #views = new Map();
  /** @type {import("./program.js").Program | null} */
  #program = null;
  #server = new Compartment();
  // A file's URI is its name, which the server then takes for its path.
  #client = new LSPClient({
    timeout: 600_000, // a worker that is silent is reported in another way
    sanitizeHTML: sanitize,
    notificationHandlers: { "textDocument/publishDiagnostics": (_, published) => this.#publish(published) },
    extensions: [serverCompletion(), hoverTooltips(), keymap.of([...formatKeymap, ...renameKeymap, ...jumpToDefinitionKeymap, ...findReferencesKeymap])],
  });
  #parent;
  #events;

  /**
   * @param {HTMLElement} parent
   * @param {{onEdit: () => void, onProblems: () => void, onJump: (file: string) => void}} events
   */
  constructor(parent, events) {
    this.#parent = parent;
    this.#events = events;
  }

  /** @param {import("./program.js").Program} program */
  async connect(program) {
    this.#program = program;
    if (this.#client.connected) this.#client.disconnect();
    await program.call("setFiles", this.files());
    this.#client.connect(program.transport);
  }

  /** @returns {File[]} */
  files() {
    return Array.from(this.#views, ([name, view]) => ({ name, text: view.state.doc.toString() }));
  }

  /**
   * Replaces the files. One that stays the same keeps its cursor, and what can be undone.
   * @param {File[]} files
   */
  setFiles(files) {
    for (const [name, view] of this.#views) {
      if (files.some((file) => file.name === name && file.text === view.state.doc.toString())) continue;
      view.dom.parentElement?.remove();
      view.destroy();
      this.#views.delete(name);
    }
    this.#views = new Map(files.map((file) => [file.name, this.#views.get(file.name) ?? this.#open(file)]));
    this.#tellServer();
  }

  /** @param {string} name */
  show(name) {
    for (const [other, view] of this.#views) view.dom.parentElement?.toggleAttribute("hidden", other !== name);
  }

  /**
   * @param {string} name
   * @param {number} [at] where to put the cursor
   */
  focus(name, at) {
    const view = this.#views.get(name);
    if (!view) return;
    if (at !== undefined) view.dispatch({ selection: { anchor: Math.min(at, view.state.doc.length) }, scrollIntoView: true });
    view.focus();
  }

  problems() {
    /** @type {Problem[]} */
    const problems = [];
    for (const [file, { state }] of this.#views) {
      forEachDiagnostic(state, (mark, from, to) => problems.push({ file, line: state.doc.lineAt(from).number, mark: { ...mark, from, to } }));
    }
    return problems;
  }

  /**
   * Marks the mistakes in a file of scenarios, which the language server does not read.
   * @param {import("./program.js").Suite} suite
   */
  markScenarios({ file, diagnostics }) {
    this.#mark(file, (doc) => {
      /** @type {(line: number, column: number) => number} */
      const offset = (line, column) => {
        // The compiler counts code points from 1.
        const before = [...doc.line(Math.min(line, doc.lines)).text].slice(0, column - 1).join("");
        return offsetIn(doc, { line: line - 1, character: before.length });
      };
      return diagnostics.map((found) => ({
        from: offset(found.line, found.column),
        to: offset(found.end_line, found.end_column),
        severity: found.severity,
        source: found.code,
        message: found.help ? `${found.message}\nhelp: ${found.help}` : found.message,
      }));
    });
  }

  /** @param {File} file */
  #open(file) {
    return new EditorView({
      doc: file.text,
      parent: this.#parent.appendChild(make("div", { hidden: true })),
      extensions: [
        basics,
        /\.(ya?ml|json)$/.test(file.name) ? yaml() : [],
        this.#server.of(isInTheLanguage(file) ? this.#client.plugin(file.name) : []),
        EditorView.contentAttributes.of({ "aria-label": file.name }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) this.#edited(file.name, update.view);
          if (update.transactions.some((change) => change.isUserEvent("select.definition"))) this.#events.onJump(file.name);
        }),
      ],
    });
  }

  /**
   * @param {string} name
   * @param {EditorView} view
   */
  #edited(name, view) {
    // Only its text tells a shared file from an OpenAPI document.
    const belongs = isInTheLanguage({ name, text: view.state.doc.toString() });
    if (belongs !== Boolean(this.#client.workspace.getFile(name))) {
      view.dispatch({ effects: this.#server.reconfigure(belongs ? this.#client.plugin(name) : []) });
      this.#mark(name, () => []);
    }
    this.#tellServer();
    this.#events.onEdit();
  }

  #tellServer() {
    this.#program?.call("setFiles", this.files()).catch(ignoreStopped);
    this.#client.sync();
    // After a save, the server reads again the files that it does not have open.
    this.#client.notification("textDocument/didSave", { textDocument: { uri: "" } });
  }

  /** @param {Published} published */
  #publish({ uri, version, diagnostics }) {
    // The server makes up the URI of a file that it does not have open.
    const name = decodeURIComponent(uri.replace("file:///", ""));
    const isCurrent = (version ?? null) === (this.#client.workspace.getFile(name)?.version ?? null);
    if (isCurrent) {
      this.#mark(name, (doc) =>
        diagnostics.map(({ range, severity, code, message }) => ({
          from: offsetIn(doc, range.start),
          to: offsetIn(doc, range.end),
          severity: severity === 1 ? "error" : "warning",
          source: code,
          message,
        })),
      );
    }
    return true;
  }

  /**
   * @param {string} name
   * @param {(doc: import("@codemirror/state").Text) => Mark[]} marksIn
   */
  #mark(name, marksIn) {
    const view = this.#views.get(name);
    if (!view) return;
    view.dispatch(setDiagnostics(view.state, marksIn(view.state.doc)));
    this.#events.onProblems();
  }
}

/**
 * The text may have become shorter since it was checked.
 * @param {import("@codemirror/state").Text} doc
 * @param {Position} position
 */
function offsetIn(doc, { line, character }) {
  if (line >= doc.lines) return doc.length;
  const { from, to } = doc.line(line + 1);
  return Math.min(from + character, to);
}
