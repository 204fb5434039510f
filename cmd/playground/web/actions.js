// The choice above the viewer: a scenario's mocks, or real calls with their secrets and settings.

import { byId, make } from "./dom.js";
import { place, savePlace } from "./place.js";

const list = byId("actions", HTMLSelectElement);
const realForm = byId("real", HTMLFormElement);
const variables = byId("variables", HTMLElement);
const real = "real";
const noMocks = "none";

/** @type {import("./program.js").Suite[]} */
let suites = [];
/** Only a press of the button sets this. It is never stored, and no link has it. */
let isAllowed = false;
/** @type {Map<string, HTMLLabelElement>} The fields that hold the values, which are nowhere else. */
const fields = new Map();

export const wantsRealCalls = () => place.actions === real;
export const awaitsPermission = () => wantsRealCalls() && !isAllowed;

/** @param {{onChoice: (graph: string) => void, onAllow: () => void, onValue: () => void}} events */
export function followActions({ onChoice, onAllow, onValue }) {
  list.onchange = () => {
    place.actions = list.value;
    savePlace();
    allow(false);
    onChoice(chosenScenario()?.graph ?? place.graph);
  };
  realForm.onsubmit = (event) => {
    event.preventDefault();
    allow(true);
    onAllow();
  };
  realForm.oninput = onValue;
}

/** Takes back the permission and the values, which were given for other files. */
export function forgetActions() {
  suites = [];
  fields.clear();
  variables.replaceChildren();
  allow(false);
}

/** @param {boolean} allowed */
function allow(allowed) {
  isAllowed = allowed;
  realForm.hidden = !wantsRealCalls();
  realForm.classList.toggle("allowed", allowed);
  byId("allow", HTMLElement).textContent = allowed ? "Real calls are allowed." : "Allow real calls";
}

function scenarios() {
  return suites.flatMap(({ file, graph, names }) => names.map((name) => ({ file, graph, name, value: `${file}:${name}` })));
}

/** The default is the first scenario of the graph. */
function chosenScenario() {
  if (place.actions === real || place.actions === noMocks) return undefined;
  const all = scenarios();
  return all.find(({ value }) => value === place.actions) ?? all.find(({ graph }) => graph === place.graph);
}

/** Drops the choice of a scenario that is for another graph. */
export function followGraph() {
  const chosen = chosenScenario();
  if (chosen && chosen.graph !== place.graph) place.actions = "";
}

/** @param {import("./program.js").Suite[]} listed */
export function offerScenarios(listed) {
  // A file with errors has no names. Its last ones stay, so that the choice does.
  suites = listed.map((suite) => (suite.names.length > 0 ? suite : (suites.find(({ file }) => file === suite.file) ?? suite)));
  const all = scenarios();
  const options = suites.map(({ file }) => {
    const own = all.filter((scenario) => scenario.file === file);
    return make("optgroup", { label: file }, ...own.map(({ name, value }) => new Option(`Mocks: ${name}`, value)));
  });
  list.replaceChildren(...options, new Option("No mocks: whatever calls outside fails", noMocks), new Option("Real calls, from this browser", real));
  list.value = wantsRealCalls() ? real : (chosenScenario()?.value ?? noMocks);
}

/** @param {import("./program.js").Description} graph */
export function offerVariables({ secrets, settings }) {
  const wanted = [...new Set(secrets)].map((name) => fieldFor("Secret", name));
  wanted.push(...[...new Set(settings)].map((name) => fieldFor("Setting", name)));
  const isShown = wanted.length === variables.children.length && wanted.every((field, i) => field === variables.children[i]);
  if (!isShown) variables.replaceChildren(...wanted);
}

/**
 * @param {"Secret" | "Setting"} kind
 * @param {string} name
 */
function fieldFor(kind, name) {
  const label = `${kind} ${name}`;
  const input = make("input", { name, type: kind === "Secret" ? "password" : "text", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const field = fields.get(label) ?? make("label", {}, label, input);
  fields.set(label, field);
  return field;
}

/** @returns {import("./program.js").Methods["setActions"][0]} */
export function chosenActions() {
  if (wantsRealCalls() && isAllowed) return { real: true, secrets: valuesOf("password"), settings: valuesOf("text") };
  const chosen = chosenScenario();
  return { file: chosen?.file, scenario: chosen?.name };
}

/** @param {string} type */
function valuesOf(type) {
  const inputs = [...variables.querySelectorAll("input")].filter((input) => input.type === type);
  // What is pasted often has a space at an end.
  return Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
}
