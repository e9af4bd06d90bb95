// Passes a sample message through a draft, with no MQ and no Kafka.

import { call, explain } from "./api.js";
import { h } from "./dom.js";
import { capital } from "./format.js";
import { badge, button } from "./widgets.js";

/** @import {Draft} from "./draft.js" */

/**
 * @param {Draft} draft
 * @param {Direction} direction
 */
export function previewPanel(draft, direction) {
  const sample = h("textarea", { rows: 3, spellcheck: "false" }, '{"order":1,"item":"rope","quantity":2}');
  const key = h("input", { spellcheck: "false", autocomplete: "off" });
  const result = h("div", { class: "trial", role: "status" });
  let latest = 0;
  const run = async () => {
    const turn = ++latest;
    const body = { config: draft.config(), value: sample.value, key: key.value || null };
    const shown = await call("POST", "try", body).then(trial, (error) => [complaint(explain(error))]);
    if (turn === latest) result.replaceChildren(...shown);
  };
  const element = h(
    "section",
    { class: "card panel" },
    h("h2", {}, "Preview"),
    h("label", {}, direction === "source" ? "Sample message" : "Sample record's value", sample),
    direction === "sink" && h("label", {}, "Sample record's key", key),
    h("div", { class: "actions" }, button("play", "Preview", run), h("span", { class: "help" }, "Nothing is sent.")),
    result,
  );
  /** A result of an earlier draft would mislead. */
  const clear = () => {
    latest++;
    result.replaceChildren();
  };
  return { element, clear };
}

/** @param {string} text */
function complaint(text) {
  return h("p", { class: "complaint" }, text);
}

/** @param {Trial} reply */
function trial({ outcome, value, error, stages, warnings }) {
  /** @type {Record<Trial["outcome"], Health>} */
  const looks = { delivered: "running", filtered: "paused", refused: "failed" };
  return [
    badge(looks[outcome], capital(outcome)),
    ...(typeof value === "string" ? [h("pre", { tabindex: 0 }, value)] : []),
    ...(error ? [complaint(error)] : []),
    ...warnings.map((warning) => h("p", { class: "notice waiting" }, warning)),
    h("ol", {}, stages.map(stage)),
  ];
}

/** @param {Trial["stages"][number]} stage */
function stage({ name, note, parts }) {
  const rows = parts.map((part) =>
    h(
      "div",
      {},
      h("dt", {}, part.name),
      h("dd", {}, part.text, part.type && h("span", { class: "muted" }, ` ${part.type}`)),
    ),
  );
  return h("li", {}, h("h3", {}, name), note ? h("p", { class: "help" }, note) : h("dl", {}, rows));
}
