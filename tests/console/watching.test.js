// Figures, states, errors and cures, on a cluster of three.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cellOf, finish, inspect, rowOf, shows, tabTo, visit } from "./browser.js";
import { eventually, startCluster, startDev } from "./rig.js";

after(finish);
const dev = await startDev(`
  DEFINE QLOCAL(CLOSED) GET(DISABLED)
  DEFINE QLOCAL(NARROW) MAXDEPTH(5)
`);
const workers = await startCluster(dev.kafka);
const leaderId = (await workers[0]?.rest("GET /cluster"))?.leader;
const leader = workers.find(({ id }) => id === leaderId);
const [asked, other] = workers.filter(({ id }) => id !== leaderId);
assert.ok(leader && asked && other);
const CONSOLE = `${asked.url}/console`;

/** @type {(name: string, config: Config) => Promise<unknown>} */
const create = (name, config) => asked.rest("POST /connectors", { name, config });
await create("orders", dev.source("DEV.QUEUE.1", "orders", { "tasks.max": "3" }));

test("the list shows a live rate, and the connector's page what every worker has moved", () =>
  visit(CONSOLE, async (page) => {
    await shows(rowOf(page, "orders"), /DEV\.QUEUE\.1[\s\S]*orders[\s\S]*Running[\s\S]*3\/3/);
    const rate = await cellOf(page, "orders", "Messages/s");
    await shows(rate, /^0$/);
    await dev.mq("put", "DEV.QUEUE.1", "order\n".repeat(900));
    await shows(rate, /^[1-9]/);
    await page.getByRole("link", { name: "orders" }).click();
    await eventually(async () => {
      const column = (/** @type {number} */ at) => page.locator(`tbody td:nth-child(${at})`).allInnerTexts();
      assert.deepEqual((await column(3)).sort(), workers.map(({ id }) => id).sort());
      assert.equal(
        (await column(5)).reduce((sum, moved) => sum + Number(moved), 0),
        900,
      );
    });
  }));

test("a waiting task and a failed one show their errors and cures", async () => {
  await dev.mq("put", "CLOSED", "held\n".repeat(7));
  await create("closed", dev.source("CLOSED", "closed"));
  await create("narrow", dev.sink("orders", "NARROW"));
  await create("misspelt", dev.source("NO.SUCH.QUEUE", "misspelt", { "task.auto.restart": "false" }));
  await dev.mq("put", "DEV.QUEUE.2", "not JSON\n");
  const json = { "mq.record.builder": "JsonRecordBuilder", "task.auto.restart": "false" };
  await create("garbled", dev.source("DEV.QUEUE.2", "garbled", json));
  await visit(CONSOLE, async (page) => {
    await shows(rowOf(page, "closed"), /Waiting[\s\S]*2016 MQRC_GET_INHIBITED[\s\S]*Cure: .*set GET\(ENABLED\)/);
    await shows(rowOf(page, "narrow"), /Waiting[\s\S]*2053 MQRC_Q_FULL[\s\S]*Cure: .*MAXDEPTH/);
    await shows(rowOf(page, "misspelt"), /Failed[\s\S]*2085 MQRC_UNKNOWN_OBJECT_NAME[\s\S]*Cure: No such queue/);
    await shows(rowOf(page, "garbled"), /Failed[\s\S]*JsonRecordBuilder[\s\S]*Cure: .*errors\.tolerance=all/);
    await shows(page.locator(".tiles"), /2 failed, 2 waiting/);
    await inspect(page, "connectors");
    await page.getByRole("link", { name: "misspelt" }).click();
    await shows(page.locator(".trouble"), /2085[\s\S]*Cure: No such queue[\s\S]*Task 0 failed/);
    await inspect(page, "connector");
  });
});

test("depth and lag are shown", () =>
  visit(CONSOLE, async (page) => {
    // 7 messages are held on CLOSED. NARROW has taken at most 5 of the 900 records.
    await shows(await cellOf(page, "closed", "Queue depth"), /^7$/);
    await shows(await cellOf(page, "narrow", "Consumer lag"), /^(89[5-9]|900)$/);
    await shows(await cellOf(page, "closed", "Consumer lag"), /^–$/);
  }));

