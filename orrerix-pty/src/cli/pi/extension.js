// orrerix's extension for pi. It follows the prelude and `LAUNCH`, and sends the `Event`s of mod.rs.
import { fileURLToPath } from "node:url";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

/** @param {{ kind: string } & Record<string, unknown>} event */
const send = (event) => tell("event", event);

/**
 * A message's text, without its thoughts, calls and pictures.
 * @param {string | { text?: string }[]} content
 * @returns {string}
 */
const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""));

/**
 * When a refused request may be made again, in milliseconds since the epoch, if the provider said.
 * @param {string | undefined} retryAfter The header: seconds or a date.
 * @param {string} words The error, into which pi puts the reset of a ChatGPT plan.
 * @returns {number | null}
 */
function resetTime(retryAfter, words) {
  const minutes = /Try again in ~(\d+) min/.exec(words)?.[1];
  const seconds = Number(retryAfter ?? Number(minutes) * 60);
  const time = Number.isNaN(seconds) ? Date.parse(retryAfter ?? "") : Date.now() + seconds * 1000;
  return time > 0 ? Math.ceil(time) : null;
}

/**
 * Why pi is about to drop a prompt, if it is. It has no event for that.
 * @param {Context} context
 * @returns {Promise<string | null>}
 */
async function signInProblem({ model, modelRegistry }) {
  if (!model || model.provider === "unknown") return "pi has no model to use. Sign in with /login in its pane.";
  if (modelRegistry.hasConfiguredAuth(model)) return null;
  if (await modelRegistry.getProviderAuth(model.provider).catch(() => null)) return null;
  return `pi is not signed in to the provider "${model.provider}". Use /login in its pane.`;
}

/** @param {Pi} pi */
export default function (pi) {
  /** @type {{ status?: number, headers?: Record<string, string> }} */
  let response = {};
  /** @type {{ words: string, status?: number, resets_at: number | null } | null} */
  let error = null;

  pi.registerMcpServer(LAUNCH.server, { command: ENTRY.host, args: LAUNCH.mcp, exposure: "direct" });

  // `--append-system-prompt` would take the place of the user's own APPEND_SYSTEM.md.
  pi.on("before_agent_start", ({ systemPromptOptions, messageType }) => {
    systemPromptOptions.sections[LAUNCH.server] = LAUNCH.instructions;
    if (messageType === "custom") send({ kind: "working" });
  });

  pi.on("tool_call", async ({ toolName, input }) => {
    const path = /^file:\/\//.test(input.path) ? { path: fileURLToPath(input.path) } : {};
    const reason = await ask("tool", { kind: "tool", name: toolName, input: { ...input, ...path } });
    return reason === null ? undefined : { block: true, reason };
  });

  pi.on("tool_result", returned);

  pi.on("session_start", ({ reason }, { sessionManager }) => {
    const switched = reason !== "startup" && reason !== "reload";
    send({ kind: "session", id: sessionManager.getSessionId(), switched });
  });

  // This comes once every extension has started, the one that connects MCP servers among them.
  pi.on("resources_discover", () => {
    send({ kind: "ready" });
    // After a reload, this listener takes the place of the earlier one.
    listen((text) => pi.sendUserMessage(text, { deliverAs: "steer" }));
  });

  pi.on("input", async (_, context) => {
    const words = context.isIdle() && (await signInProblem(context));
    if (words) send({ kind: "settled", aborted: false, error: { words } });
  });

  // A text that only waits in pi's queue is not the agent's yet: an interrupt takes it out again.
  pi.on("message_start", async ({ message: { role, content } }) => {
    if (role === "user") await send({ kind: "prompt", text: textOf(content) });
  });

  pi.on("turn_start", () => void (response = {}));
  pi.on("after_provider_response", (event) => void (response = event));

  pi.on("message_end", ({ message: { role, content, usage, stopReason, errorMessage } }) => {
    if (usage?.totalTokens) send({ kind: "used", ...usage });
    if (role !== "assistant") return;
    if (LAUNCH.speaks && stopReason !== "error") send({ kind: "said", text: textOf(content) });
    const words = errorMessage ?? "The provider gave an error.";
    const resets_at = resetTime(response.headers?.["retry-after"], words);
    error = stopReason === "error" ? { words, status: response.status, resets_at } : null;
    if (error) send({ kind: "retrying", words });
  });

  // A prompt may have to wait for a compaction, and for longer than a delivery may go unconfirmed.
  pi.on("session_before_compact", ({ reason }) => {
    if (reason !== "manual") send({ kind: "working" });
  });

  pi.on("session_compact", ({ compactionEntry: { usage } }) => {
    if (usage) send({ kind: "used", ...usage });
    send({ kind: "compacted" });
  });

  pi.on("agent_settled", ({ aborted }) => {
    send({ kind: "settled", aborted, error });
    error = null;
  });

  pi.on("ui_prompt_start", ({ title }) => void send({ kind: "asking", words: title ?? "" }));
  pi.on("ui_prompt_end", (_, context) => void send({ kind: "answered", idle: context.isIdle() }));
}
