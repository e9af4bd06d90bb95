// Finds out who the user is, and asks for a login if the worker wants one.

import { authorize, call, explain, Refusal } from "./api.js";
import { h } from "./dom.js";

/** @returns {Promise<Session>} */
const askSession = () => call("GET", "session");

/**
 * Resolves once the worker knows the user. A certificate, a proxy's login or an open API needs no form.
 * @param {HTMLElement} place Where the form goes meanwhile.
 * @returns {Promise<Session>}
 */
export async function logIn(place) {
  authorize("");
  try {
    return await askSession();
  } catch (error) {
    const session = await new Promise((resolve) => {
      place.replaceChildren(panel(error, resolve));
      place.querySelector("input")?.focus();
    });
    place.replaceChildren();
    return session;
  }
}

/**
 * @param {unknown} error
 * @param {(session: Session) => void} done
 */
function panel(error, done) {
  const challenges = error instanceof Refusal && error.status === 401 ? error.challenges : undefined;
  const complaint = h("p", { class: "complaint", role: "alert" });
  /**
   * @param {string} label
   * @param {HTMLInputElement[]} inputs
   * @param {() => string} header
   */
  const form = (label, inputs, header) => {
    const fields = inputs.map((input) => h("label", {}, input.name, input));
    const element = h("form", {}, fields, h("button", { class: "primary" }, label));
    element.addEventListener("submit", async (event) => {
      event.preventDefault();
      complaint.textContent = "";
      try {
        authorize(header());
        done(await askSession());
      } catch (refusal) {
        authorize("");
        complaint.textContent = explain(refusal);
      }
    });
    return element;
  };
  const user = h("input", { name: "User", required: true, autocomplete: "username", autocapitalize: "none" });
  const password = h("input", { name: "Password", type: "password", autocomplete: "current-password" });
  const token = h("input", { name: "Token", type: "password", required: true, autocomplete: "off" });
  const basic = () =>
    `Basic ${btoa(String.fromCodePoint(...new TextEncoder().encode(`${user.value}:${password.value}`)))}`;
  /** @type {import("./dom.js").Child[]} */
  const forms = [
    challenges?.includes("Form") && form("Log in", [user, password], basic),
    challenges?.includes("Bearer") && form("Log in with the token", [token], () => `Bearer ${token.value.trim()}`),
  ].filter((one) => one);
  if (forms.length === 0) {
    const needsCertificate = "This worker needs a client certificate. Add yours to the browser, and try again.";
    complaint.textContent = challenges === undefined ? explain(error) : needsCertificate;
    forms.push(h("button", { type: "button", onclick: () => location.reload() }, "Try again"));
  }
  const logo = h("img", { src: "icon.svg", alt: "", width: 44, height: 44 });
  return h("main", { class: "card login" }, logo, h("h1", {}, "Log in to mqferry"), forms, complaint);
}
