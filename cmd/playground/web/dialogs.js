// The dialogs that add a file and that share the files.

import { byId, dismiss, messageOf, notify } from "./dom.js";
import { refuseName } from "./files.js";
import { linkTo } from "./link.js";

for (const button of document.querySelectorAll("dialog .close")) {
  button.addEventListener("click", () => button.closest("dialog")?.close());
}

/**
 * @param {import("./files.js").File[]} files
 * @param {(name: string) => void} add
 */
export function askForName(files, add) {
  const dialog = byId("adding", HTMLDialogElement);
  const field = byId("new-name", HTMLInputElement);
  const error = byId("name-error", HTMLElement);
  field.value = "";
  error.textContent = "";
  dialog.onsubmit = (event) => {
    event.preventDefault();
    const name = field.value.trim();
    error.textContent = refuseName(name, files);
    if (error.textContent) return;
    dialog.close();
    add(name);
  };
  dialog.showModal();
}

/** @param {import("./files.js").File[]} files */
export async function share(files) {
  const field = byId("link", HTMLInputElement);
  const copied = byId("copied", HTMLElement);
  try {
    field.value = await linkTo(files);
  } catch (error) {
    notify("link", `There is no link. ${messageOf(error)}`, { trouble: true, button: "Close" });
    return;
  }
  dismiss("link");
  copied.textContent = "";
  byId("copy", HTMLElement).onclick = async () => {
    try {
      await navigator.clipboard.writeText(field.value);
      copied.textContent = "Copied.";
    } catch {
      field.select();
      copied.textContent = "The browser does not let the page copy. The link is selected, for you to copy.";
    }
  };
  byId("sharing", HTMLDialogElement).showModal();
  field.select();
}
