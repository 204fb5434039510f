// A request to a model, and its reply, as the turns of a chat.

import { html, nothing } from "./lib/lit-html/lit-html.js";
import { asText, isObject, value } from "./value.js";

/**
 * conversation gives undefined for a request that has no messages, as when its model was not valid.
 * @param {unknown} request the body that was posted
 * @param {unknown} reply the model's message, if there is one
 */
export function conversation(request, reply) {
  if (!isObject(request) || !Array.isArray(request.messages)) return undefined;
  const messages = isObject(reply) ? [...request.messages, { role: "assistant", ...reply }] : request.messages;
  return html`<div class="conversation">${messages.filter(isObject).map(turn)}</div>`;
}

/** @param {Record<string, unknown>} message */
function turn({ role, content, tool_calls: calls }) {
  const parts = Array.isArray(content) ? content.map(textOf) : [content].filter((part) => part != null && part !== "");
  return html`
    <div class="turn ${role === "assistant" ? "model" : ""}">
      <h5>${role === "assistant" ? "model" : asText(role)}</h5>
      ${parts.map((part) => value(part))}
      ${Array.isArray(calls) ? calls.map(toolCall) : nothing}
    </div>`;
}

/**
 * An attachment is only named: it may be megabytes of base64.
 * @param {unknown} part
 */
const textOf = (part) => isObject(part) ? part.text ?? `(${asText(part.type)})` : part;

/** @param {unknown} call */
function toolCall(call) {
  const called = isObject(call) && isObject(call.function) ? call.function : {};
  return html`<p>Calls <strong>${asText(called.name)}</strong> with <code>${asText(called.arguments ?? "{}")}</code></p>`;
}
