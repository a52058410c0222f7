// @ts-check
// node editor.mjs PROGRAM ARGUMENTS...: the official ACP client on that agent, worked by a test.
// Each line in is an order, and each line out is something that the client has seen.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

/** @typedef {{ request?: any, notify?: any, params?: any, choose?: string, end?: string }} Order */

/** @param {object} seen */
const tell = (seen) => console.log(JSON.stringify(seen));
// This is how the client reports a message that does not fit the protocol.
console.error = console.warn = (...words) => tell({ complaint: words });

const agent = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
agent.on("exit", (exit) => tell({ exit }));

/** @type {(answer: acp.RequestPermissionResponse) => void} */
let answer = () => {};
const connection = acp
  .client({ name: "test" })
  .onNotification(acp.methods.client.session.update, ({ params }) => tell({ update: params.update }))
  .onRequest(acp.methods.client.session.requestPermission, ({ params, signal }) => {
    tell({ permission: params });
    const withdrawn = () => tell({ withdrawn: true });
    signal.addEventListener("abort", withdrawn);
    return new Promise((resolve) => {
      answer = (chosen) => {
        signal.removeEventListener("abort", withdrawn);
        resolve(chosen);
      };
    });
  })
  .connect(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)));

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Order} */
  const { request, notify, params, choose, end } = JSON.parse(line);
  if (request) {
    // The handlers of earlier notifications may not have run yet.
    const later = (/** @type {object} */ seen) => setImmediate(tell, { to: request, ...seen });
    connection.agent.request(request, params).then(
      (result) => later({ result }),
      (error) => later({ error: error.message }),
    );
  } else if (notify) {
    await connection.agent.notify(notify, params);
  } else if (choose === "cancelled") {
    answer({ outcome: { outcome: choose } });
  } else if (choose) {
    answer({ outcome: { outcome: "selected", optionId: choose } });
  } else if (end === "signal") {
    agent.kill();
  } else {
    agent.stdin.end();
  }
}
agent.stdin.end();
