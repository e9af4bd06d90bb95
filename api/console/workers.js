// The workers, their leader, and where each task runs.

import { h, update } from "./dom.js";
import { capital, linkTo, number, plural, UNKNOWN } from "./format.js";
import { sum } from "./live.js";
import { badge, heading, tile } from "./widgets.js";

const MOST_TASKS = 100;

/** @returns {View} */
export function workersView() {
  const [tiles, cards] = [h("div", { class: "tiles" }), h("div", { class: "workers" })];
  return {
    title: "Workers",
    element: h("div", { class: "page" }, heading("Workers", null), tiles, cards),
    show({ cluster, connectors, workers }) {
      const tasks = new Map(connectors.map((connector) => [connector.name, connector.tasks]));
      const { members, quorum } = cluster;
      const voters = members.filter((member) => member.role !== "learner").length;
      const active = members.filter((member) => member.state === "active").length;
      const placed = members.flatMap((member) => member.tasks).length;
      const unplaced = [...tasks.values()].flat().filter((task) => !task.worker_id).length;
      update(
        tiles,
        tile("Leader", h("span", { class: "place" }, cluster.leader ?? UNKNOWN), "places the tasks"),
        tile("Quorum", h("span", { class: !quorum && "failed" }, quorum ? "Yes" : "No"), plural(voters, "voter")),
        tile("Active workers", [number(active), h("small", {}, ` of ${members.length}`)], "in the cluster"),
        tile("Tasks placed", number(placed), `${number(unplaced)} without a worker`),
      );
      const shown = members.map((member) => {
        const own = member.tasks.flatMap(({ connector, task }) => tasks.get(connector)?.[task] ?? []);
        const silence = workers.find((worker) => worker.worker_id === member.worker_id)?.error;
        return card(member, own, member.id === cluster.member, silence);
      });
      update(cards, shown);
    },
  };
}

/**
 * @param {Member} member
 * @param {Task[]} tasks
 * @param {boolean} isThisOne
 * @param {string | null | undefined} silence Why it gave no figures.
 */
function card(member, tasks, isThisOne, silence) {
  /** @type {Record<Member["state"], Health>} */
  const looks = { active: "running", draining: "waiting", absent: "failed" };
  const state = silence ? badge("waiting", "No answer") : badge(looks[member.state], capital(member.state));
  const rate = sum(tasks.map((task) => task.rate));
  return h(
    "section",
    { class: "card worker", "data-key": member.id },
    h("header", {}, h("h2", {}, member.worker_id), state),
    h(
      "p",
      { class: "facts" },
      h("span", { class: member.role === "leader" ? "tag accent" : "tag" }, capital(member.role)),
      isThisOne && h("span", { class: "tag" }, "Serves this page"),
      plural(tasks.length, "task") + (rate === null ? "" : ` · ${number(rate)} messages/s`),
    ),
    h("ul", {}, tasks.slice(0, MOST_TASKS).map(placement)),
    tasks.length > MOST_TASKS && h("p", { class: "more" }, `And ${tasks.length - MOST_TASKS} more.`),
  );
}

/** @param {Task} task */
function placement({ connector, task, health }) {
  return h(
    "li",
    { "data-key": `${task} ${connector}` },
    h("span", {}, h("a", { href: linkTo(connector) }, connector), h("span", { class: "muted" }, ` task ${task}`)),
    badge(health),
  );
}
