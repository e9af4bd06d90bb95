// The form: creating, validating, previewing, editing and downloading.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import YAML from "yaml";
import { finish, inspect, shows, tabTo, visit } from "./browser.js";
import { BINARY, file, run, startDev } from "./rig.js";

/** @import {Page} from "playwright-core" */

const SECRET = "s3cret-Passw0rd";

after(finish);
const dev = await startDev();

/** @type {(page: Page, key: string) => import("playwright-core").Locator} */
const field = (page, key) => page.getByLabel(key, { exact: true });

/**
 * @param {Page} page
 * @param {string} format
 */
async function download(page, format) {
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: `Download as ${format}` }).click(),
  ]);
  const text = readFileSync(await saved.path(), "utf8");
  return { text, path: file(saved.suggestedFilename(), text) };
}

test("the form has a field for every key of every class", () =>
  visit(`${dev.url}/console/#/new`, async (page) => {
    /** @type {PluginInfo[]} */
    const plugins = await dev.rest("GET /connector-plugins");
    assert.equal(plugins.length, 4);
    await page.locator(".choice").first().waitFor();
    await inspect(page, "classes");
    for (const plugin of plugins) {
      await page.reload();
      await page.getByRole("button", { name: new RegExp(` ${plugin.class.split(".").at(-1)}$`) }).click();
      await field(page, "name").waitFor();
      /** @type {KeyDefinition[]} */
      const keys = await dev.rest(`GET /connector-plugins/${plugin.class}/config`);
      const expected = [...keys.map(({ name }) => name).filter((name) => name !== "connector.class"), "Add a key"];
      assert.deepEqual((await page.locator(".field label").allTextContents()).sort(), expected.sort());
    }
  }));

test("a connector is created with the keyboard, after validation and a preview", () =>
  visit(`${dev.url}/console/`, async (page) => {
    const press = async (/** @type {import("playwright-core").Locator} */ target) => {
      await tabTo(target);
      await page.keyboard.press("Enter");
    };
    await shows(page.locator("main"), /No connectors yet/);
    await press(page.getByRole("link", { name: "New connector" }));
    await press(page.getByRole("button", { name: / MQSourceConnector$/ }));
    const typed = {
      name: "typed",
      "tasks.max": "0",
      "mq.queue.manager": "QM1",
      "mq.connection.name.list": dev.address,
      "mq.channel.name": "DEV.APP.SVRCONN",
      "mq.queue": "DEV.QUEUE.1",
      topic: "typed",
      "mq.record.builder": "JsonRecordBuilder",
      "value.converter": "StringConverter",
    };
    for (const [key, value] of Object.entries(typed)) {
      await tabTo(field(page, key));
      await page.keyboard.type(value);
    }
    await press(page.getByRole("button", { name: "Create" }));
    await shows(page.locator(".field", { has: page.locator(":focus") }), /tasks\.max[\s\S]*Invalid value 0/);
    assert.deepEqual(await dev.rest("GET /connectors"), []);
    await inspect(page, "invalid");
    await page.keyboard.press("Backspace");
    await page.keyboard.press("Delete");
    await page.keyboard.type("2");

    await page.getByLabel("Find a key").fill("aliases of the");
    await field(page, "transforms").fill("drop");
    await page.getByLabel("Find a key").fill("");
    await field(page, "transforms.drop.type").selectOption({ label: "ReplaceField$Value" });
    await field(page, "transforms.drop.exclude").fill("card");
    await page.getByLabel("Add a key").fill("producer.override.linger.ms");
    await page.keyboard.press("Enter");
    await field(page, "producer.override.linger.ms").fill("7");
    await shows(page.locator(".verdict"), /^Valid/);

    await page.getByLabel("Sample message").fill("<i>not JSON</i>");
    await press(page.getByRole("button", { name: "Preview" }));
    await shows(page.locator(".trial"), /^Refused[\s\S]*<i>not JSON<\/i>/);
    await page.getByLabel("Sample message").fill('{"id":1,"card":"4111"}');
    await press(page.getByRole("button", { name: "Preview" }));
    await shows(page.locator(".trial pre"), /^\{id=1\}$/);
    await inspect(page, "editor");

    await page.keyboard.press("Control+Enter");
    await shows(page.locator(".heading"), /^typed\s+Running/);
    assert.deepEqual(await dev.rest("GET /connectors/typed/config"), {
      ...typed,
      "connector.class": "com.ibm.eventstreams.connect.mqsource.MQSourceConnector",
      "tasks.max": "2",
      transforms: "drop",
      "transforms.drop.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
      "transforms.drop.exclude": "card",
      "producer.override.linger.ms": "7",
    });
  }));

