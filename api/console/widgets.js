// The small parts that the pages share.

import { h, svg } from "./dom.js";
import { capital, number } from "./format.js";
import { HISTORY_LENGTH } from "./live.js";

/** @import {Attributes, Child} from "./dom.js" */

const TOAST_MS = 5000;

const ICONS = {
  alert: "M8 2.2 1.5 13.5h13zM8 6.5v3.2m0 1.8v.1",
  arrow: "M2.5 8h11M9.5 4l4 4-4 4",
  check: "m3 8.5 3.2 3.2L13 4.8",
  close: "m4 4 8 8m0-8-8 8",
  cure: "M6 12h4m-3.2 2.2h2.4M6 10C6 8.7 4 8.2 4 5.8a4 4 0 0 1 8 0C12 8.2 10 8.7 10 10z",
  download: "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  edit: "m10.5 2.5 3 3-8 8h-3v-3zM9 4l3 3",
  pause: "M5.5 3.5v9m5-9v9",
  play: "M4.5 3v10L13 8z",
  plus: "M8 3v10M3 8h10",
  restart: "M13.2 9.2A5.3 5.3 0 1 1 12.3 4.8M13 2v3.3H9.7",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12m0-8.5h5.4M8 8h6m-6 2.5h5.4",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .6 9h6.8l.6-9",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/**
 * @param {Icon} picture
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(picture, label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, icon(picture), label);
}

/**
 * @param {Icon} picture
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(picture, label, onclick) {
  return button(picture, "", onclick, { class: "bare", "aria-label": label, title: label });
}

/**
 * @param {Health} health
 * @param {string} [label]
 */
export function badge(health, label = capital(health)) {
  return h("span", { class: `badge ${health}` }, label);
}

/**
 * @param {string} title
 * @param {Child | Child[]} subtitle
 * @param {...(Child | Child[])} actions
 */
export function heading(title, subtitle, ...actions) {
  return h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), h("p", {}, subtitle)),
    h("div", { class: "actions" }, ...actions),
  );
}

/**
 * @param {string} label
 * @param {Child | Child[]} value
 * @param {Child} note
 * @param {Child} [picture]
 */
export function tile(label, value, note, picture) {
  return h(
    "div",
    { class: "card tile", "data-key": label },
    h("div", { class: "label" }, label),
    h("div", { class: "value" }, value),
    h("div", { class: "muted" }, note),
    picture,
  );
}

/** @param {number[]} history */
export function sparkline(history) {
  const [top, step] = [Math.max(...history, 1) * 1.1, 100 / Math.max(history.length - 1, HISTORY_LENGTH / 4)];
  const start = 100 - (history.length - 1) * step;
  const points = history.map((rate, at) => `${(start + at * step).toFixed(1)},${(29 - (rate / top) * 28).toFixed(1)}`);
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" },
    points.length > 1 && svg("polygon", { points: `${start.toFixed(1)},30 ${points.join(" ")} 100,30` }),
    points.length > 1 && svg("polyline", { points: points.join(" ") }),
  );
}

/**
 * @param {string} label
 * @param {(string | {figure: string})[]} columns
 * @param {...(Child | Child[])} bodies
 */
export function table(label, columns, ...bodies) {
  const heads = columns.map((column) =>
    typeof column === "string"
      ? h("th", { scope: "col" }, h("span", { class: column === "Actions" && "unseen" }, column))
      : h("th", { scope: "col", class: "figure" }, column.figure),
  );
  // It can take the focus, so that a keyboard can scroll it.
  const scroller = { class: "scroller", role: "group", "aria-label": label, tabindex: 0 };
  return h("div", scroller, h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, heads)), ...bodies));
}

/** @param {number | null} value */
export function figure(value) {
  return h("td", { class: value ? "figure" : "figure muted" }, number(value));
}

/**
 * Each different trouble once, with the tasks that have it.
 * @param {Task[]} tasks
 */
export function troublesOf(tasks) {
  /** @type {Map<string, Trouble & {tasks: number[]}>} */
  const found = new Map();
  for (const { task, troubles } of tasks) {
    for (const trouble of troubles) {
      found.set(trouble.error, { ...trouble, tasks: [...(found.get(trouble.error)?.tasks ?? []), task] });
    }
  }
  return [...found.values()];
}

/**
 * @param {Trouble} trouble
 * @param {...Child} more
 */
export function troubleBox({ kind, error, cure }, ...more) {
  return h(
    "div",
    { class: `trouble ${kind === "failed" ? "failed" : "waiting"}` },
    h("p", { class: "error" }, icon("alert"), h("span", {}, error)),
    cure && h("p", { class: "cure" }, icon("cure"), h("span", {}, h("strong", {}, "Cure: "), cure)),
    ...more,
  );
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export function emptiness(title, text, action) {
  return h("div", { class: "empty", "data-key": "empty" }, h("h2", {}, title), h("p", {}, text), action);
}

export const toasts = h("div", { class: "toasts", role: "status" });

/**
 * A failure stays until it is dismissed.
 * @param {string} text
 * @param {boolean} isFailure
 */
export function toast(text, isFailure = false) {
  const element = h("div", { class: isFailure ? "toast failed" : "toast running" });
  element.append(icon(isFailure ? "alert" : "check"), h("span", {}, text));
  if (isFailure) element.append(iconButton("close", "Dismiss", () => element.remove()));
  else setTimeout(() => element.remove(), TOAST_MS);
  toasts.append(element);
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const dialog = h("dialog", { class: "card", "aria-labelledby": "question" });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const agree = h("button", { type: "button", class: "danger", onclick: () => dialog.close("yes") }, verb);
  const actions = h("div", { class: "actions" }, cancel, agree);
  dialog.append(h("h2", { id: "question" }, question), h("p", {}, consequence), actions);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
