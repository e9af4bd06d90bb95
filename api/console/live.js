// Reads the cluster's state, and turns its counters into rates.

import { call } from "./api.js";

export const HISTORY_LENGTH = 60;
/** Long enough that a trickle does not flicker between zero and one. */
const RATE_WINDOW_MS = 10_000;

/** @typedef {{worker: string, time: number, messages: number, bytes: number}} Sample */

/** @type {Map<string, Sample[]>} */
let samples = new Map();
/** @type {Snapshot | undefined} */
let latest;

/** @returns {Promise<Snapshot>} */
export async function takeSnapshot() {
  /** @type {[Record<string, {info: ConnectorInfo, status: ConnectorStatus}>, Cluster, Activity]} */
  const [listed, cluster, activity] = await Promise.all([
    call("GET", "connectors?expand=info&expand=status"),
    call("GET", "cluster"),
    call("GET", "cluster/activity"),
  ]);
  const tasksOf = measure(activity);
  const histories = new Map(latest?.connectors.map(({ name, history }) => [name, history]));
  const connectors = Object.entries(listed).map(([name, { info, status }]) => {
    const tasks = tasksOf.get(name) ?? [];
    const rate = sum(tasks.map((task) => task.rate));
    const depths = tasks.flatMap((task) => task.queue_depth ?? []);
    return {
      name,
      direction: info.type,
      config: info.config,
      status,
      health: connectorHealth(status.connector.state, tasks),
      tasks,
      rate,
      history: extend(histories.get(name), rate),
      // Tasks share the queue, and divide the partitions.
      depth: depths.length > 0 ? Math.max(...depths) : null,
      lag: sum(tasks.map((task) => task.consumer_lag)),
    };
  });
  /** @param {Direction} direction */
  const total = (direction) => extend(latest?.history[direction], totalRate(connectors, direction));
  const history = { source: total("source"), sink: total("sink") };
  latest = { connectors, cluster, workers: activity.workers, history };
  return latest;
}

/**
 * @param {Connector[]} connectors
 * @param {Direction} direction
 */
export function totalRate(connectors, direction) {
  return sum(connectors.filter((one) => one.direction === direction).map((one) => one.rate));
}

/**
 * Null if none is known.
 * @param {(number | null)[]} figures
 */
export function sum(figures) {
  return figures.reduce((total, figure) => (figure === null ? total : (total ?? 0) + figure), null);
}

/**
 * @param {number[] | undefined} history
 * @param {number | null} rate
 */
function extend(history, rate) {
  return rate === null ? [] : [...(history ?? []), rate].slice(-HISTORY_LENGTH);
}

/**
 * Gives each connector's tasks, with their rates.
 * @param {Activity} activity
 */
function measure({ workers, tasks }) {
  const clocks = new Map(workers.map((worker) => [worker.worker_id, worker.time_ms]));
  const before = samples;
  samples = new Map();
  /** @type {Map<string, Task[]>} */
  const byConnector = new Map();
  for (const task of tasks) {
    const [key, time] = [`${task.task} ${task.connector}`, clocks.get(task.worker_id) ?? null];
    const window = time === null || task.messages === null ? [] : slide(before.get(key) ?? [], task, time);
    samples.set(key, window);
    const [first, last] = [window.at(0), window.at(-1)];
    /** @param {"messages" | "bytes"} count */
    const perSecond = (count) =>
      first && last && last !== first ? ((last[count] - first[count]) * 1000) / (last.time - first.time) : null;
    const siblings = byConnector.get(task.connector) ?? [];
    siblings.push({
      ...task,
      health: taskHealth(task),
      rate: perSecond("messages"),
      byteRate: perSecond("bytes"),
      idle: time === null || task.last_success_ms === null ? null : time - task.last_success_ms,
    });
    byConnector.set(task.connector, siblings);
  }
  return byConnector;
}

/**
 * @param {Sample[]} window
 * @param {TaskActivity} task
 * @param {number} time
 */
function slide(window, task, time) {
  const sample = { worker: task.worker_id, time, messages: task.messages ?? 0, bytes: task.bytes ?? 0 };
  const last = window.at(-1);
  // A count starts afresh on another worker, or in a new process.
  const goesOn = last?.worker === sample.worker && last.messages <= sample.messages && last.time < time;
  return [...(goesOn ? window.filter((old) => time - old.time <= RATE_WINDOW_MS) : []), sample];
}

/**
 * @param {TaskActivity} task
 * @returns {Health}
 */
function taskHealth({ state, troubles }) {
  if (state === "RUNNING") return troubles.some(({ kind }) => kind === "waiting") ? "waiting" : "running";
  if (state === "FAILED") return "failed";
  return state === "PAUSED" ? "paused" : "starting";
}

/**
 * Kafka Connect calls a connector RUNNING whatever its tasks do, so this is its worst task's.
 * @param {State} state
 * @param {Task[]} tasks
 * @returns {Health}
 */
function connectorHealth(state, tasks) {
  if (state === "PAUSED") return "paused";
  if (state === "STOPPED") return "stopped";
  /** @type {Health[]} */
  const worstFirst = ["failed", "waiting", "starting", "running", "paused"];
  return worstFirst.find((health) => tasks.some((task) => task.health === health)) ?? "starting";
}
