// Creates or edits a connector.

import { call, change, connectorPath, explain } from "./api.js";
import { h, update } from "./dom.js";
import { downloadButtons } from "./download.js";
import { Draft } from "./draft.js";
import { Form } from "./form.js";
import { linkTo, plural, withoutPackage } from "./format.js";
import { previewPanel } from "./preview.js";
import { badge, emptiness, heading, icon, toast } from "./widgets.js";

const TYPING_PAUSE_MS = 300;

/**
 * @param {Session} session
 * @param {string | undefined} name Undefined for a new connector.
 * @returns {View}
 */
export function editorView(session, name) {
  const title = name === undefined ? "New connector" : `Edit ${name}`;
  const [tools, body] = [h("div", { class: "actions" }), h("div", {})];
  const subtitle = h("span", {});
  /** @type {Editor | undefined} */
  let editor;
  const fail = (/** @type {unknown} */ error) => body.replaceChildren(emptiness("It cannot be edited", explain(error)));

  /** @type {(plugins: PluginInfo[], config: Config, direction: Direction) => Promise<void>} */
  const open = async (plugins, config, direction) => {
    const opened = new Editor(session, plugins, new Draft(config), direction, name);
    await opened.check();
    editor = opened;
    const search = h("input", { type: "search", id: "filter", "aria-label": "Find a key", placeholder: "Find a key" });
    search.addEventListener("input", () => opened.form.filter(search.value));
    tools.replaceChildren(search);
    subtitle.textContent = config["connector.class"] ?? "";
    body.replaceChildren(opened.element);
    if (name === undefined) opened.form.focus("name");
  };

  const load = async () => {
    /** @type {PluginInfo[]} */
    const plugins = await call("GET", "connector-plugins?connectorsOnly=false");
    if (name === undefined) {
      subtitle.textContent = "Which way do the messages go, and whose keys do you know?";
      body.append(chooser(plugins, (chosen, way) => open(plugins, { "connector.class": chosen }, way).catch(fail)));
    } else {
      /** @type {ConnectorInfo} */
      const { config, type } = await call("GET", connectorPath(name));
      await open(plugins, config, type);
    }
  };
  load().catch(fail);
  const element = h("div", { class: "page" }, heading(title, subtitle, tools), body);
  return { title, element, hasUnsavedChanges: () => editor?.hasUnsavedChanges() ?? false };
}

/**
 * @param {PluginInfo[]} plugins
 * @param {(chosen: string, direction: Direction) => unknown} choose
 */
function chooser(plugins, choose) {
  const cards = /** @type {const} */ (["source", "sink"]).flatMap((direction) =>
    plugins
      .filter((plugin) => plugin.type === direction)
      .map((plugin) => {
        const [from, to] = direction === "source" ? ["MQ", "Kafka"] : ["Kafka", "MQ"];
        const maker = plugin.class.startsWith("com.ibm.") ? "IBM" : "Confluent";
        return h(
          "button",
          { type: "button", class: "card choice", onclick: () => choose(plugin.class, direction) },
          h("strong", {}, from, icon("arrow"), h("span", { class: "unseen" }, " to "), to),
          h("span", {}, `A ${direction} with the keys of ${maker}'s connector`),
          h("code", {}, withoutPackage(plugin.class)),
        );
      }),
  );
  return h("div", { class: "choices" }, cards);
}

class Editor {
  /** @type {Map<string, string[]>} */
  #errors = new Map();
  #turn = 0;
  #isSaving = false;
  #isSaved = false;
  #verdict = h("div", { class: "verdict", role: "status" });
  #refusal = h("p", { class: "complaint", role: "alert" });
  #startsPaused = h("input", { type: "checkbox" });

