// What Enter and Tab do in the editor.

import { acceptCompletion, closeCompletion, selectedCompletion } from "@codemirror/autocomplete";
import { indentService } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";

/**
 * Whoever has typed a whole word wants a new line, and not that word from the list.
 * @param {import("@codemirror/view").EditorView} view
 */
function dropNeedlessCompletion(view) {
  const { state } = view, { head } = state.selection.main, label = selectedCompletion(state)?.label;
  if (label && state.sliceDoc(Math.max(head - label.length, 0), head) === label) closeCompletion(view);
  return false; // the key goes on to its usual work
}

export const typing = [
  // With no list open, Tab leaves the editor.
  Prec.highest(keymap.of([{ key: "Enter", run: dropNeedlessCompletion }, { key: "Tab", run: acceptCompletion }])),
  indentService.of((context, at) => {
    const [, beforeKey] = /^((?: *- )* *)[\w.-]+: *$/.exec(context.lineAt(at, -1).text) ?? [];
    return beforeKey === undefined ? undefined : beforeKey.length + context.unit;
  }),
];
