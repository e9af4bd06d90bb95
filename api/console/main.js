// The frame around the pages: the login, the navigation, and the refresh.

import { events, explain, hasLogin } from "./api.js";
import { connectorView } from "./connector.js";
import { connectorsView } from "./connectors.js";
import { h, update } from "./dom.js";
import { editorView } from "./editor.js";
import { takeSnapshot } from "./live.js";
import { logIn } from "./login.js";
import { badge, emptiness, heading, icon, iconButton, toasts } from "./widgets.js";
import { workersView } from "./workers.js";

const REFRESH_MS = 2000;
const THEME = "mqferry-theme";

const [bar, notices] = [h("header", { class: "bar" }), h("div", { class: "notices", role: "status" })];
const outlet = h("div", {});
const skip = h("button", { type: "button", class: "skip", onclick: focusTitle }, "Skip to the content");
const frame = h("div", { hidden: true }, skip, bar, h("main", {}, notices, outlet));
const loginPlace = h("div", {});

/** @type {Session | undefined} */
let session;
/** @type {View | undefined} */
let view;
/** @type {Snapshot | undefined} */
let snapshot;
let [shownHash, outage, isLoggingIn] = ["", "", false];
/** The changes made here, and those that the snapshot knows of. An older one would deny a new connector. */
let [changesMade, changesSeen] = [0, 0];

/**
 * @param {Session} who
 * @returns {View}
 */
function route(who) {
  const [page = "", escaped, action] = location.hash.split("/").slice(1);
  const name = escaped && unescaped(escaped);
  if (page === "") return connectorsView(who);
  if (page === "workers") return workersView();
  if (page === "connectors" && name && !action) return connectorView(who, name);
  if (page !== "new" && !(page === "connectors" && name && action === "edit")) {
    return deadEnd("Not found", "The console has no such page.");
  }
  return who.role === "writer" ? editorView(who, name) : deadEnd("Read-only", "This user cannot change connectors.");
}

/** @param {string} segment */
function unescaped(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/**
 * @param {string} title
 * @param {string} text
 */
function deadEnd(title, text) {
  const back = h("a", { class: "button", href: "#/" }, "All connectors");
  return { title, element: h("div", { class: "page" }, heading(title, null), emptiness(text, "", back)) };
}

function navigate() {
  if (!session) return;
  shownHash = location.hash;
  view = route(session);
  document.title = `${view.title} · mqferry`;
  outlet.replaceChildren(view.element);
  show();
}

function focusTitle() {
  outlet.querySelector("h1")?.focus();
}

function show() {
  if (!session) return;
  const isOnWorkers = shownHash === "#/workers";
  const link = (/** @type {string} */ href, /** @type {string} */ text, /** @type {boolean} */ isCurrent) =>
    h("a", { href, "aria-current": isCurrent && "page" }, text);
  update(
    bar,
    h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 28, height: 28 }), "mqferry"),
    h("nav", {}, link("#/", "Connectors", !isOnWorkers), link("#/workers", "Workers", isOnWorkers)),
    outage ? badge("failed", "Offline") : snapshot ? badge("running", "Live") : badge("starting", "Loading"),
    h("span", { class: "user" }, session.user, session.role === "reader" && h("span", { class: "tag" }, "Read-only")),
    iconButton("theme", "Switch between light and dark", switchTheme),
    hasLogin() && h("button", { type: "button", onclick: () => location.reload() }, "Log out"),
  );
  update(
    notices,
    warnings().map((text) => h("p", { class: "notice waiting" }, icon("alert"), h("span", {}, text))),
  );
  if (snapshot && (outage || changesSeen === changesMade)) view?.show?.(snapshot);
}

function warnings() {
  if (outage) return [`${outage}. ${snapshot ? "These figures are out of date. " : ""}Trying again.`];
  if (!snapshot) return [];
  const { quorum, waiting } = snapshot.cluster;
  const cause = waiting ? ` (${waiting})` : "";
  const noQuorum = `The cluster has no quorum${cause}. Running tasks go on, but changes fail and states may be old.`;
  const silent = snapshot.workers.filter((worker) => worker.error);
  return [
    ...(quorum ? [] : [noQuorum]),
    ...silent.map(({ worker_id, error }) => `The figures leave out worker ${worker_id}: ${error}.`),
  ];
}

/** Ends the present pause, or skips the next. */
let wake = () => {};

async function refreshForever() {
  for (;;) {
    const woken = new Promise((resolve) => {
      wake = () => resolve(undefined);
    });
    if (!document.hidden && !isLoggingIn) {
      try {
        [changesSeen, snapshot, outage] = [changesMade, await takeSnapshot(), ""];
      } catch (error) {
        outage = isLoggingIn ? "" : explain(error);
      }
      show();
    }
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, REFRESH_MS))]);
  }
}

/** The page is only hidden meanwhile, so that a token's expiry costs no half-filled form. */
async function ensureLogin() {
  if (isLoggingIn) return;
  [isLoggingIn, frame.hidden] = [true, true];
  const before = session;
  session = await logIn(loginPlace);
  [isLoggingIn, frame.hidden] = [false, false];
  if (before?.user !== session.user || before.role !== session.role) navigate();
  wake();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  dataset.theme = theme;
  // Choosing the system's own goes back to following it.
  if (theme === system) storage()?.removeItem(THEME);
  else storage()?.setItem(THEME, theme);
}

/** A browser's policy may forbid it. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

addEventListener("hashchange", () => {
  if (view?.hasUnsavedChanges?.() && !confirm("Leave this page, and lose the changes?")) {
    history.pushState(null, "", shownHash);
    return;
  }
  navigate();
  scrollTo(0, 0);
  focusTitle();
});
addEventListener("beforeunload", (event) => {
  if (view?.hasUnsavedChanges?.()) event.preventDefault();
});
addEventListener("keydown", (event) => {
  const filter = document.getElementById("filter");
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && filter && !isTyping) {
    event.preventDefault();
    filter.focus();
  }
});
document.addEventListener("visibilitychange", () => wake());
events.addEventListener("change", () => {
  changesMade++;
  wake();
});
events.addEventListener("expired", ensureLogin);

const chosenTheme = storage()?.getItem(THEME);
if (chosenTheme) document.documentElement.dataset.theme = chosenTheme;
document.body.append(frame, loginPlace, toasts);
await ensureLogin();
await refreshForever();
