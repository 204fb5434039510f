// The token is kept for the tab's life, and travels only in a header.

import { serverIsBack } from "./dom.js";

let signingIn;

function signIn(why) {
  return (signingIn ??= new Promise((resolve) => {
    const dialog = document.getElementById("sign-in"), field = document.getElementById("token");
    document.getElementById("sign-in-why").textContent = why;
    dialog.addEventListener("close", () => {
      const token = field.value.trim();
      if (token) sessionStorage.setItem("token", /^[ -~]+$/.test(token) ? token : "?"); // a header can hold no other
      field.value = "";
      signingIn = undefined;
      resolve(token !== "");
    }, { once: true });
    dialog.showModal();
  }));
}

export async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers });
  if (response.ok) {
    serverIsBack();
    return response;
  }
  const { error } = await response.json().catch(() => ({ error: { message: `the server answered ${response.status}` } }));
  if (response.status === 401 || error.details?.read_only) {
    const why = !token ? "This server needs a token." : response.status === 401 ? "That token is not valid." : "That token is read-only.";
    if (token !== sessionStorage.getItem("token") || await signIn(why)) return request(path, options);
  }
  throw Object.assign(new Error(error.message), { code: error.code, status: response.status });
}

// parse keeps every digit of a 64-bit integer, where the browser can.
export const parse = (text) => JSON.parse(text, (_, value, context) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context ? JSON.rawJSON(context.source) : value);

export const get = async (path, signal) => parse(await (await request(path, { signal })).text());

export async function post(path, body = {}) {
  const response = await request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  return parse(await response.text());
}

// readEvents gives the recorded events after a number. EventSource could not send the token.
export async function readEvents(path, after, signal, onEvent) {
  const response = await request(path, { signal, headers: { "Last-Event-ID": after } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) {
      const event = line.startsWith("data: ") && parse(line.slice(6));
      if (event.seq) onEvent(event);
    }
  }
}
