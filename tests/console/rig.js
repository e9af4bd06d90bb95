// Starts the real binary, and talks to it without the console.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Far above any expected wait, so that only a hang reaches it. */
export const PATIENCE_MS = Number(process.env.MQFERRY_PATIENCE_MS ?? 60_000);
export const BINARY = process.env.MQFERRY_BINARY ?? assert.fail("scripts/check-console sets MQFERRY_BINARY");
export const run = promisify(execFile);

const folder = mkdtempSync(join(tmpdir(), "mqferry-console-"));
/** @type {import("node:child_process").ChildProcess[]} */
const children = [];

export function stopAll() {
  for (const child of children.splice(0)) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
process.on("exit", stopAll);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/**
 * Gives its path.
 * @param {string} name
 * @param {string} content
 */
export function file(name, content = "") {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/**
 * Repeats `attempt` until it throws nothing.
 * @template T
 * @param {() => T | Promise<T>} attempt
 */
export async function eventually(attempt) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** @param {string[]} command */
function start(command) {
  const child = spawn(BINARY, command, { env: { ...process.env, TMPDIR: folder } });
  children.push(child);
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      log += text;
    });
  }
  const find = (/** @type {RegExp} */ pattern) => eventually(() => pattern.exec(log)?.[1] ?? assert.fail(log));
  return { child, find };
}

/** @param {string} url */
function client(url) {
  /**
   * @param {string} line A method and a path.
   * @param {unknown} [body]
   * @param {string} authorization
   */
  return async (line, body, authorization = "") => {
    const [method, path] = line.split(" ");
    const headers = { "Content-Type": "application/json", ...(authorization && { authorization }) };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${line}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
}

/** @param {string} mqsc */
export async function startDev(mqsc = "") {
  const { child, find } = start(["dev", "--port=0", "--mq-port=0", "--quiet", `--mqsc=${file("dev.mqsc", mqsc)}`]);
  const url = await find(/Console +(\S+)\/console\/\n/);
  const [address, kafka] = [await find(/QM1 at (\S+),/), await find(/\n +Kafka +(\S+) /)];
  const common = {
    "mq.queue.manager": "QM1",
    "mq.connection.name.list": address,
    "mq.channel.name": "DEV.APP.SVRCONN",
    "mq.message.body.jms": "true",
  };
  /** @type {(verb: string, queue: string, input?: string) => Promise<unknown>} */
  const mq = (verb, queue, input = "") => {
    const command = ["mq", verb, queue, "--connection", address, "--library=sandbox"];
    const running = run(BINARY, command, { maxBuffer: Number.POSITIVE_INFINITY });
    running.child.stdin?.end(input);
    return running;
  };
  return {
    child,
    url,
    address,
    kafka,
    mq,
    rest: client(url),
    /** @type {(queue: string, topic: string, more?: Config) => Config} */
    source: (queue, topic, more) => ({
      "connector.class": "com.ibm.eventstreams.connect.mqsource.MQSourceConnector",
      "mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
      ...{ ...common, "mq.queue": queue, topic, ...more },
    }),
    /** @type {(topics: string, queue: string, more?: Config) => Config} */
    sink: (topics, queue, more) => ({
      "connector.class": "com.ibm.eventstreams.connect.mqsink.MQSinkConnector",
      "mq.message.builder": "com.ibm.eventstreams.connect.mqsink.builders.DefaultMessageBuilder",
      ...{ ...common, "mq.queue": queue, topics, ...more },
    }),
  };
}

/**
 * @param {string} kafka
 * @param {string[]} settings
 */
export async function startWorker(kafka, settings) {
  const data = mkdtempSync(join(folder, "data-"));
  const usual = [
    `bootstrap.servers=${kafka}`,
    `data.dir=${data}`,
    "listeners=http://127.0.0.1:0",
    "value.converter=org.apache.kafka.connect.storage.StringConverter",
    "mq.client.library=sandbox",
  ];
  writeFileSync(`${data}.properties`, [...usual, ...settings].join("\n"));
  const { child, find } = start(["worker", `${data}.properties`]);
  const url = await find(/REST API listening on (\S+)\n/);
  return { child, url, id: new URL(url).host, rest: client(url) };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * Three workers, of which none is given up for dead while a test freezes it.
 * @param {string} kafka
 */
export async function startCluster(kafka) {
  const peers = (await Promise.all([freePort(), freePort(), freePort()])).map((port) => `127.0.0.1:${port}`);
  const settings = [`cluster.seeds=${peers}`, "cluster.failure.timeout.ms=120000", "cluster.removal.timeout.ms=240000"];
  const workers = [];
  for (const peer of peers) {
    const worker = await startWorker(kafka, [...settings, `cluster.listen=${peer}`]);
    await eventually(() => worker.rest("GET /health"));
    workers.push(worker);
  }
  for (const worker of workers) {
    await eventually(async () => {
      /** @type {Cluster} */
      const { members } = await worker.rest("GET /cluster");
      assert.equal(members.filter(({ role, state }) => role !== "learner" && state === "active").length, 3);
    });
  }
  return workers;
}
