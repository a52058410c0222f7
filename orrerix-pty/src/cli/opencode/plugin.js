// orrerix's plugin for opencode. It follows the prelude and `LAUNCH`, and sends the `Event`s of mod.rs.

/** @typedef {import("@opencode-ai/plugin").PluginInput["client"]} Client */
/** @typedef {import("@opencode-ai/plugin").Hooks} Hooks */
/** @typedef {{ type: string, properties: Record<string, any> }} BusEvent */

/** The name of our MCP server, and of the agent that takes the role. */
const NAME = LAUNCH.server;

/** An opencode that the agent starts inherits this plugin. It is vetoed and counted, but not briefed. */
const isCopy = LAUNCH.marker in process.env;

/**
 * The conversation that briefs go to. It outlasts the plugin, which opencode makes anew after a sign-in.
 * @type {string | null}
 */
let current = LAUNCH.session;

/**
 * The message that holds the latest summary of a conversation, which is said to nobody.
 * @type {string | null}
 */
let summary = null;

/**
 * @param {string} kind
 * @param {string | null} session
 * @param {Record<string, unknown>} [fields]
 */
const send = (kind, session, fields) => tell("event", { kind, session, ...fields });

/**
 * Adds our server, instructions and agent to the settings, after the user's and the repository's.
 * @param {Record<string, any>} config
 */
function configure(config) {
  const usual = config.agent?.[config.default_agent ?? "build"] ?? {};
  // The last rule that matches wins, so ours must not take the place of an earlier key.
  const kept = Object.entries(usual.permission ?? {}).filter(([key]) => !(key in LAUNCH.permission));
  const agent = {
    ...usual,
    name: NAME,
    mode: "primary",
    disable: false,
    hidden: false,
    model: LAUNCH.model?.name ?? usual.model,
    variant: LAUNCH.effort ?? usual.variant,
    permission: { ...Object.fromEntries(kept), ...LAUNCH.permission },
  };
  config.agent = { ...config.agent, [NAME]: agent };
  config.default_agent = NAME;
  config.mcp = { ...config.mcp, [NAME]: { type: "local", command: [ENTRY.host, ...LAUNCH.mcp] } };
  config.instructions = [...(config.instructions ?? []), LAUNCH.instructions];
}

/**
 * Gives the agent a text. `--prompt` cannot: it is dropped on resume, takes no effort, and goes to
 * some other model if the named one is unknown.
 * @param {Client} client
 * @param {string} text
 */
async function submit(client, text) {
  const id = (current ??= (await client.session.create({ throwOnError: true })).data.id);
  await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: id } } });
  const choice = { model: LAUNCH.model?.parts, variant: LAUNCH.effort ?? undefined };
  const body = { agent: NAME, ...choice, parts: [{ type: "text", text }] };
  await client.session.promptAsync({ path: { id }, body });
}

/**
 * Passes on what matters of one of opencode's events.
 * @param {Client} client
 * @param {BusEvent} event
 */
async function follow(client, { type, properties }) {
  const { sessionID, part, status, error, info } = properties;
  if (type === "message.part.updated" && part.type === "step-finish") {
    await send("step", part.sessionID, { tokens: part.tokens });
  } else if (type === "session.status" && status.type !== "retry") {
    await send(status.type, sessionID);
  } else if (isCopy) {
    // The pane shows none of its dialogs, and its errors are those of the command that ran it.
  } else if (type === "message.updated" && info.role === "assistant" && info.summary) {
    summary = info.id;
  } else if (type === "session.status") {
    const { message, attempt, next, action } = status;
    const retry = { words: message, attempt, next, wait: next - Date.now(), offers_upgrade: !!action };
    // A helper's limit holds up its parent just as long, so it names no session.
    if ((await send("retry", null, retry)) === "stop") await client.session.abort({ path: { id: current } });
  } else if (type === "session.error" && sessionID && error) {
    const { message, statusCode } = error.data ?? {};
    await send("error", sessionID, { name: error.name, words: message ?? error.name, status: statusCode });
  } else if (type === "session.compacted") {
    await send("compacted", sessionID);
  } else if (type === "permission.asked" && properties.permission === "doom_loop") {
    await send("asking", null, { id: properties.id, words: "The agent repeats one call. May it go on?" });
  } else if (type === "permission.asked") {
    // A tool asks only after our veto has let it pass. `--auto` would say yes without the veto, too.
    const path = { id: sessionID, permissionID: properties.id };
    const answer = await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
    if (answer.error && answer.response.status !== 404) await send("asking", null, { id: properties.id, words: "" });
  } else if (type === "question.asked") {
    await send("asking", null, { id: properties.id, words: properties.questions[0]?.question ?? "" });
  } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
    await send("answered", null, { id: properties.requestID });
  }
}

/**
 * @param {{ client: Client }} input
 * @returns {Promise<Hooks>}
 */
export default async function ({ client }) {
  /** @type {Hooks} */
  const always = {
    event: ({ event }) => follow(client, event).catch(() => {}),
    "tool.execute.after": returned,
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (LAUNCH.tools.includes(tool) && sessionID !== current) {
        throw new Error("Only the agent that started you may call this. Answer it in your last message.");
      }
      const call = { kind: "tool", session: sessionID, name: tool, input: args, cwd: isCopy ? process.cwd() : null };
      const reason = await ask("tool", call);
      if (reason !== null) throw new Error(reason);
    },
  };
  if (isCopy) return always;

  await send("loaded", current);
  // After a reload, this listener takes the place of the earlier one.
  listen((text) => submit(client, text));
  return {
    ...always,
    config: async (config) => configure(config),
    "shell.env": async (_, { env }) => void (env[LAUNCH.marker] = "1"),
    "chat.message": async ({ sessionID }, { parts }) => {
      const switched = sessionID !== current;
      if (switched && (await client.session.get({ path: { id: sessionID } })).data?.parentID) return;
      current = sessionID;
      // Synthetic parts are opencode's own: an attached file, or word of a helper that has ended.
      const typed = parts.filter((part) => !part.synthetic);
      if (typed.length) await send("prompt", sessionID, { switched, text: typed.map((part) => part.text ?? "").join("") });
    },
    "experimental.text.complete": async ({ sessionID, messageID }, { text }) => {
      if (LAUNCH.speaks && sessionID === current && messageID !== summary) await send("said", sessionID, { text });
    },
    // opencode would ignore an effort that the model does not have.
    "chat.params": async ({ agent, model, message }) => {
      const [effort, efforts] = [message.model.variant, Object.keys(model.variants ?? {})];
      if (agent !== NAME || !effort || effort !== LAUNCH.effort || efforts.includes(effort)) return;
      const mend = efforts.length ? `use one of ${efforts.join(", ")}` : "leave the effort out";
      throw new Error(`The model ${model.id} has no reasoning effort "${effort}" in opencode; ${mend}.`);
    },
  };
}