  /**
   * @param {Session} session
   * @param {PluginInfo[]} plugins
   * @param {Draft} draft
   * @param {Direction} direction
   * @param {string | undefined} name
   */
  constructor(session, plugins, draft, direction, name) {
    this.draft = draft;
    this.name = name;
    this.showsAllErrors = name !== undefined;
    this.form = new Form(session, plugins, draft);
    const preview = previewPanel(draft, direction);
    let timer = 0;
    draft.onChange = () => {
      preview.clear();
      this.#refusal.textContent = "";
      clearTimeout(timer);
      timer = window.setTimeout(() => this.check().catch((error) => this.#refuse(error)), TYPING_PAUSE_MS);
    };
    const save = { type: "button", class: "primary", title: "Ctrl+Enter", onclick: () => this.#save() };
    const panel = h(
      "section",
      { class: "card panel" },
      h("h2", {}, "Validation"),
      this.#verdict,
      name === undefined
        ? h("label", { class: "check" }, this.#startsPaused, "Start paused")
        : h("p", { class: "help" }, "Saving a change restarts the tasks."),
      this.#refusal,
      h(
        "div",
        { class: "actions" },
        h("button", save, name === undefined ? "Create" : "Save"),
        h("a", { class: "button", href: name === undefined ? "#/" : linkTo(name) }, "Cancel"),
        h("span", { class: "gap" }),
        downloadButtons(session, () => draft.config()),
      ),
    );
    this.element = h(
      "div",
      { class: "editor" },
      this.form.element,
      h("div", { class: "side" }, panel, preview.element),
    );
    this.element.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#save();
    });
  }

  hasUnsavedChanges() {
    return !this.#isSaved && this.draft.changes().length > 0;
  }

  /** Gives the keys that are at fault. */
  async check() {
    const turn = ++this.#turn;
    const plugin = encodeURIComponent(this.draft.get("connector.class").trim());
    /** @type {Validation} */
    const validation = await call("PUT", `connector-plugins/${plugin}/config/validate`, this.draft.config());
    const faulty = validation.configs.map(({ value }) => value).filter(({ errors }) => errors.length > 0);
    if (turn === this.#turn) await this.form.layOut(validation);
    if (turn === this.#turn) {
      this.#errors = new Map(faulty.map(({ name, errors }) => [name, errors]));
      this.#showErrors();
    }
    return faulty.map(({ name }) => name);
  }

  #showErrors() {
    this.form.showErrors(this.#errors, this.showsAllErrors);
    const links = [...this.#errors.keys()].map((key) => {
      const link = h("button", { type: "button", class: "link", onclick: () => this.#lookAt(key) }, key);
      return h("li", { "data-key": key }, link);
    });
    const changes = this.name === undefined ? 0 : this.draft.changes().length;
    const count = `${plural(links.length, "key")} to fill in or correct`;
    update(
      this.#verdict,
      links.length > 0 ? badge("waiting", count) : badge("running", "Valid"),
      changes > 0 && h("span", { class: "muted" }, `${plural(changes, "key")} changed`),
      links.length > 0 && h("ul", {}, links),
    );
  }

  /** @param {string} key */
  #lookAt(key) {
    this.showsAllErrors = true;
    this.#showErrors();
    this.form.focus(key);
  }

  /** @param {unknown} error */
  #refuse(error) {
    this.#refusal.textContent = explain(error);
  }

  async #save() {
    if (this.#isSaving) return;
    this.#isSaving = true;
    try {
      const [faulty] = await this.check();
      if (faulty === undefined) await this.#send();
      else this.#lookAt(faulty);
    } catch (error) {
      this.#refuse(error);
    }
    this.#isSaving = false;
  }

  async #send() {
    const name = this.name ?? this.draft.get("name").trim();
    if (this.name === undefined) {
      const state = this.#startsPaused.checked ? "PAUSED" : "RUNNING";
      await change("POST", "connectors", { name, config: { ...this.draft.config(), name }, initial_state: state });
    } else {
      await change("PATCH", `${connectorPath(name)}/config`, Object.fromEntries(this.draft.changes()));
    }
    this.#isSaved = true;
    toast(`${this.name === undefined ? "Created" : "Saved"} ${name}`);
    location.hash = linkTo(name);
  }
}
