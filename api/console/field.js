// One key of the form: its input, its help and its errors.

import { HIDDEN } from "./api.js";
import { h, update } from "./dom.js";
import { hasLoginInUrl, isReference } from "./download.js";
import { withoutPackage } from "./format.js";

/** @import {Draft} from "./draft.js" */

/** More characters than half a row shows. */
const LONG_VALUE = 42;

let fieldsMade = 0;

export class Field {
  /**
   * @param {FormKey} key
   * @param {Draft} draft
   * @param {{isSecret: boolean, isFixed: boolean}} traits
   */
  constructor(key, draft, { isSecret, isFixed }) {
    const id = `field-${++fieldsMade}`;
    const isKept = draft.stored.get(key.name) === HIDDEN;
    this.key = key;
    this.isTouched = false;
    this.input = isSecret || isKept ? secretInput(key, draft) : plainInput(key, draft);
    this.input.id = id;
    this.input.toggleAttribute("readonly", isFixed);
    this.input.setAttribute("aria-describedby", `${id}-errors ${id}-help`);
    if (key.required) this.input.setAttribute("aria-required", "true");
    this.input.addEventListener("input", () => {
      this.isTouched = true;
    });
    this.errors = h("div", { class: "complaint", id: `${id}-errors` });
    const options = key.suggestions?.map((value) => h("option", { value }));
    if (options) this.input.setAttribute("list", `${id}-list`);
    const remove = () => {
      this.input.value = "";
      draft.set(key.name, "");
      if (this.input instanceof HTMLInputElement) this.input.placeholder = "Not set";
      this.input.focus();
    };
    const removal = { type: "button", "aria-label": `Remove ${key.name}`, onclick: remove };
    this.element = h(
      "div",
      { class: this.input.value.length > LONG_VALUE ? "field wide" : "field" },
      h(
        "div",
        { class: "name" },
        h("label", { for: id }, key.name),
        key.required && h("span", { class: "tag" }, "required"),
      ),
      h("div", { class: "control" }, this.input, (isKept || key.isUndefined) && h("button", removal, "Remove")),
      options && h("datalist", { id: `${id}-list` }, options),
      this.errors,
      h("p", { class: "help", id: `${id}-help` }, prose(key.documentation)),
    );
  }

  /** @param {string[]} errors */
  showErrors(errors) {
    this.input.setAttribute("aria-invalid", String(errors.length > 0));
    update(
      this.errors,
      errors.map((error) => h("p", {}, error)),
    );
  }
}

/**
 * The definitions are in Markdown, with links into the manual.
 * @param {string} text
 */
function prose(text) {
  const parts = text.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1").split("`");
  return parts.map((part, at) => (at % 2 === 1 ? h("code", {}, part) : part));
}

/**
 * @param {FormKey} key
 * @param {Draft} draft
 */
function plainInput(key, draft) {
  const value = draft.get(key.name);
  const choices = key.type === "BOOLEAN" ? ["true", "false"] : key.choices;
  const hints = { placeholder: key.default_value, spellcheck: "false", autocomplete: "off", autocapitalize: "none" };
  // An `input` would drop the line ends.
  const input = choices ? menu(key, choices, value) : value.includes("\n") ? h("textarea", hints) : h("input", hints);
  input.value = value;
  input.addEventListener("input", () => draft.set(key.name, input.value));
  return input;
}

/**
 * @param {FormKey} key
 * @param {string[]} choices
 * @param {string} value It may be none of them, such as a reference.
 */
function menu(key, choices, value) {
  const unset = h("option", { value: "" }, key.default_value ? `Default: ${key.default_value}` : "Not set");
  const options = [...new Set([...choices, value])].filter((choice) => choice);
  const label = (/** @type {string} */ choice) => (key.type === "CLASS" ? withoutPackage(choice) : choice);
  return h(
    "select",
    {},
    unset,
    options.map((choice) => h("option", { value: choice }, label(choice))),
  );
}

/**
 * It never holds a stored secret. Left empty, it keeps that one.
 * @param {FormKey} key
 * @param {Draft} draft
 */
function secretInput(key, draft) {
  // Or the browser would fill in the user's own login.
  const input = h("input", { type: "password", autocomplete: "new-password", spellcheck: "false" });
  const show = () => {
    const value = draft.get(key.name);
    input.type = isReference(value) && !hasLoginInUrl(value) ? "text" : "password";
    input.placeholder = value === HIDDEN ? "Stored. Type to replace it" : "";
  };
  const take = (/** @type {string} */ text) => {
    draft.set(key.name, text || (draft.stored.get(key.name) === HIDDEN ? HIDDEN : ""));
    show();
  };
  if (draft.get(key.name) !== HIDDEN) input.value = draft.get(key.name);
  input.addEventListener("input", () => take(input.value));
  input.addEventListener("paste", (event) => {
    // A PEM text needs the line ends that the input would drop.
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!pasted.trim().includes("\n")) return;
    event.preventDefault();
    input.value = pasted;
    take(pasted);
  });
  show();
  return input;
}
