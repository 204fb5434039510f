// History keeps a run's story as the server folds it: walks (the run, then each repair), with the
// attempts and notes of each node. The server's story.go has the same types. Times are Unix milliseconds.

/**
 * @typedef {object} Attempt
 * @property {number} id
 * @property {string} node
 * @property {number} number
 * @property {string} [label]
 * @property {number} [call]
 * @property {number} [pass]
 * @property {number} [index]
 * @property {"running" | "succeeded" | "failed" | "cut off" | "cancelled"} state
 * @property {number} start
 * @property {number} [end]
 * @property {unknown} [result]
 * @property {Record<string, unknown>} [meta]
 * @property {{code: string, message: string, status?: number}} [fault]
 * @property {string} [breaker]
 */
/** @typedef {{text: string, state?: "failed" | "fell back" | "dead letter" | "waiting", value?: unknown, until?: number}} Note */
/** @typedef {{name: string, reused?: number, fallback?: string[], approvals: number}} NodeRecord */
/** @typedef {{number: number, start: number, end: number, resumes: number}} WalkRecord */
/** @typedef {{seq: number, inputs?: Record<string, unknown>, env?: Record<string, unknown>, walk: WalkRecord, node?: NodeRecord, attempts?: Attempt[], note?: Note}} Change */
/** @typedef {NodeRecord & {attempts: Attempt[], notes: Note[]}} NodeStory */
/** @typedef {WalkRecord & {nodes: Map<string, NodeStory>}} Walk */

export class History {
  seq = 0;
  /** @type {Walk[]} */
  walks = [];
  /** @type {Record<string, unknown>} */
  inputs = {};
  /** @type {Record<string, unknown>} */
  env = {};
  /** @type {Map<number, Attempt>} */
  #attempts = new Map();

  /** @param {Change} change */
  update(change) {
    this.seq = change.seq;
    this.inputs = change.inputs ?? this.inputs;
    this.env = change.env ?? this.env;
    const nodes = this.walks[change.walk.number]?.nodes ?? new Map();
    this.walks[change.walk.number] = { ...change.walk, nodes };
    if (change.node) {
      const node = { attempts: [], notes: [], ...nodes.get(change.node.name), ...change.node };
      if (change.note) node.notes.push(change.note);
      nodes.set(node.name, node);
    }
    for (const attempt of change.attempts ?? []) {
      const known = this.#attempts.get(attempt.id);
      if (known) {
        Object.assign(known, attempt);
      } else {
        this.#attempts.set(attempt.id, attempt);
        nodes.get(attempt.node)?.attempts.push(attempt);
      }
    }
  }
}

/** @param {Attempt} attempt */
export const failed = (attempt) => attempt.state === "failed";

/**
 * styleOf is the CSS class of an attempt's state.
 * @param {Attempt} attempt
 */
export const styleOf = (attempt) => attempt.state === "cut off" || attempt.state === "cancelled" ? "lost" : attempt.state;

/** @param {Attempt} attempt */
export function describe({ label, call, pass, index, number, state, fault }) {
  const which = [label, call && `call ${call}`, pass && `pass ${pass}`, index != null && `item ${index}`, `attempt ${number}`].filter(Boolean).join(", ");
  return `${which}: ${fault ? [fault.code, fault.status].filter(Boolean).join(" ") : state}`;
}

/**
 * notable cuts a long list down to its last entries, those that went wrong first. It keeps the one that is wanted.
 * @template T
 * @param {T[]} list
 * @param {number} most
 * @param {(entry: T) => boolean} wentWrong
 * @param {T} [wanted]
 */
export function notable(list, most, wentWrong, wanted) {
  if (list.length <= most) return list;
  const kept = new Set(list.filter((entry) => entry !== wanted && wentWrong(entry)).slice(1 - most));
  if (wanted && list.includes(wanted)) kept.add(wanted);
  for (let i = list.length - 1; kept.size < most; i--) kept.add(list[i]);
  return list.filter((entry) => kept.has(entry));
}