test("the keyboard alone filters, pauses, resumes and restarts, and a refresh keeps the focus", () =>
  visit(CONSOLE, async (page) => {
    const state = async () => (await asked.rest("GET /connectors/closed/status")).connector.state;
    await rowOf(page, "orders").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("closed");
    await rowOf(page, "orders").waitFor({ state: "detached" });
    await tabTo(page.getByRole("button", { name: "Pause closed" }));
    await page.keyboard.press("Enter");
    await shows(rowOf(page, "closed"), /Paused/);
    assert.equal(await state(), "PAUSED");
    await page.keyboard.press("Enter");
    await shows(rowOf(page, "closed"), /Waiting/);
    assert.equal(await state(), "RUNNING");

    await tabTo(page.getByRole("button", { name: "Restart closed" }));
    const answered = page.waitForResponse(/\/connectors\/closed\/restart\?includeTasks=true$/);
    await page.keyboard.press("Space");
    assert.equal((await answered).status(), 202);
  }));

test("restarting a failed task runs it again once the cause is gone", () =>
  visit(`${CONSOLE}/#/connectors/garbled`, async (page) => {
    await shows(page.locator(".heading"), /Failed/);
    await dev.mq("get", "DEV.QUEUE.2");
    await page.getByRole("button", { name: "Restart task 0" }).click();
    await shows(page.locator(".heading"), /Running/);
  }));

test("names and errors stay text, and any name can be steered and deleted", async () => {
  const name = `<img src=x onerror=alert(1)> a/b?c#d%"`;
  await create(name, dev.source("DEV.QUEUE.3", "odd", { "mq.user.name": "<b>x</b>", "mq.queue": "MISSING" }));
  await create("__proto__", dev.source("DEV.QUEUE.3", "odd"));
  await visit(CONSOLE, async (page) => {
    await shows(rowOf(page, "__proto__"), /Running/);
    await shows(rowOf(page, name), /for user <b>x<\/b>/);
    await page.getByRole("link", { name }).click();
    await page.getByRole("heading", { name }).waitFor();
    await page.getByRole("button", { name: "Pause" }).click();
    await shows(page.locator(".heading"), /Paused/);
    assert.equal(await page.locator("main img, main b").count(), 0);
    await page.getByRole("button", { name: "Delete" }).click();
    await page.keyboard.press("Escape");
    assert.ok((await asked.rest("GET /connectors")).includes(name));
    await page.getByRole("button", { name: "Delete" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await rowOf(page, "orders").waitFor();
    assert.ok(!(await asked.rest("GET /connectors")).includes(name));
  });
});

test("the chosen theme outlasts a reload", () =>
  visit(CONSOLE, async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const toggle = page.getByRole("button", { name: "Switch between light and dark" });
    const light = await background();
    await toggle.click();
    await page.reload();
    await toggle.waitFor();
    assert.notEqual(await background(), light);
  }));

test("the workers' page has the leader and the placement, and says who is silent and when all are", () =>
  visit(`${CONSOLE}/#/workers`, async (page) => {
    const card = (/** @type {string} */ id) => page.locator(".worker", { hasText: id });
    await shows(card(leader.id), /Leader/);
    await shows(card(asked.id), /Voter\s+Serves this page/);
    /** @type {Cluster} */
    const { members } = await asked.rest("GET /cluster");
    for (const { worker_id: id, tasks } of members) {
      const placed = await card(id).locator("li > span:first-child").allInnerTexts();
      assert.deepEqual(
        placed,
        tasks.map(({ connector, task }) => `${connector} task ${task}`),
      );
    }
    await inspect(page, "workers");

    other.child.kill("SIGSTOP");
    await shows(page.locator(".notices"), new RegExp(`leave out worker ${other.id}`));
    await shows(card(other.id), /No answer/);
    leader.child.kill("SIGKILL");
    await shows(page.locator(".notices"), /no quorum/);
    asked.child.kill("SIGKILL");
    await shows(page.locator(".notices"), /does not answer\. These figures are out of date/);
  }));
