import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, scratch, startDaemon, writeFiles } from "./harness.mjs";
import { ask } from "./raw.mjs";

const MIB = 2 ** 20;
const SCRIPT = "console.log('a line that packs well');\n".repeat(5000);

async function serveSite(t, files) {
  const folder = scratch(t, { "game.json": { name: "site" } });
  const web = writeFiles(join(folder, "web"), files);
  const daemon = await startDaemon(t, { games: [folder] });
  const get = (name, headers, method) =>
    fetch(`${daemon.url}/play/site/${name}`, { method, headers: { "Accept-Encoding": "gzip", ...headers } });
  return { daemon, web, get };
}

const codingOf = ({ headers }) => headers.get("content-encoding") ?? "identity";

function holdsOpen({ pid }, folder) {
  return readdirSync(`/proc/${pid}/fd`).some((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith(folder);
    } catch {
      return false; // It has just been closed.
    }
  });
}

test("Accept-Encoding is read with its weights", async (t) => {
  const { daemon } = await serveSite(t, { "a.js": SCRIPT });
  const wishes = {
    gzip: ["gzip;q=1.0", "br;q=1, GZIP ; Q=0.001", "*", "x-gzip", "identity;q=0.5, gzip;q=0.5", ["br", "gzip;q=1."]],
    identity: [undefined, "", "br", "gzip;q=0", "gzip;q=0.000, *", "*;q=0", "gzip;q=0.4, identity;q=0.5", "gzipped", "gzip;q=", "gzip;q=x"],
  };
  for (const path of ["/roomkeep/index.js", "/play/site/a.js"]) {
    for (const [coding, headers] of Object.entries(wishes)) {
      for (const header of headers) {
        const answer = await ask(t, daemon, "HEAD", path, { "Accept-Encoding": header });
        assert.deepEqual([codingOf(answer), answer.headers.get("vary")], [coding, "Accept-Encoding"], String(header));
      }
    }
  }
});

test("a crowd that asks for a game's file at once all get it packed, and no file stays open", async (t) => {
  const { daemon, web, get } = await serveSite(t, { "a.cjs": SCRIPT });
  for (const answer of await Promise.all(Array.from({ length: 20 }, () => get("a.cjs")))) {
    assert.deepEqual([codingOf(answer), answer.headers.get("content-type")], ["gzip", "text/javascript; charset=utf-8"]);
    assert.ok(answer.headers.get("content-length") < SCRIPT.length / 50);
    assert.equal(await answer.text(), SCRIPT);
  }
  assert.equal(holdsOpen(daemon, web), false);
});

test("the packed file has a tag of its own, follows each edit, and is never cut into parts", async (t) => {
  const { web, get } = await serveSite(t, { "a.js": SCRIPT });
  const tagOf = async (headers) => (await get("a.js", headers, "HEAD")).headers.get("etag");
  const tag = await tagOf();
  assert.notEqual(tag, await tagOf({ "Accept-Encoding": "identity" }));
  assert.equal((await get("a.js", { "If-None-Match": tag })).status, 304);
  const part = await get("a.js", { Range: "bytes=0-6" });
  assert.deepEqual([part.status, codingOf(part), await part.text()], [206, "identity", "console"]);

  // Some build tools give every file the same time.
  const texts = { "b.js": SCRIPT.replace("line", "LINE"), "c.js": SCRIPT.replace("well", "WELL") };
  writeFiles(web, { ...texts, "a.js": `${SCRIPT}//` });
  for (const name of Object.keys(texts)) utimesSync(join(web, name), 1, 1);
  for (const [name, text] of Object.entries(texts)) assert.equal(await (await get(name)).text(), text);
  assert.equal(await (await get("a.js", { "If-None-Match": tag })).text(), `${SCRIPT}//`);
});

test("what is small, packed already or random is sent as it is", async (t) => {
  const files = { "small.js": "a".repeat(1023), "a.png": SCRIPT, "noise.bin": randomBytes(200_000) };
  const { get } = await serveSite(t, files);
  for (const name of [...Object.keys(files), "noise.bin"]) {
    const answer = await get(name);
    assert.equal(codingOf(answer), "identity", name);
    assert.ok(Buffer.from(await answer.arrayBuffer()).equals(Buffer.from(files[name])), name);
  }
});

test("the loop runs while files are packed, and past 64 MiB of copies the rest go plain", async (t) => {
  // It packs to about 8 MiB.
  const level = Buffer.concat([randomBytes(8 * MIB), Buffer.alloc(2 * MIB)]);
  const { daemon, web, get } = await serveSite(t, { "level.bin": level, "a.js": SCRIPT });
  const codings = [];
  let answersMeanwhile = 0;
  for (let version = 1; version <= 8; version++) {
    utimesSync(join(web, "level.bin"), version, version);
    let answer;
    void get("level.bin", {}, "HEAD").then((head) => (answer = head));
    for (; !answer; answersMeanwhile++) await (await fetch(`${daemon.url}/healthz`)).text();
    codings.push(codingOf(answer));
  }
  assert.deepEqual(codings, [...Array(7).fill("gzip"), "identity"]);
  assert.ok(answersMeanwhile > 5 * codings.length, `${answersMeanwhile} answers`);
  assert.ok(level.equals(Buffer.from(await (await get("level.bin")).arrayBuffer())));
  assert.equal(codingOf(await get("a.js")), "gzip");
});

test("a stop in the middle of packing is clean", async (t) => {
  const { daemon, web, get } = await serveSite(t, { "level.txt": randomBytes(4 * MIB).toString("hex") });
  assert.equal(codingOf(await get("level.txt", {}, "HEAD")), "gzip");
  // One version follows another, so that the work outlasts any look at it.
  let asking = true;
  const asker = (async () => {
    for (let version = 1; asking; version++) {
      utimesSync(join(web, "level.txt"), version, version);
      await get("level.txt", {}, "HEAD").catch(() => (asking = false));
    }
  })();
  await eventually("the file being read", () => holdsOpen(daemon, web));
  assert.equal(await daemon.stop(), 0);
  await asker;
});
