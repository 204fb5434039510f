// Small helpers for the page. Text always goes in as text.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Shows a message above the page, in place of the last one on its topic.
 * @param {string} topic
 * @param {string} text
 * @param {{trouble?: boolean, button?: string, onclick?: () => void}} options
 */
export function notify(topic, text, { trouble = false, button, onclick = () => dismiss(topic) } = {}) {
  const id = `notice-${topic}`;
  const notice = make("p", { id, className: trouble ? "trouble" : "" }, text);
  if (button) notice.append(make("button", { onclick }, button));
  const old = document.getElementById(id);
  if (!old) byId("notices", HTMLElement).append(notice);
  else if (!old.isEqualNode(notice)) old.replaceWith(notice);
}

/** @param {string} topic */
export function dismiss(topic) {
  document.getElementById(`notice-${topic}`)?.remove();
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Marks the button with a value as the current one.
 * @param {HTMLElement} tabs
 * @param {string} value
 */
export function markCurrent(tabs, value) {
  for (const tab of tabs.querySelectorAll("button")) tab.setAttribute("aria-current", String(tab.value === value));
}

/**
 * Gives a function that starts the work. Calls that come while it is under way start it once more, afterwards.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      busy = false;
    }
  };
}
