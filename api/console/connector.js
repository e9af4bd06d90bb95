// One connector: its figures, its tasks and their troubles, and its config.

import { deleteButton, restartTaskButton, steering } from "./actions.js";
import { HIDDEN } from "./api.js";
import { h, update } from "./dom.js";
import { downloadButtons } from "./download.js";
import { ago, bytes, capital, ends, linkTo, number, plural, UNKNOWN, withoutPackage } from "./format.js";
import { sum } from "./live.js";
import { badge, emptiness, figure, heading, icon, sparkline, table, tile, troubleBox, troublesOf } from "./widgets.js";

const OUTLOOKS = {
  failed: "failed, and will run again after a restart, by hand or automatic.",
  waiting: "will go on once the cause is gone.",
  warning: "reported this as a warning.",
};

/**
 * @param {Session} session
 * @param {string} name
 * @returns {View}
 */
export function connectorView(session, name) {
  const element = h("div", { class: "page" }, heading(name, null));
  return {
    title: name,
    element,
    show({ connectors }) {
      const connector = connectors.find((one) => one.name === name);
      const back = h("a", { class: "button", href: "#/" }, "All connectors");
      const missing = [heading(name, null), emptiness("There is no such connector", "It may have been deleted.", back)];
      update(element, connector ? page(session, connector) : missing);
    },
  };
}

/**
 * @param {Session} session
 * @param {Connector} connector
 */
function page(session, connector) {
  const { name, direction, config, tasks } = connector;
  const mayWrite = session.role === "writer";
  const edit = h("a", { class: "button primary", href: linkTo(name, "/edit") }, icon("edit"), "Edit");
  const kind = `${capital(direction)} · ${withoutPackage(config["connector.class"] ?? "")}`;
  const removal = deleteButton(connector);
  removal.dataset.key = "delete";
  return [
    heading(name, [badge(connector.health), kind], mayWrite && [...steering(connector, false), removal, edit]),
    ...troublesOf(tasks).map((trouble) => {
      const who = `Task${trouble.tasks.length > 1 ? "s" : ""} ${trouble.tasks.join(", ")}`;
      const box = troubleBox(trouble, h("p", { class: "outlook" }, `${who} ${OUTLOOKS[trouble.kind]}`));
      box.dataset.key = "trouble";
      return box;
    }),
    h("div", { class: "flow", "data-key": "flow" }, flow(connector)),
    h("section", { class: "card" }, h("header", {}, h("h2", {}, "Tasks")), taskTable(connector, mayWrite)),
    h(
      "section",
      { class: "card" },
      h(
        "header",
        {},
        h("h2", {}, "Config"),
        h(
          "div",
          { class: "actions" },
          downloadButtons(session, () => config),
        ),
      ),
      h("dl", { class: "config" }, Object.entries(config).map(setting)),
    ),
  ];
}

/** @param {Connector} connector */
function flow(connector) {
  const { queue, topic } = ends(connector);
  const isSource = connector.direction === "source";
  const place = (/** @type {string} */ name) => h("span", { class: "place" }, name);
  const manager = connector.config["mq.queue.manager"] ?? "MQ";
  const mq = tile(`Queue on ${manager}`, place(queue), `Depth ${number(connector.depth)}`);
  const kafka = tile("Kafka topic", place(topic), !isSource && `Consumer lag ${number(connector.lag)}`);
  const volume = `${bytes(sum(connector.tasks.map((task) => task.byteRate)))} a second`;
  const rate = tile("Messages a second", number(connector.rate), volume, sparkline(connector.history));
  return [isSource ? mq : kafka, icon("arrow"), rate, icon("arrow"), isSource ? kafka : mq];
}

/**
 * @param {Connector} connector
 * @param {boolean} mayWrite
 */
function taskTable({ tasks, status }, mayWrite) {
  if (tasks.length === 0) return h("p", { class: "more" }, "It has no tasks until it is resumed.");
  const figures = ["Messages/s", "Moved", "Dead letters", "Queue depth", "Consumer lag", "Last success"];
  const columns = ["Task", "State", "Worker", ...figures.map((label) => ({ figure: label }))];
  const rows = tasks.map((task) => {
    const { last_error: lastError, restart_count: restarts = 0 } = status.tasks[task.task] ?? {};
    const summary = h("summary", {}, "Last error", restarts > 0 && `, and ${plural(restarts, "automatic restart")}`);
    const past = lastError && h("details", {}, summary, h("p", { class: "past" }, lastError));
    return h(
      "tbody",
      { "data-key": task.task },
      h(
        "tr",
        {},
        h("th", { scope: "row" }, String(task.task)),
        h("td", {}, badge(task.health)),
        h("td", {}, task.worker_id || UNKNOWN),
        [task.rate, task.messages, task.dead_letters, task.queue_depth, task.consumer_lag].map(figure),
        h("td", { class: "figure" }, ago(task.idle)),
        mayWrite && h("td", { class: "buttons" }, task.health !== "paused" && restartTaskButton(task)),
      ),
      past && h("tr", { class: "beneath" }, h("td", { colspan: columns.length + Number(mayWrite) }, past)),
    );
  });
  return table("Tasks", mayWrite ? [...columns, "Actions"] : columns, rows);
}

/** @param {[string, string]} entry */
function setting([key, value]) {
  const shown = value === HIDDEN ? h("span", { class: "tag" }, "hidden") : value;
  return h("div", { "data-key": key }, h("dt", {}, key), h("dd", {}, shown));
}
