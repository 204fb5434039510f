// History folds a run's events into walks (the run, then each repair) and attempts.

export class History {
  seq = 0;
  walks = [];
  inputs = {};
  #attempts = new Map(); // those under way
  #passes = new Map(); // by visit

  add(event) {
    this.seq = event.seq;
    const at = Date.parse(event.at);
    if (event.type === "run_started") this.inputs = event.settings.inputs ?? {};
    if (event.type === "run_started" || event.type === "repair_started") this.walks.push({ start: at, resumes: 0, nodes: new Map() });
    const walk = this.walks.at(-1);
    if (event.type === "run_resumed") {
      walk.resumes++;
      // A process that is killed records no end for its attempts.
      for (const attempt of this.#attempts.values()) Object.assign(attempt, { end: walk.end, state: "lost" });
      this.#attempts.clear();
    }
    walk.end = at;
    if (!event.node) return;
    if (!walk.nodes.has(event.node)) walk.nodes.set(event.node, { attempts: [], notes: [] });
    const node = walk.nodes.get(event.node);
    switch (event.type) {
      case "attempt_started": {
        const attempt = {
          id: event.attempt_id, number: event.attempt, label: event.label, index: event.index,
          pass: this.#passes.get(event.visit), start: at, state: "running",
        };
        node.attempts.push(attempt);
        this.#attempts.set(attempt.id, attempt);
        break;
      }
      case "attempt_succeeded": case "attempt_failed": case "attempt_lost":
        Object.assign(this.#attempts.get(event.attempt_id) ?? {}, { end: at, state: event.type.slice("attempt_".length), ended: event });
        this.#attempts.delete(event.attempt_id);
        break;
      case "node_started":
        this.#passes.set(event.visit, event.pass);
        break;
      case "retry_scheduled": case "item_finished":
        break;
      default:
        node.notes.push(event);
    }
  }
}

export const failed = (attempt) => attempt.state === "failed";

export function describe(attempt) {
  const fault = attempt.ended?.fault;
  const which = [attempt.label, attempt.pass && `pass ${attempt.pass}`, attempt.index != null && `item ${attempt.index}`, `attempt ${attempt.number}`].filter(Boolean).join(", ");
  return `${which}: ${fault ? [fault.code, fault.status].filter(Boolean).join(" ") : attempt.state === "lost" ? "cut off" : attempt.state}`;
}

// notable cuts a long list down to its last entries, those that went wrong first. It keeps the one that is wanted.
export function notable(list, most, wentWrong, wanted) {
  if (list.length <= most) return list;
  const kept = new Set(list.filter((entry) => entry !== wanted && wentWrong(entry)).slice(1 - most));
  if (list.includes(wanted)) kept.add(wanted);
  for (let i = list.length - 1; kept.size < most; i--) kept.add(list[i]);
  return list.filter((entry) => kept.has(entry));
}
