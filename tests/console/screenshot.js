// Makes the manual's picture: a cluster under made-up traffic, with one sink held back by a full queue.

import { setTimeout as sleep } from "node:timers/promises";
import { finish, rowOf, shows, visit } from "./browser.js";
import { startCluster, startDev } from "./rig.js";

const ROUNDS = 40;
const QUEUES = ["PAYMENTS.IN", "ORDERS.IN", "LEDGER.OUT", "REFUNDS.IN"];

const definitions = QUEUES.map((queue) => `DEFINE QLOCAL(${queue}) MAXDEPTH(999999)`);
const dev = await startDev([...definitions, "DEFINE QLOCAL(WAREHOUSE.OUT) MAXDEPTH(500)"].join("\n"));
const [worker = dev] = await startCluster(dev.kafka);
const connectors = {
  "payments-in": dev.source("PAYMENTS.IN", "payments", { "tasks.max": "3" }),
  "payments-to-ledger": dev.sink("payments", "LEDGER.OUT", { "tasks.max": "2" }),
  "orders-in": dev.source("ORDERS.IN", "orders"),
  "orders-to-warehouse": dev.sink("orders", "WAREHOUSE.OUT"),
  "refunds-in": dev.source("REFUNDS.IN", "refunds"),
};
for (const [name, config] of Object.entries(connectors)) await worker.rest("POST /connectors", { name, config });
await worker.rest("PUT /connectors/refunds-in/pause");

/** @param {import("playwright-core").Page} page */
async function photograph(page) {
  const messages = (/** @type {number} */ count) => '{"id":1,"amount":"12.50"}\n'.repeat(Math.round(count));
  for (let round = 0; round < ROUNDS; round++) {
    await Promise.all([
      dev.mq("put", "PAYMENTS.IN", messages(900 + 450 * Math.sin(round / 4))),
      dev.mq("put", "ORDERS.IN", messages(200 + 120 * Math.cos(round / 3))),
      sleep(1000),
    ]);
  }
  await shows(rowOf(page, "orders-to-warehouse"), /MQRC_Q_FULL/);
  await page.screenshot({ path: process.argv[2] });
}

try {
  await visit(`${worker.url}/console/`, photograph, { viewport: { width: 1200, height: 750 } });
} finally {
  await finish();
}
