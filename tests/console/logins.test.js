// Each way of logging in, and the two roles.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { finish, inspect, rowOf, shows, visit } from "./browser.js";
import { file, run, startDev, startWorker } from "./rig.js";

/** @import {Page} from "playwright-core" */

const WRITES = /pause|resume|restart|edit|delete|new connector|save/i;

after(finish);
const dev = await startDev();
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const worker = await startWorker(dev.kafka, [
  `rest.auth.basic.file=${file("users", "ann=s\\u00e9cret:1\nbob=b0b")}`,
  `rest.auth.tokens.file=${file("tokens", "ci=t0ken\ndeploy=d3ploy")}`,
  `rest.auth.jwt.jwks=${file("jwks.json", JSON.stringify({ keys: [publicKey.export({ format: "jwk" })] }))}`,
  "rest.auth.jwt.issuer=issuer",
  "rest.auth.jwt.audience=mqferry",
  "rest.auth.jwt.writer.role=write",
  "rest.auth.jwt.reader.role=read",
  "rest.auth.readers=bob",
]);
const CONSOLE = `${worker.url}/console/`;
const config = dev.source("DEV.QUEUE.1", "orders", { "mq.user.name": "app", "mq.password": "passw0rd" });
await worker.rest("PUT /connectors/orders/config", config, "Bearer t0ken");

/** @param {string} scope */
function jwt(scope) {
  const claims = { iss: "issuer", aud: "mqferry", sub: "joan", scope, exp: Math.floor(Date.now() / 1000) + 3600 };
  const signed = [{ alg: "RS256" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return `${signed.join(".")}.${sign("sha256", Buffer.from(signed.join(".")), privateKey).toString("base64url")}`;
}

/**
 * @param {Page} page
 * @param {Record<string, string>} fields
 */
async function logIn(page, fields) {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
  await page.keyboard.press("Enter");
}

/**
 * @param {Page} page
 * @param {RegExp} user
 */
async function assertWriter(page, user) {
  await shows(page.locator(".user"), user);
  await page.getByRole("button", { name: "Restart orders" }).click();
  await shows(page.locator(".toasts"), /^Restarting orders$/);
}

/** @param {Page} page */
async function assertReader(page) {
  const offered = async () => {
    const parts = ["button", "link"].map((role) => page.getByRole(/** @type {"link"} */ (role), { name: WRITES }));
    return (await Promise.all(parts.map((part) => part.count()))).join();
  };
  await shows(page.locator(".user"), /Read-only/);
  await rowOf(page, "orders").waitFor();
  assert.equal(await offered(), "0,0");
  await page.getByRole("link", { name: "orders" }).click();
  await shows(page.locator(".config"), /mq\.password\s+hidden/);
  assert.equal(await offered(), "0,0");
  for (const hash of ["#/new", "#/connectors/orders/edit"]) {
    await page.goto(CONSOLE + hash);
    await shows(page.locator("main"), /cannot change connectors/);
  }
}

test("a password logs in, a wrong one says so, and none is stored", () =>
  visit(CONSOLE, async (page) => {
    await logIn(page, { User: "ann", Password: "wrong" });
    await shows(page.getByRole("alert"), /password is wrong/);
    await inspect(page, "login");
    await logIn(page, { Password: "sécret:1" });
    await assertWriter(page, /^ann$/);
    assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length + document.cookie.length), 0);
    await page.getByRole("button", { name: "Log out" }).click();
    await page.getByLabel("Password").waitFor();
  }));

test("a reader is offered no change", () =>
  visit(CONSOLE, async (page) => {
    await logIn(page, { User: "bob", Password: "b0b" });
    await assertReader(page);
  }));

test("a named token logs in, and its withdrawal costs no half-filled form", () =>
  visit(CONSOLE, async (page) => {
    await logIn(page, { Token: "d3ploy" });
    await assertWriter(page, /^deploy$/);
    await page.goto(`${CONSOLE}#/connectors/orders/edit`);
    await page.getByLabel("topic", { exact: true }).fill("half");
    file("tokens", "ci=t0ken\ndeploy=renewed");
    await page.getByRole("heading", { name: "Log in to mqferry" }).waitFor();
    await logIn(page, { Token: "renewed" });
    await page.getByRole("button", { name: "Save" }).click();
    await shows(page.locator(".config"), /topic\s+half/);
  }));

test("a JWT logs in with the role that it claims", async () => {
  await visit(CONSOLE, async (page) => {
    await logIn(page, { Token: jwt("other") });
    await shows(page.getByRole("alert"), /role/);
    await logIn(page, { Token: jwt("write") });
    await assertWriter(page, /^joan$/);
  });
  await visit(CONSOLE, async (page) => {
    await logIn(page, { Token: jwt("read") });
    await assertReader(page);
  });
});

test("a client certificate logs in with no form, and without one the page asks for it", async () => {
  /** @type {(name: string, ...options: string[]) => Promise<{certPath: string, keyPath: string}>} */
  const issue = async (name, ...options) => {
    const [certPath, keyPath] = [file(`${name}.crt`), file(`${name}.key`)];
    const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", `/CN=${name}`];
    await run("openssl", [...request, "-keyout", keyPath, "-out", certPath, ...options]);
    return { certPath, keyPath };
  };
  const authority = await issue("authority");
  const leaf = ["-CA", authority.certPath, "-CAkey", authority.keyPath, "-addext", "basicConstraints=CA:FALSE"];
  const [server, ann] = [await issue("localhost", ...leaf), await issue("ann", ...leaf)];
  const store = [server.keyPath, server.certPath].map((path) => readFileSync(path, "utf8")).join("");
  const { url } = await startWorker(dev.kafka, [
    "listeners=https://127.0.0.1:0",
    `ssl.keystore.location=${file("server.pem", store)}`,
    `ssl.truststore.location=${authority.certPath}`,
    "ssl.client.auth=requested",
    "rest.auth.writers=CN=ann",
  ]);
  const asksForIt = (/** @type {Page} */ page) => shows(page.getByRole("alert"), /needs a client certificate/);
  await visit(`${url}/console/`, asksForIt, { ignoreHTTPSErrors: true });
  const changesSomething = async (/** @type {Page} */ page) => {
    await shows(page.locator(".user"), /^CN=ann$/);
    await page.request.put(`${url}/connectors/orders/config`, { data: config });
    await assertWriter(page, /^CN=ann$/);
  };
  const clientCertificates = [{ origin: url, ...ann }];
  await visit(`${url}/console/`, changesSomething, { ignoreHTTPSErrors: true, clientCertificates });
});
