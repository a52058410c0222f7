// The way from a CLI's plugin to orrerix. `ENTRY` is defined above this text.
import { spawn } from "node:child_process";

/**
 * Runs the host, and gives what it printed, or null if it failed.
 * @param {string[]} args
 * @param {unknown} payload
 * @returns {Promise<string | null>}
 */
function runHost(args, payload) {
  return new Promise((resolve) => {
    const child = spawn(ENTRY.host, args, { stdio: ["pipe", "pipe", "ignore"] });
    let printed = "";
    child.stdout.setEncoding("utf8").on("data", (/** @type {string} */ more) => (printed += more));
    child.on("error", () => resolve(null));
    child.on("close", (code) => resolve(code === 0 ? printed : null));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => null);
}

/** @type {Promise<unknown>} */
let told = Promise.resolve();

/**
 * Tells orrerix of an event. Events arrive in the order of the calls, awaited or not.
 * @param {string} event
 * @param {unknown} payload
 * @returns {Promise<unknown>}
 */
function tell(event, payload) {
  return (told = told.then(() => runHost([...ENTRY.hook, event], payload)));
}

/**
 * Asks whether a tool may run. Gives null if so, and otherwise the reason for the model.
 * @param {string} event
 * @param {unknown} payload
 * @returns {Promise<string | null>}
 */
async function ask(event, payload) {
  await told;
  const printed = await runHost([...ENTRY.gate, event], payload);
  if (!printed) return "orrerix could not be asked, so this call was not run.";
  const verdict = JSON.parse(printed);
  return verdict === "allow" ? null : verdict.deny;
}

/**
 * Tells orrerix that a tool has returned, if it wants to know.
 * @returns {Promise<void>}
 */
async function returned() {
  if (ENTRY.returned) await tell(ENTRY.returned, null);
}

/**
 * Passes each text for the agent to `submit`, until the pane closes.
 * @param {(text: string) => unknown} submit
 * @returns {Promise<void>}
 */
async function listen(submit) {
  for (let text; (text = await runHost(ENTRY.listen, null)); ) {
    // A text that is not taken goes unconfirmed, which tells the person.
    Promise.resolve(text).then(submit).catch(() => {});
  }
}