const guarded = dev.source("DEV.QUEUE.2", "guarded", {
  name: "guarded",
  "mq.user.name": "app",
  "mq.password": SECRET,
  "mq.batch.size": "10",
  "own.api.token": SECRET,
  "own.address": `https://ann:${SECRET}@localhost/`,
  "own.note": 'no: "007"\n\t# é \u0085\u2028😀',
  null: "~",
});

test("no secret reaches the browser, and an edit keeps, replaces or removes one as asked", async () => {
  await dev.rest("PUT /connectors/guarded/config", guarded);
  await visit(`${dev.url}/console/`, async (page) => {
    /** @type {Promise<string>[]} */
    const received = [];
    page.on("response", (response) => received.push(response.text().catch(() => "")));
    /** @param {() => Promise<unknown>} change */
    const edit = async (change) => {
      await page.getByRole("link", { name: "Edit" }).click();
      await change();
      await page.getByRole("button", { name: "Save" }).click();
      await page.getByRole("link", { name: "Edit" }).waitFor();
      return dev.rest("GET /connectors/guarded/config");
    };
    await page.getByRole("link", { name: "guarded" }).click();
    await shows(page.locator(".config"), /mq\.password\s+hidden/);

    const kept = await edit(async () => {
      assert.equal(await field(page, "mq.password").inputValue(), "");
      await field(page, "mq.password").fill("a second thought");
      await field(page, "mq.password").fill("");
      await field(page, "mq.batch.size").fill("");
      await field(page, "topic").fill("edited");
      await dev.rest("PATCH /connectors/guarded/config", { "tasks.max": "2" });
      await shows(page.locator(".verdict"), /Valid\s+2 keys changed/);
      await inspect(page, "edit");
    });
    const { "mq.batch.size": _, ...others } = guarded;
    assert.deepEqual(kept, { ...others, topic: "edited", "tasks.max": "2" });

    const changed = await edit(async () => {
      await field(page, "mq.password").fill("new");
      assert.equal(await field(page, "mq.password").getAttribute("type"), "password");
      await page.getByRole("button", { name: "Remove own.api.token" }).click();
    });
    assert.deepEqual([changed["mq.password"], changed["own.api.token"]], ["new", undefined]);

    const all = (await Promise.all(received)).join();
    assert.ok(all.includes("[hidden]") && !all.includes(SECRET));
  });
});

test("a download has references for secrets, and cannot overwrite them", async () => {
  await dev.rest("PUT /connectors/guarded/config", guarded);
  await visit(`${dev.url}/console/#/connectors/guarded/edit`, async (page) => {
    await field(page, "mq.password").fill("typed just now");
    const [json, yaml] = [await download(page, "JSON"), await download(page, "YAML")];
    const { name, ...config } = guarded;
    const reference = (/** @type {string} */ variable) => `\${env:${variable}}`;
    config["mq.password"] = reference("MQ_PASSWORD");
    config["own.api.token"] = reference("OWN_API_TOKEN");
    config["own.address"] = reference("OWN_ADDRESS");
    assert.deepEqual(JSON.parse(json.text), { name, config });
    assert.deepEqual(YAML.parse(yaml.text), { name, config });
    await assert.rejects(dev.rest("PUT /connectors/guarded/config", config), /MQ_PASSWORD/);
    for (const { path } of [json, yaml]) {
      assert.equal((await run(BINARY, ["try", path, file("sample", "hello"), "--value-only"])).stdout, "hello");
    }
  });
});

test("a refusal is shown, and leaving the form asks first", () =>
  visit(`${dev.url}/console/#/connectors/guarded/edit`, async (page) => {
    await field(page, "topic").fill("unsaved");
    const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
    await page.getByRole("link", { name: "Workers" }).click();
    await asked;
    await page.waitForURL(/\/edit$/);
    assert.equal(await field(page, "topic").inputValue(), "unsaved");
    await dev.rest("DELETE /connectors/guarded");
    await page.getByRole("button", { name: "Save" }).click();
    await shows(page.getByRole("alert"), /guarded not found/);
  }));
