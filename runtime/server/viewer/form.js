// A form whose fields the server makes from a schema, and reads again. This file only carries them to and fro.

import { parse, Refusal, request, Unreachable } from "./api.js";
import { recall, remember } from "./memory.js";

/** The name of the buttons, as the server has it. */
const action = "graphc_do";
const retryMilliseconds = 1000;

/**
 * schemaForm is busy from a press until the reply, and for good once its value was taken. So it sends no value twice.
 * @param {object} options
 * @param {string} options.path the form's route
 * @param {string} options.draft the key under which what is typed is kept
 * @param {(value: any) => Promise<void>} options.send takes the value to the API
 * @returns {HTMLFormElement}
 */
export function schemaForm({ path, draft, send }) {
  const form = document.createElement("form"), fields = document.createElement("div"), alert = document.createElement("p");
  form.className = "schema-form";
  alert.className = "form-alert";
  alert.role = "alert";
  form.append(fields, alert);

  // Only what a person has touched is kept, so that the other fields follow a change of their defaults.
  const readDraft = () => new URLSearchParams(recall(draft) ?? "");
  const touched = new Set([...readDraft().keys()].map(outerName));
  const keepDraft = () => remember(draft, String(new URLSearchParams([...entries(form)].filter(([name]) => touched.has(outerName(name))))));

  /** @param {string} html from the server, which has escaped every value in it */
  function show(html) {
    fields.innerHTML = html;
    fields.querySelectorAll("textarea").forEach(grow);
  }

  async function load() {
    try {
      const kept = readDraft();
      show(await (await (kept.size > 0 ? post(path, kept) : request(path))).text());
      alert.textContent = "";
    } catch (error) {
      alert.textContent = `The form could not be loaded: ${messageOf(error)}`;
      if (isPassing(error)) setTimeout(() => whenSeen(form, load), retryMilliseconds);
      else fields.replaceChildren(retryButton(load));
    }
  }

  /**
   * @param {string} pressed the value of a button
   * @returns {Promise<boolean>} whether a value was taken
   */
  async function submit(pressed) {
    const sent = entries(form);
    const response = await post(path, new URLSearchParams([...sent, [action, pressed]]));
    const text = await response.text();
    if (String(sent) !== String(entries(form))) return submit(pressed); // the person has typed on meanwhile
    if (response.headers.get("Content-Type")?.startsWith("text/html")) {
      const changedList = pressed.split(":")[1];
      if (changedList) touched.add(outerName(changedList));
      show(text);
      if (form.isConnected) keepDraft(); // or the person may have signed out meanwhile
      fields.querySelector(/** @type {"input"} */ ("[autofocus]"))?.focus();
      return false;
    }
    clearErrors(fields);
    await send(exactValue(text));
    remember(draft, null);
    return true;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true" || !(event.submitter instanceof HTMLButtonElement)) return;
    form.ariaBusy = "true"; // a disabled button would lose the focus
    alert.textContent = "";
    try {
      if (await submit(event.submitter.value)) return;
    } catch (error) {
      alert.textContent = error instanceof Unreachable ? "No reply came from the server. Press again: nothing will be done twice." : messageOf(error);
    }
    form.ariaBusy = "false";
  });
  form.addEventListener("input", (event) => {
    const control = /** @type {HTMLInputElement | HTMLTextAreaElement} */ (event.target);
    touched.add(outerName(control.name));
    keepDraft();
    if (control instanceof HTMLTextAreaElement) grow(control);
    // The error of a text stays, to be read while the text is mended.
    if (["radio", "select-one"].includes(control.type)) clearErrors(control.closest(".form-field") ?? fields);
  });
  load();
  return form;
}

/** @param {Element} part of a form */
function clearErrors(part) {
  part.querySelectorAll(".form-error, .form-alert").forEach((mended) => mended.remove());
  part.querySelectorAll("[aria-invalid]").forEach((mended) => mended.removeAttribute("aria-invalid"));
}

/**
 * outerName gives `v.people` for `v.people.2.age`. The rows of a list at the top, such as `v.2`, belong to `v`.
 * @param {string} name
 */
const outerName = (name) => name.replace(/^v\.\d+(\..*)?$/, "v").split(".", 2).join(".");

/** @param {HTMLFormElement} form */
const entries = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * @param {string} path
 * @param {URLSearchParams} body
 */
const post = (path, body) => request(path, { method: "POST", headers: { "Content-Type": "application/x-www-form-urlencoded" }, body: String(body) });

/** @param {unknown} error */
const messageOf = (error) => error instanceof Error ? error.message : String(error);

/**
 * isPassing tells an error that may go away by itself, as when the server is away.
 * @param {unknown} error
 */
const isPassing = (error) => !(error instanceof Refusal) || error.status === 429 || error.status >= 500;

/**
 * exactValue refuses to round a long number, as an older browser would.
 * @param {string} json
 */
function exactValue(json) {
  if (!("rawJSON" in JSON)) {
    JSON.parse(json, (_key, value) => {
      if (Number.isInteger(value) && !Number.isSafeInteger(value)) throw new Error("This browser would round a number of so many digits. Use a newer browser.");
      return value;
    });
  }
  return parse(json);
}

/**
 * whenSeen waits until an element is in view, so that a form which has left the page asks for nothing.
 * @param {Element} element
 * @param {() => void} then
 */
function whenSeen(element, then) {
  new IntersectionObserver((changes, observer) => {
    if (!changes.some((change) => change.isIntersecting)) return;
    observer.disconnect();
    then();
  }).observe(element);
}

/** @param {() => void} retry */
function retryButton(retry) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: "Try again", onclick: retry });
}

/**
 * grow fits a text area to its text, in a browser whose CSS cannot.
 * @param {HTMLTextAreaElement} area
 */
function grow(area) {
  const hidden = area.scrollHeight - area.clientHeight;
  if (hidden > 0 && !CSS.supports("field-sizing", "content")) area.style.height = `${area.offsetHeight + hidden}px`;
}
