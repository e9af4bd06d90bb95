// The first page: every connector, and whether it is moving messages.

import { steering } from "./actions.js";
import { h, update } from "./dom.js";
import { ends, linkTo, number, plural } from "./format.js";
import { totalRate } from "./live.js";
import { badge, emptiness, figure, heading, icon, sparkline, table, tile, troubleBox, troublesOf } from "./widgets.js";

/** A cluster may have thousands. The filter finds the others. */
const MOST_ROWS = 200;

/** @param {Connector} connector */
const needsAttention = ({ health }) => health === "failed" || health === "waiting";

/**
 * @param {Session} session
 * @returns {View}
 */
export function connectorsView(session) {
  const mayWrite = session.role === "writer";
  const filter = h("input", {
    type: "search",
    id: "filter",
    "aria-label": "Filter connectors",
    "aria-keyshortcuts": "/",
    placeholder: "Filter by name, queue, topic or state",
  });
  const [tiles, list] = [h("div", { class: "tiles" }), h("div", { class: "card" })];
  const create = mayWrite && h("a", { class: "button primary", href: "#/new" }, icon("plus"), "New connector");
  /** @type {Connector[]} */
  let connectors = [];
  const showList = () => update(list, listing(connectors, filter.value, mayWrite));
  filter.addEventListener("input", showList);
  return {
    title: "Connectors",
    element: h("div", { class: "page" }, heading("Connectors", null, filter, create), tiles, list),
    show(snapshot) {
      connectors = snapshot.connectors;
      update(tiles, summary(snapshot));
      showList();
    },
  };
}

/** @param {Snapshot} snapshot */
function summary({ connectors, history, cluster }) {
  const tasks = connectors.flatMap((connector) => connector.tasks);
  const count = (/** @type {Health} */ health) => connectors.filter((one) => one.health === health).length;
  const [failed, waiting] = [count("failed"), count("waiting")];
  const flow = (/** @type {string} */ label, /** @type {Direction} */ direction) =>
    tile(label, number(totalRate(connectors, direction)), "messages a second", sparkline(history[direction]));
  const running = number(tasks.filter((task) => task.health === "running").length);
  const workers = cluster.members.filter((member) => member.state !== "absent").length;
  return [
    flow("MQ to Kafka", "source"),
    flow("Kafka to MQ", "sink"),
    tile("Tasks running", [running, h("small", {}, ` of ${number(tasks.length)}`)], `on ${plural(workers, "worker")}`),
    tile(
      "Need attention",
      h("span", { class: failed > 0 ? "failed" : waiting > 0 && "waiting" }, number(failed + waiting)),
      failed + waiting > 0 ? `${failed} failed, ${waiting} waiting` : "none fails or waits",
    ),
  ];
}

/**
 * @param {Connector[]} connectors
 * @param {string} filter
 * @param {boolean} mayWrite
 */
function listing(connectors, filter, mayWrite) {
  if (connectors.length === 0) {
    const next = mayWrite ? "Choose New connector, or post one to the REST API." : "Ask a writer to create one.";
    return emptiness("No connectors yet", next);
  }
  const words = filter.toLowerCase().split(/\s+/);
  const matching = connectors.filter((one) => {
    const text = [one.name, one.health, one.direction, ...Object.values(ends(one))].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  if (matching.length === 0) return emptiness("No connector matches", "Try fewer words.");
  // Rows keep their places, or one would move from under the pointer. Those in trouble are never the ones left out.
  const shown = new Set([...matching.filter(needsAttention), ...matching].slice(0, MOST_ROWS));
  const columns = [
    "Connector",
    "State",
    { figure: "Messages/s" },
    { figure: "Queue depth" },
    { figure: "Consumer lag" },
    { figure: "Tasks" },
    ...(mayWrite ? ["Actions"] : []),
  ];
  const rows = matching.filter((one) => shown.has(one)).map((one) => row(one, mayWrite, columns.length));
  const rest = matching.length - rows.length;
  return [
    table("Connectors", columns, rows),
    rest > 0 && h("p", { class: "more" }, `Filter to see the other ${rest}.`),
  ];
}

/**
 * @param {Connector} connector
 * @param {boolean} mayWrite
 * @param {number} width
 */
function row(connector, mayWrite, width) {
  const { name, direction, tasks } = connector;
  const { queue, topic } = ends(connector);
  const [mq, kafka] = [end("MQ", queue), end("Kafka", topic)];
  const route = direction === "source" ? [mq, icon("arrow"), kafka] : [kafka, icon("arrow"), mq];
  const troubles = troublesOf(tasks);
  const worst = troubles.find(({ kind }) => kind === connector.health) ?? troubles[0];
  const rate = h("span", { class: connector.rate ? "rate" : "rate muted" }, number(connector.rate));
  return h(
    "tbody",
    { "data-key": name },
    h(
      "tr",
      {},
      h("th", { scope: "row" }, h("a", { href: linkTo(name) }, name), h("div", { class: "route" }, route)),
      h("td", {}, badge(connector.health)),
      h("td", { class: "figure" }, h("div", { class: "trend" }, sparkline(connector.history), rate)),
      figure(connector.depth),
      figure(connector.lag),
      h("td", { class: "figure" }, `${tasks.filter((task) => task.health === "running").length}/${tasks.length}`),
      mayWrite && h("td", { class: "buttons" }, steering(connector, true)),
    ),
    worst && h("tr", { class: "beneath" }, h("td", { colspan: width }, troubleBox(worst))),
  );
}

/**
 * @param {string} system
 * @param {string} name
 */
function end(system, name) {
  return h("span", {}, h("span", { class: "system" }, system), " ", name);
}
