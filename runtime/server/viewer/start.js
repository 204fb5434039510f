import { post, Refusal } from "./api.js";
import { recall, remember } from "./memory.js";
import { runLink } from "./place.js";

/**
 * startRun names the run itself, and keeps the name until the server has answered. So when a reply
 * is lost, the same inputs lead to the run that was started, also after a reload.
 * @param {string} graph
 * @param {unknown} inputs
 */
export async function startRun(graph, inputs) {
  const key = `starting ${graph}`, written = JSON.stringify(inputs), from = location.hash;
  /** @type {{id: string, written: string} | null} */
  const earlier = JSON.parse(recall(key) ?? "null");
  const id = earlier?.written === written ? earlier.id : newRunID();
  remember(key, JSON.stringify({ id, written }));
  try {
    await post(`v1/graphs/${encodeURIComponent(graph)}/runs`, { run_id: id, inputs });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "run_exists")) throw error;
  }
  remember(key, null);
  if (location.hash === from) location.hash = runLink(id);
}

// It looks like the ids that the server makes.
function newRunID() {
  const when = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  const digits = [...crypto.getRandomValues(new Uint32Array(8))].map((number) => (number % 36).toString(36));
  return `${when}-${digits.join("")}`;
}
