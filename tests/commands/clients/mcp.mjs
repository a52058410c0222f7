// @ts-check
// In a pane: node mcp.mjs legacy|VERSION CALLS. Makes the calls, and prints all that it learned.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [version, calls] = process.argv.slice(2);
const mode = version === "legacy" ? version : { pin: version };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
const env = /** @type {Record<string, string>} */ (process.env);
await client.connect(
  new StdioClientTransport({ command: "orrerix", args: ["--orrerix-entry", "mcp"], env }),
);
const { tools } = await client.listTools();
/** @type {unknown[]} */
const results = [];
for (const [name, input] of /** @type {[string, Record<string, unknown>][]} */ (JSON.parse(calls))) {
  results.push(await client.callTool({ name, arguments: input }));
}
const [server, spoken] = [client.getServerVersion(), client.getNegotiatedProtocolVersion()];
console.log(JSON.stringify({ server, spoken, tools, results }));
await client.close();
