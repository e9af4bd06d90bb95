// What a writer can do to a connector.

import { change, connectorPath, explain } from "./api.js";
import { button, confirmed, iconButton, toast } from "./widgets.js";

/**
 * @param {string} name
 * @param {string} method
 * @param {string} route Below the connector's.
 * @param {string} done
 */
async function act(name, method, route, done) {
  try {
    await change(method, connectorPath(name) + route);
    toast(`${done} ${name}`);
    return true;
  } catch (error) {
    toast(`${name}: ${explain(error)}`, true);
    return false;
  }
}

/**
 * Pause or resume, and restart.
 * @param {Connector} connector
 * @param {boolean} isCompact
 */
export function steering({ name, health, config }, isCompact) {
  /** @type {typeof iconButton} */
  const make = (picture, label, onclick) =>
    isCompact ? iconButton(picture, `${label} ${name}`, onclick) : button(picture, label, onclick);
  if (health === "paused" || health === "stopped") {
    const danger = "It is being moved by mqferry migrate. If Kafka Connect runs it too, messages are repeated.";
    const isSafe = async () => !config["mqferry.migration"] || (await confirmed(`Resume ${name}?`, danger, "Resume"));
    return [make("play", "Resume", async () => (await isSafe()) && act(name, "PUT", "/resume", "Resuming"))];
  }
  return [
    make("pause", "Pause", () => act(name, "PUT", "/pause", "Pausing")),
    make("restart", "Restart", () => act(name, "POST", "/restart?includeTasks=true", "Restarting")),
  ];
}

/** @param {Task} task */
export function restartTaskButton({ connector, task }) {
  const restart = () => act(connector, "POST", `/tasks/${task}/restart`, `Restarting task ${task} of`);
  return iconButton("restart", `Restart task ${task}`, restart);
}

/** @param {Connector} connector */
export function deleteButton({ name }) {
  return button("trash", "Delete", async () => {
    const consequence = "Its tasks stop, and its config is gone for good. Its queue and its topics stay.";
    if ((await confirmed(`Delete ${name}?`, consequence, "Delete")) && (await act(name, "DELETE", "", "Deleted"))) {
      location.hash = "#/";
    }
  });
}
