// The open project: the list of examples, the tabs of its files, and the editor.

import { askForName, share } from "./dialogs.js";
import { byId, dismiss, make, markCurrent, messageOf, notify } from "./dom.js";
import { Editor } from "./editor.js";
import { firstText } from "./files.js";
import { filesInLink } from "./link.js";
import { loadPlace, place, savePlace } from "./place.js";
import { showProblems } from "./problems.js";
import { allProjects, discardDraft, exampleOf, firstProject, hasDraft, loadDrafts, projectOf, saveDraft } from "./projects.js";

/** @typedef {import("./projects.js").Project} Project */

const picker = byId("projects", HTMLSelectElement);
const reset = byId("reset", HTMLButtonElement);
const tabs = byId("files", HTMLElement);
const remove = byId("remove", HTMLButtonElement);

export class Workspace {
  #project = firstProject;
  #events;
  editor = new Editor(byId("editors", HTMLElement), {
    onEdit: () => this.#edited(),
    onJump: (file) => this.#goTo(file),
    onProblems: () => showProblems(this.editor.problems(), ({ file, mark }) => this.#goTo(file, mark.from)),
  });

  /** @param {{onOpen: () => void, onEdit: () => void, onShow: () => void}} events */
  constructor(events) {
    this.#events = events;
    picker.onchange = () => this.#pick(projectOf(picker.value) ?? this.#project);
    reset.onclick = () => this.#reset();
    remove.onclick = () => this.#removeFile();
    byId("add", HTMLElement).onclick = () => askForName(this.editor.files(), (name) => this.#addFile(name));
    byId("share", HTMLElement).onclick = () => share(this.editor.files());
    addEventListener("hashchange", () => this.#openLink());
  }

  /** Opens the link in the address, or else what was open last. */
  async start() {
    loadDrafts((id) => this.#followOtherTab(id));
    loadPlace();
    const isLink = location.hash !== "";
    if (await this.#openLink()) return;
    // Not even a bad link leads to the runner.
    if (isLink) place.pane = "diagram";
    this.#open(projectOf(place.project) ?? firstProject);
  }

  /** Saves the files as a draft. Those of a link become the user's own, and the address drops the link. */
  keep() {
    this.#project = { ...this.#project, files: this.editor.files() };
    if (saveDraft(this.#project)) dropLink();
    this.#listProjects();
  }

  /** Reports whether it has opened one. */
  async #openLink() {
    if (location.hash === "") return false;
    try {
      const files = await filesInLink(location.hash);
      const when = new Date().toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
      dismiss("link");
      place.pane = "diagram";
      this.#open({ id: `link-${Date.now()}`, title: `${/^name: *([\w-]{1,40})/m.exec(files[0].text)?.[1] ?? files[0].name}, from a link (${when})`, files });
      return true;
    } catch (error) {
      notify("link", `The link cannot be opened. ${messageOf(error)}`, { trouble: true, button: "Close" });
      return false;
    }
  }

  /** @param {Project} project */
  #pick(project) {
    // A link that was not edited has no draft. Back still leads to it.
    if (location.hash !== "") history.pushState(null, "", location.pathname + location.search);
    if (place.pane === "run") place.pane = "diagram";
    this.#open(project);
  }

  /** @param {Project} project */
  #open(project) {
    if (project.id !== place.project) Object.assign(place, { project: project.id, file: "", graph: "", actions: "", address: "" });
    this.#project = project;
    this.editor.setFiles(project.files);
    this.#events.onOpen();
    this.#listProjects();
    this.#listFiles();
  }

  /** @param {string} id */
  #followOtherTab(id) {
    const project = projectOf(id);
    if (id === this.#project.id && project) {
      this.#project = project;
      this.editor.setFiles(project.files);
      this.#listFiles();
      this.#events.onEdit();
    }
    this.#listProjects();
  }

  #listProjects() {
    const { id } = this.#project;
    const projects = projectOf(id) ? allProjects() : [...allProjects(), this.#project];
    const options = projects.map((project) => {
      const isEdited = exampleOf(project.id) && hasDraft(project.id);
      return new Option(isEdited ? `${project.title} (edited)` : project.title, project.id);
    });
    picker.replaceChildren(...options);
    picker.value = id;
    reset.hidden = !hasDraft(id);
    reset.textContent = exampleOf(id) ? "Reset" : "Delete";
  }

  #listFiles() {
    const names = this.editor.files().map((file) => file.name);
    tabs.replaceChildren(...names.map((name) => make("button", { value: name, onclick: () => this.#show(name) }, name)));
    remove.disabled = names.length === 1;
    this.#show(names.includes(place.file) ? place.file : names[0]);
  }

  /** @param {string} file */
  #show(file) {
    place.file = file;
    markCurrent(tabs, file);
    this.editor.show(file);
    this.#events.onShow();
    savePlace();
  }

  /**
   * @param {string} file
   * @param {number} [at]
   */
  #goTo(file, at) {
    this.#show(file);
    this.editor.focus(file, at);
  }

  #edited() {
    this.keep();
    this.#events.onEdit();
  }

  /** @param {string} name */
  #addFile(name) {
    const files = this.editor.files();
    this.editor.setFiles([...files, { name, text: firstText(name, place.graph, files) }]);
    this.#listFiles();
    this.#edited();
    this.#goTo(name);
  }

  #removeFile() {
    if (!confirm(`Remove ${place.file}? Its text will be lost.`)) return;
    this.editor.setFiles(this.editor.files().filter((file) => file.name !== place.file));
    this.#listFiles();
    this.#edited();
  }

  #reset() {
    const { id, title } = this.#project;
    const example = exampleOf(id);
    if (!confirm(example ? `Discard your changes to "${title}"?` : `Delete "${title}", with your changes to it?`)) return;
    discardDraft(id);
    this.#pick(example ?? projectOf(firstProject.id) ?? firstProject);
    picker.focus();
  }
}

function dropLink() {
  if (location.hash !== "") history.replaceState(null, "", location.pathname + location.search);
}
