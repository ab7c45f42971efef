// What stands in for a game's backend: calls to the admin port, and a server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import Ajv from "ajv/dist/2020.js";
import { eventually, joinRoom, root, startDaemon, undo } from "./harness.mjs";

export const post = fileURLToPath(new URL("post", import.meta.url));

export const startPost = (t, settings) => startDaemon(t, { games: [post], admin: true, ...settings });
export const joinPost = (t, host, options) => joinRoom(t, host, { game: "post", predict: false, ...options });

export const owns = (player, coins, gems = 0) =>
  eventually(`${coins} coins and ${gems} gems`, async () => {
    const own = await player.send("own");
    assert.ok(own.coins <= coins && own.gems <= gems, `she has ${JSON.stringify(own)}`);
    return own.coins === coins && own.gems === gems;
  });

export const description = JSON.parse(readFileSync(join(root, "server/daemon/pages/inspector/openapi.json"), "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false });

function assertDescribed(method, path, status, body) {
  const matches = (template) => new RegExp(`^${template.replaceAll(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path);
  const [, item] = Object.entries(description.paths).find(([template]) => matches(template));
  const response = item[method.toLowerCase()].responses[status];
  assert.ok(response, `${method} ${path} responded ${status}, which is not described: ${body}`);
  const schema = response.content?.["application/json"]?.schema;
  if (schema) assert.ok(ajv.validate({ ...schema, components: description.components }, body), ajv.errorsText());
}

/** Calls the admin port, checks the response against its OpenAPI description, and returns it. */
export async function call(host, method, path, json, key) {
  const headers = key ? { "Idempotency-Key": key } : {};
  const sent = typeof json === "string" ? json : JSON.stringify(json);
  const response = await fetch(host.adminUrl + path, { method, headers, body: sent });
  const body = await (response.ok ? response.json() : response.text());
  assertDescribed(method, path, response.status, body);
  return { status: response.status, body };
}

/** Serves `handle(request, body, response)` on loopback, and returns the URL. */
export async function listen(t, handle) {
  const server = createServer(async (request, response) => handle(request, await text(request), response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  undo(t, () => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

/** Resolves with the name of the close that ends the player's stay. */
export const removal = (player) => eventually("her removal", () => player.status === "closed" && player.closeCode);
