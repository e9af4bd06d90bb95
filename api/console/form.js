// Lays out a connector's keys, and those of its converters and transforms, from their definitions.

import { call } from "./api.js";
import { arrange, h, update } from "./dom.js";
import { isSecretKey } from "./download.js";
import { Field } from "./field.js";
import { plural, withoutPackage } from "./format.js";

/** @import {Draft} from "./draft.js" */

const ESSENTIALS = "Essentials";
const OTHERS = "Other keys";
/** Not required in every case, but nearly every connector has them. */
const USUAL =
  /^(tasks\.max|topics|value\.converter|mq\.(connection\.name\.list|hostname|port|channel(\.name)?|user\.?name|password|message\.body\.jms))$/;
const CONVERTER = /(^|\.)(key|value|header)\.converter$/;

/** @type {Map<string, KeyDefinition[]>} */
const definitions = new Map();

/** @param {string} plugin */
async function definitionsOf(plugin) {
  /** @type {KeyDefinition[]} */
  const found =
    definitions.get(plugin) ?? (await call("GET", `connector-plugins/${encodeURIComponent(plugin)}/config`));
  definitions.set(plugin, found);
  return found;
}

/**
 * @param {string} name
 * @param {Partial<FormKey>} more
 * @returns {FormKey}
 */
function textKey(name, more) {
  const blank = { required: false, default_value: null, documentation: "", group: null };
  return { name, type: "STRING", importance: "MEDIUM", ...blank, ...more };
}

class Section {
  /**
   * @param {string} title
   * @param {boolean} isOpen
   */
  constructor(title, isOpen) {
    this.note = h("span", { class: "muted" });
    this.body = h("div", { class: "fields" });
    const summary = h("summary", {}, h("h2", {}, title), this.note);
    this.element = h("details", { class: "card group", open: isOpen }, summary, this.body);
    /** @type {Field[]} */
    this.fields = [];
  }
}

export class Form {
  /** @type {Map<string, Field>} */
  #fields = new Map();
  /** @type {Map<string, Section>} */
  #sections = new Map();
  /** Keys without a definition. One stays in the form while it is empty. */
  #others = new Set(/** @type {string[]} */ ([]));
  /** @type {Map<string, string[]>} */
  #choices = new Map();
  /** @type {Set<string> | undefined} */
  #setAtFirst;
  #filter = "";
  #layouts = 0;
  element = h("div", { class: "groups" });

  /**
   * @param {Session} session
   * @param {PluginInfo[]} plugins
   * @param {Draft} draft
   */
  constructor(session, plugins, draft) {
    this.session = session;
    this.plugins = plugins;
    this.draft = draft;
    this.adder = this.#makeAdder();
  }

