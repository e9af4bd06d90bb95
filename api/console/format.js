// Figures, addresses and names, as people read them.

export const UNKNOWN = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number | null} value */
export function number(value) {
  return value === null ? UNKNOWN : (value < 10 ? FINE : WHOLE).format(value);
}

/** @param {number | null} value */
export function bytes(value) {
  if (value === null) return UNKNOWN;
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), 4);
  return `${number(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number | null} milliseconds */
export function ago(milliseconds) {
  if (milliseconds === null) return UNKNOWN;
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 3) return "just now";
  if (seconds < 120) return `${seconds} s ago`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min ago`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h ago` : `${Math.floor(seconds / 86_400)} days ago`;
}

/**
 * @param {number} count
 * @param {string} thing
 */
export function plural(count, thing) {
  return `${number(count)} ${thing}${count === 1 ? "" : "s"}`;
}

/** @param {string} word */
export function capital(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** @param {string} name A Java class. */
export function withoutPackage(name) {
  return name.trim().replace(/^[\w.]*\./, "");
}

/**
 * @param {string} name
 * @param {"" | "/edit"} page
 */
export function linkTo(name, page = "") {
  return `#/connectors/${encodeURIComponent(name)}${page}`;
}

/**
 * The queue and the topics, by IBM's keys or Confluent's.
 * @param {Connector} connector
 */
export function ends({ config }) {
  return {
    queue: config["mq.queue"] || config["jms.destination.name"] || UNKNOWN,
    topic: config.topic || config["kafka.topic"] || config.topics || config["topics.regex"] || UNKNOWN,
  };
}
