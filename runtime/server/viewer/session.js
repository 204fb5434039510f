// Signing in never repeats what was refused: a person who has signed in presses the button again.

import { hasToken, keepToken, Refusal, request } from "./api.js";
import { html, nothing } from "./lib/lit-html/lit-html.js";
import { forgetAll } from "./memory.js";
import { failing, Poll } from "./poll.js";
import { redraw } from "./screen.js";

/** What the server allows. It is unknown until the server has said. @type {{has_tokens: boolean, may_write: boolean} | undefined} */
let session;
let complaint = "", hasAsked = false;
/** @type {() => void} */
let onChange;
/** @type {Poll} */
let poll;

export const mayWrite = () => session?.may_write ?? false;

export const isReadOnly = () => session?.may_write === false;

export const isLockedOut = () => [...failing.values()].some((error) => error instanceof Refusal && error.status === 401);

/** @param {() => void} changed is called when someone signs in or out */
export function followSession(changed) {
  onChange = changed;
  poll = new Poll(async (signal) => {
    try {
      session = await (await request("viewer/session", { signal })).json();
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) lockOut();
      throw error;
    }
    return 30_000; // a restart may have changed the tokens
  }, new AbortController().signal);
}

function lockOut() {
  session = undefined;
  if (!hasAsked) askForToken(hasToken() ? "The server no longer takes this tab's token." : "");
}

const dialog = () => /** @type {HTMLDialogElement} */ (document.getElementById("sign-in"));

async function askForToken(why = "") {
  [complaint, hasAsked] = [why, true];
  await redraw();
  dialog().showModal();
}

/** @param {SubmitEvent} event */
async function signIn(event) {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (document.getElementById("token"));
  const token = field.value.trim();
  try {
    if (!/^[ -~]+$/.test(token)) throw new Refusal({ message: "" }, 401); // a header can hold no other
    const allowed = await (await request("viewer/session", {}, token)).json();
    if (!dialog().open) return; // it was cancelled meanwhile
    session = allowed;
    keepToken(token);
    dialog().close();
    changeOver();
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    complaint = error instanceof Refusal && error.status === 401 ? "That token is not valid." : error.message;
    field.select();
    redraw();
  }
}

function signOut() {
  forgetAll();
  [session, hasAsked] = [undefined, true];
  changeOver();
}

function changeOver() {
  failing.clear();
  poll.now();
  onChange();
}

export const signInButton = (label = "Sign in") => html`<button @click=${() => askForToken()}>${label}</button>`;

export function sessionView() {
  if (!session?.has_tokens) return nothing;
  return html`<span class="session">
    ${session.may_write ? nothing : html`<span class="badge" id="read-only">read-only</span> ${signInButton("Use another token")}`}
    <button @click=${signOut}>Sign out</button>
  </span>`;
}

export const signInDialog = () => html`
  <dialog id="sign-in" aria-labelledby="sign-in-title" @close=${() => dialog().querySelector("form")?.reset()}>
    <form @submit=${signIn}>
      <h2 id="sign-in-title">Sign in</h2>
      <label>Token <input id="token" type="password" autocomplete="off" required></label>
      <p class="quiet">It is kept in this tab, until you sign out or close it.</p>
      <p class="alarm" role="alert">${complaint}</p>
      <button class="primary">Sign in</button>
      <button type="button" @click=${() => dialog().close()}>Cancel</button>
    </form>
  </dialog>`;