  /**
   * Follows the draft, whose converters and transforms bring keys of their own.
   * @param {Validation} validation
   */
  async layOut({ configs }) {
    for (const { value } of configs) {
      if (value.recommended_values.length > 0) this.#choices.set(value.name, value.recommended_values);
    }
    const turn = ++this.#layouts;
    const groups = await this.#groups();
    if (turn !== this.#layouts) return;
    const defined = new Set([...groups.values()].flat().map((key) => key.name)).add("connector.class");
    const faulty = configs.filter(({ value }) => value.errors.length > 0).map(({ value }) => value.name);
    const others = [...new Set([...this.#others, ...this.draft.values.keys(), ...faulty])];
    const undefinedKeys = others.filter((name) => !defined.has(name));
    this.#others = new Set(undefinedKeys.filter((name) => this.#others.has(name) || this.draft.values.has(name)));
    groups.set(
      OTHERS,
      undefinedKeys.map((name) => textKey(name, { isUndefined: true })),
    );

    const before = this.#fields;
    this.#fields = new Map();
    const sections = [...groups].map(([title, keys]) => {
      const isOpen = title === ESSENTIALS || title === OTHERS || /^(Transform|Predicate) /.test(title);
      const section = this.#sections.get(title) ?? new Section(title, isOpen);
      section.fields = keys.map((key) => this.#field(key, before.get(key.name)));
      arrange(section.body, [
        ...section.fields.map((field) => field.element),
        ...(title === OTHERS ? [this.adder] : []),
      ]);
      return /** @type {const} */ ([title, section]);
    });
    this.#sections = new Map(sections);
    arrange(
      this.element,
      sections.map(([, section]) => section.element),
    );
    this.#applyFilter();
  }

  /**
   * @param {FormKey} key
   * @param {Field | undefined} old
   */
  #field(key, old) {
    const isSecret = key.type === "PASSWORD" || (Boolean(key.isUndefined) && isSecretKey(this.session, key.name));
    const isFixed = key.name === "name" && this.draft.stored.has("name");
    const isSame = old && JSON.stringify(old.key) === JSON.stringify(key);
    const field = isSame ? old : new Field(key, this.draft, { isSecret, isFixed });
    this.#fields.set(key.name, field);
    return field;
  }

  async #groups() {
    const own = (await definitionsOf(this.draft.get("connector.class"))).filter(
      (key) => key.name !== "connector.class",
    );
    this.#setAtFirst ??= new Set(this.draft.values.keys());
    /** @type {Map<string, FormKey[]>} */
    const groups = new Map([[ESSENTIALS, []]]);
    /** @type {FormKey[]} */
    const lesser = [];
    /** @type {[string, FormKey[]][]} */
    const nested = [];
    for (const definition of own) {
      const key = {
        ...definition,
        choices: this.#choices.get(definition.name),
        suggestions: this.#suggest(definition),
      };
      const isEssential = key.required || USUAL.test(key.name) || this.#setAtFirst.has(key.name);
      const title = isEssential ? ESSENTIALS : (key.group ?? "More");
      if (key.importance === "LOW" && !isEssential) lesser.push(key);
      else groups.set(title, [...(groups.get(title) ?? []), key]);
      if (CONVERTER.test(key.name)) nested.push([`Options of ${key.name}`, await this.#options(key.name, key.name)]);
    }
    for (const alias of this.draft.list("transforms")) {
      nested.push([`Transform ${alias}`, await this.#stage(`transforms.${alias}`, "transformation")]);
    }
    for (const alias of this.draft.list("predicates")) {
      nested.push([`Predicate ${alias}`, await this.#stage(`predicates.${alias}`, "predicate")]);
    }
    // The converter comes first among the definitions, and last in a person's mind.
    groups.get(ESSENTIALS)?.sort((one, other) => Number(CONVERTER.test(one.name)) - Number(CONVERTER.test(other.name)));
    const all = [...groups];
    const afterStages = all.findIndex(([, keys]) => keys.some((key) => key.name === "transforms")) + 1;
    all.splice(afterStages, 0, ...nested);
    all.push(["Accepted, with no effect", lesser]);
    return new Map(all.filter(([, keys]) => keys.length > 0));
  }

  /** @param {KeyDefinition} key */
  #suggest({ name, documentation }) {
    if (CONVERTER.test(name)) return this.#classes(name.startsWith("header") ? "header_converter" : "converter");
    return name.endsWith(".builder") ? (documentation.match(/\w+Builder/g) ?? undefined) : undefined;
  }

  /** @param {PluginInfo["type"]} type */
  #classes(type) {
    return this.plugins.filter((plugin) => plugin.type === type).map((plugin) => plugin.class);
  }

  /**
   * The keys of the plugin that `classKey` names, if it names one.
   * @param {string} classKey
   * @param {string} prefix
   */
  async #options(classKey, prefix) {
    const named = withoutPackage(this.draft.get(classKey));
    const plugin = this.plugins.find((one) => [named, `${named}Converter`].includes(withoutPackage(one.class)));
    const keys = plugin ? await definitionsOf(plugin.class) : [];
    return keys
      .filter((key) => key.name !== "converter.type")
      .map((key) => ({ ...key, name: `${prefix}.${key.name}` }));
  }

  /**
   * @param {string} prefix
   * @param {"transformation" | "predicate"} type
   */
  async #stage(prefix, type) {
    const keys = [textKey(`${prefix}.type`, { type: "CLASS", required: true, choices: this.#classes(type) })];
    keys.push(...(await this.#options(`${prefix}.type`, prefix)));
    if (type === "transformation" && this.draft.list("predicates").length > 0) {
      const documentation = "Apply it only to records that this predicate accepts.";
      keys.push(textKey(`${prefix}.predicate`, { choices: this.draft.list("predicates"), documentation }));
      keys.push(textKey(`${prefix}.negate`, { type: "BOOLEAN", documentation: "Apply it to the other records." }));
    }
    return keys;
  }

  #makeAdder() {
    const hints = { id: "new-key", placeholder: "producer.override.compression.type", spellcheck: "false" };
    const name = h("input", { ...hints, autocomplete: "off" });
    const add = async () => {
      const key = name.value.trim();
      if (!key) return;
      this.#others.add(key);
      name.value = "";
      await this.layOut({ configs: [] });
      this.focus(key);
    };
    name.addEventListener("keydown", (event) => {
      if (event.key === "Enter") add();
    });
    return h(
      "div",
      { class: "field" },
      h("div", { class: "name" }, h("label", { for: "new-key" }, "Add a key")),
      h("div", { class: "control" }, name, h("button", { type: "button", onclick: add }, "Add")),
      h("p", { class: "help" }, "Any key that the form lacks, such as a Kafka client's."),
    );
  }

  /**
   * @param {Map<string, string[]>} errors
   * @param {boolean} isForAll Otherwise a field that the user has not come to yet stays calm.
   */
  showErrors(errors, isForAll) {
    for (const [name, field] of this.#fields) {
      field.showErrors(isForAll || field.isTouched ? (errors.get(name) ?? []) : []);
    }
    for (const { note, fields } of this.#sections.values()) {
      const set = fields.filter(({ key }) => this.draft.values.has(key.name)).length;
      update(note, fields.length > 0 && `${set} of ${plural(fields.length, "key")} set`);
    }
  }

  /** @param {string} text */
  filter(text) {
    this.#filter = text.trim().toLowerCase();
    this.#applyFilter();
  }

  #applyFilter() {
    for (const [title, section] of this.#sections) {
      for (const { key, element } of section.fields) {
        element.hidden = !`${key.name} ${key.documentation}`.toLowerCase().includes(this.#filter);
      }
      section.element.hidden = title !== OTHERS && section.fields.every((field) => field.element.hidden);
      if (this.#filter && !section.element.hidden) section.element.open = true;
    }
  }

  /** @param {string} name */
  focus(name) {
    const field = this.#fields.get(name);
    const section = field?.element.closest("details");
    if (!field || !section) return;
    [section.open, section.hidden, field.element.hidden] = [true, false, false];
    field.input.focus();
  }
}
