// Saves a connector as a file that `mqferry worker` and `POST /connectors` take.

import { HIDDEN } from "./api.js";
import { button, toast } from "./widgets.js";

/** @param {string} value */
export function isReference(value) {
  return /^\s*\$\{[^}]*:[^}]*\}\s*$/.test(value);
}

/**
 * The server's rule for what it hides, for values that it has not seen yet.
 * @param {Session} session
 * @param {string} key
 */
export function isSecretKey({ hidden_keys: { containing, ending } }, key) {
  const lower = key.toLowerCase();
  if (/^(transforms|predicates)\..*\.(type|predicate|negate|fields?)$/.test(lower)) return false;
  return containing.some((part) => lower.includes(part)) || ending.some((end) => lower.endsWith(end));
}

/** @param {string} value */
export function hasLoginInUrl(value) {
  return /:\/\/[^/ ]*@/.test(value);
}

/**
 * YAML reads JSON's strings, once the characters that it takes for line ends or controls are escaped.
 * @param {string} text
 */
function quoted(text) {
  const escaped = (/** @type {string} */ odd) => `\\u${odd.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

/**
 * @param {string} name
 * @param {[string, string][]} entries
 */
function yaml(name, entries) {
  const isPlain = (/** @type {string} */ key) => /^[a-z][\w-]*(\.[\w-]+)+$|^[a-z]{6,}$|^topic$/.test(key);
  const lines = entries.map(([key, value]) => `  ${isPlain(key) ? key : quoted(key)}: ${quoted(value)}\n`);
  return `name: ${quoted(name)}\nconfig:\n${lines.join("")}`;
}

/**
 * A secret becomes a reference. Unlike a mask, that is refused if nobody fills it in, and so overwrites nothing.
 * @param {Session} session
 * @param {Config} config
 * @param {"json" | "yaml"} format
 */
function download(session, { name = "", ...config }, format) {
  /** @type {string[]} */
  const withheld = [];
  const entries = Object.entries(config).sort(([one], [other]) => (one < other ? -1 : 1));
  for (const entry of entries) {
    const [key, value] = entry;
    if (value === HIDDEN || hasLoginInUrl(value) || (value && isSecretKey(session, key) && !isReference(value))) {
      entry[1] = `\${env:${key.toUpperCase().replace(/\W/g, "_")}}`;
      withheld.push(key);
    }
  }
  const json = () => `${JSON.stringify({ name, config: Object.fromEntries(entries) }, null, 2)}\n`;
  const link = document.createElement("a");
  const content = format === "json" ? json() : yaml(name, entries);
  link.href = URL.createObjectURL(new Blob([content], { type: `application/${format}` }));
  link.download = `${name || "connector"}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  if (withheld.length > 0) toast(`The file has a reference in place of ${withheld.join(", ")}`);
}

/**
 * @param {Session} session
 * @param {() => Config} config It includes `name`.
 */
export function downloadButtons(session, config) {
  return /** @type {const} */ (["json", "yaml"]).map((format) => {
    const label = format.toUpperCase();
    const save = () => download(session, config(), format);
    return button("download", label, save, { "aria-label": `Download as ${label}`, "data-key": format });
  });
}
