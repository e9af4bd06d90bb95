// Calls the REST API of the worker that served the page.

/** What the server sends in a secret's place. */
export const HIDDEN = "[hidden]";
const READ_PATIENCE_MS = 15_000;

/** Only in memory, so that no password or token reaches the disk. */
let authorization = "";

/** Tells of a `change` that was made, and of a login that has `expired`. */
export const events = new EventTarget();

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {Response} response
   */
  constructor(message, response) {
    super(message);
    this.status = response.status;
    this.challenges = response.headers.get("WWW-Authenticate") ?? "";
  }
}

/** @param {string} header */
export function authorize(header) {
  authorization = header;
}

export function hasLogin() {
  return authorization !== "";
}

/**
 * @template T
 * @param {string} method
 * @param {string} path Without its first slash.
 * @param {unknown} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  // With this header the server hides secrets from a writer too, and brings up no dialog of the browser's.
  const headers = new Headers({ "X-Requested-With": "mqferry-console" });
  const sentLogin = authorization;
  if (sentLogin) headers.set("Authorization", sentLogin);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const signal = method === "GET" ? AbortSignal.timeout(READ_PATIENCE_MS) : null;
  const request = { method, headers, signal, body: body === undefined ? null : JSON.stringify(body) };
  // From the origin, because `fetch` refuses an address that has a login in it.
  const address = new URL(`../${path}`, location.origin + location.pathname);
  const response = await fetch(address, { ...request, cache: "no-store" }).catch(() => {
    throw new Error("The worker does not answer");
  });
  const text = await response.text();
  if (response.ok) return text ? JSON.parse(text) : /** @type {T} */ (undefined);
  if (response.status === 401 && sentLogin === authorization) events.dispatchEvent(new Event("expired"));
  throw new Refusal(complaint(text) ?? `HTTP ${response.status} ${response.statusText}`, response);
}

/**
 * @param {string} body It may be a proxy's page.
 * @returns {string | undefined}
 */
function complaint(body) {
  try {
    return JSON.parse(body).message;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
export async function change(method, path, body) {
  await call(method, path, body);
  events.dispatchEvent(new Event("change"));
}

/** @param {string} name */
export function connectorPath(name) {
  // A browser takes these for folders, however they are escaped, and would call another route.
  if (name === "." || name === "..") throw new Error(`A browser cannot address a connector named "${name}"`);
  return `connectors/${encodeURIComponent(name)}`;
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}
