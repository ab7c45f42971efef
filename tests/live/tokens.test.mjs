import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { join } from "node:path";
import test from "node:test";
import { eventually, joinRoom, run, scratch, startDaemon } from "./harness.mjs";
import { greet, signToken } from "./raw.mjs";

const SECRET = "a secret that only the backend and the host know";
const now = () => Math.floor(Date.now() / 1000);
const secretFlag = (t) => ["--secret-file", join(scratch(t, { key: `${SECRET}\r\n` }), "key")];

test("a guest's token outlives a restart, and is no good on another store", async (t) => {
  const daemon = await startDaemon(t);
  const { playerId, token } = (await greet(t, daemon)).welcome;
  assert.equal(JSON.parse(Buffer.from(token.split(".")[1], "base64url")).sub, playerId);
  assert.notEqual((await greet(t, daemon)).welcome.playerId, playerId);
  await daemon.restart("SIGKILL");
  assert.equal((await greet(t, daemon, { token })).welcome.playerId, playerId);
  assert.equal((await greet(t, await startDaemon(t), { token })).verdict, "bad-token");
});

test("a backend's token names the player, beside guests", async (t) => {
  const daemon = await startDaemon(t, { flags: secretFlag(t) });
  const sub = "auth0|Zoë'; --";
  const token = signToken(SECRET, { sub, exp: now() + 600.5, name: "Zoë", team: [1] });
  const player = await joinRoom(t, daemon, { token, name: "Someone else" });
  assert.deepEqual([player.playerId, player.character.get("player").name], [sub, "Zoë"]);
  assert.equal((await greet(t, daemon)).verdict, "welcome");
});

test("a backend may sign with the secret's file as it is, line ending and all", async (t) => {
  const daemon = await startDaemon(t, { flags: secretFlag(t) });
  const token = signToken(`${SECRET}\r\n`, { sub: "ann" });
  assert.equal((await greet(t, daemon, { token })).welcome.playerId, "ann");
});

test("with no secret, a line ending alone signs nothing", async (t) => {
  const daemon = await startDaemon(t);
  for (const key of ["", "\n", "\r\n"]) {
    const token = signToken(key, { sub: "ann" });
    assert.equal((await greet(t, daemon, { token })).verdict, "bad-token");
  }
});

test("every other token is refused, with the reason, and none is logged", async (t) => {
  const daemon = await startDaemon(t, { flags: [...secretFlag(t), "--log-level", "debug"] });
  const sub = "ann";
  const good = signToken(SECRET, { sub });
  const [header, , signature] = good.split(".");
  const bensClaims = signToken(SECRET, { sub: "ben" }).split(".")[1];
  const signed = (text) => `${text}.${createHmac("sha256", SECRET).update(text).digest("base64url")}`;
  const refused = [
    [signToken(SECRET, { sub, exp: now() - 1 }), /expired/],
    [signToken(SECRET, { sub, exp: "never" }), /numbers/],
    [signToken(SECRET, { sub, exp: null }), /numbers/],
    [signToken(SECRET, { sub, nbf: now() + 3600 }), /not valid yet/],
    [signToken(SECRET, { sub }, { header: { alg: "none" } }), /HS256/],
    [signToken(SECRET, { sub }, { header: { alg: "none" } }).replace(/[^.]*$/, ""), /HS256/],
    [signToken(SECRET, { sub }, { header: { alg: "RS256" } }), /HS256/],
    [signToken(SECRET, { sub }, { header: { alg: "HS512" }, hash: "sha512" }), /HS256/],
    [signToken(SECRET, { sub }, { header: { alg: "HS256", crit: ["b64"] } }), /crit/],
    [signToken("another secret", { sub }), /not signed/],
    [signToken("", { sub }), /not signed/],
    [`${header}.${bensClaims}.${signature}`, /not signed/],
    [`${good}.`, /not signed/],
    [signed(`${header}.!`), /sub/],
    [signed("."), /HS256/],
    ...[{}, [sub], { sub: 7 }, { sub: "" }, { sub: "a\0b" }, { sub: "a".repeat(256) }].map(
      (claims) => [signToken(SECRET, claims), /sub/],
    ),
    ["ann", /not a JWT/],
  ];
  for (const [token, why] of refused) {
    const { code, reason } = await (await greet(t, daemon, { token })).closed();
    assert.equal(code, 4001, token);
    assert.match(reason, why, token);
  }
  assert.equal((await greet(t, daemon, { token: good })).verdict, "welcome");
  await eventually("the refusals' log", () => daemon.log.includes("not a JWT"));
  assert.ok(!daemon.log.includes("eyJ") && !daemon.log.includes(signature));
});

test("--no-guests refuses new guests and old ones", async (t) => {
  const open = await startDaemon(t);
  const { token } = (await greet(t, open)).welcome;
  await open.stop();
  const daemon = await startDaemon(t, {
    store: open.store,
    flags: ["--no-guests", ...secretFlag(t)],
  });
  assert.equal((await greet(t, daemon)).verdict, "bad-token");
  assert.equal((await greet(t, daemon, { token })).verdict, "bad-token");
  const member = await greet(t, daemon, { token: signToken(SECRET, { sub: "ann" }) });
  assert.equal(member.verdict, "welcome");
});

test("roomkeep token signs what any JWT library would, and the host takes it", async (t) => {
  const flags = secretFlag(t);
  const token = (await run(["token", "ann", "--seconds", "90", ...flags])).stdout.trim();
  const claims = JSON.parse(Buffer.from(token.split(".")[1], "base64url"));
  assert.equal(claims.exp - claims.iat, 90);
  assert.equal(token, signToken(SECRET, claims, { header: { alg: "HS256", typ: "JWT" } }));
  const daemon = await startDaemon(t, { flags });
  assert.equal((await greet(t, daemon, { token })).welcome.playerId, "ann");
});
