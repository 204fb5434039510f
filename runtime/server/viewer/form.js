// A form whose fields the server makes from a schema, and reads again. This file only carries them to and fro.

import { parse, request } from "./api.js";

/** The name of the buttons, as the server has it. */
const action = "graphc_do";
const retryMilliseconds = 1000;
/** A form rests after it was sent, so that a second press does not send it again. */
const restMilliseconds = 1000;

/**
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
  const touched = new Set([...readDraft(draft).keys()].map(outerName));
  const keepDraft = () => writeDraft(draft, new URLSearchParams([...entries(form)].filter(([name]) => touched.has(outerName(name)))));

  /** @param {string} html from the server, which has escaped every value in it */
  function show(html) {
    fields.innerHTML = html;
    fields.querySelectorAll("textarea").forEach(grow);
  }

  async function load() {
    try {
      const kept = readDraft(draft);
      show(await (await (kept.size > 0 ? post(path, kept) : request(path))).text());
      alert.textContent = "";
    } catch (error) {
      alert.textContent = `The form could not be loaded: ${messageOf(error)}`;
      if (isPassing(error)) setTimeout(() => whenSeen(form, load), retryMilliseconds);
      else fields.replaceChildren(retryButton(load));
    }
  }

  /** @param {string} pressed the value of a button */
  async function submit(pressed) {
    const sent = entries(form);
    const response = await post(path, new URLSearchParams([...sent, [action, pressed]]));
    const text = await response.text();
    if (String(sent) !== String(entries(form))) return submit(pressed); // the person has typed on meanwhile
    if (response.headers.get("Content-Type")?.startsWith("text/html")) {
      const changedList = pressed.split(":")[1];
      if (changedList) touched.add(outerName(changedList));
      show(text);
      keepDraft();
      fields.querySelector(/** @type {"input"} */ ("[autofocus]"))?.focus();
      return;
    }
    fields.querySelectorAll(".form-error, .form-alert").forEach((mended) => mended.remove());
    fields.querySelectorAll("[aria-invalid]").forEach((mended) => mended.removeAttribute("aria-invalid"));
    await send(exactValue(text));
    touched.clear();
    keepDraft();
    await new Promise((resolve) => setTimeout(resolve, restMilliseconds));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true" || !(event.submitter instanceof HTMLButtonElement)) return;
    form.ariaBusy = "true"; // a disabled button would lose the focus
    alert.textContent = "";
    submit(event.submitter.value)
      .catch((error) => { alert.textContent = messageOf(error); })
      .finally(() => { form.ariaBusy = "false"; });
  });
  form.addEventListener("click", (event) => {
    // After the first click of two, another row's button may be under the pointer.
    if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
  form.addEventListener("input", (event) => {
    const control = /** @type {HTMLInputElement | HTMLTextAreaElement} */ (event.target);
    touched.add(outerName(control.name));
    keepDraft();
    if (control instanceof HTMLTextAreaElement) grow(control);
  });
  load();
  return form;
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
function isPassing(error) {
  const { status } = /** @type {{status?: number}} */ (error);
  return !status || status === 429 || status >= 500;
}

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

/**
 * Drafts last as long as the tab. The map has them too, in case the browser's storage is full or forbidden.
 * @type {Map<string, string>}
 */
const drafts = new Map();

/** @param {string} key */
function readDraft(key) {
  try {
    return new URLSearchParams(drafts.get(key) ?? sessionStorage.getItem(`draft:${key}`) ?? "");
  } catch {
    return new URLSearchParams();
  }
}

/**
 * @param {string} key
 * @param {URLSearchParams} draft
 */
function writeDraft(key, draft) {
  drafts.set(key, String(draft));
  try {
    sessionStorage.removeItem(`draft:${key}`); // or an older draft would stay, if this one does not fit
    if (draft.size > 0) sessionStorage.setItem(`draft:${key}`, String(draft));
  } catch {
    // The draft is then lost with a reload, and nothing else changes.
  }
}
