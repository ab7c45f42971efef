import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { eventually, joinRoom, run, scratch, startDaemon, undo } from "./harness.mjs";
import { countStore, killAndCount, market, seeded, startTraders, tradeOn } from "./traders.mjs";

const SMALL_DISK = ["-t", "tmpfs", "-o", "size=16m", "disk"];
const IN_NAMESPACE = ["--map-root-user", "--mount"];
const hasUserNamespaces = spawnSync("unshare", [...IN_NAMESPACE, "mount", ...SMALL_DISK, tmpdir()]).status === 0;

/**
 * A folder that is a disk of 16 MiB to a daemon under `wrapper`, or why there can be none. A mount in a
 * namespace ends with the daemon. A chroot allows no user namespaces, so there root mounts it directly.
 */
function smallDisk(t) {
  const folder = scratch(t);
  if (hasUserNamespaces) {
    const script = `mount ${SMALL_DISK.join(" ")} "$0" && exec "$@"`;
    return { folder, wrapper: ["unshare", ...IN_NAMESPACE, "sh", "-c", script, folder] };
  }
  if (spawnSync("mount", [...SMALL_DISK, folder]).status !== 0) {
    return { whyNot: "this user can neither mount a disk nor make a user namespace" };
  }
  undo(t, () => execFileSync("umount", [folder]));
  return { folder, wrapper: [] };
}

const readiness = async (daemon) => (await fetch(`${daemon.url}/readyz`)).status;

/** Plays while `fault` stops the store's writes, until the room pauses, and on after `mend`. */
async function playThrough(t, daemon, { fault, mend, logged }) {
  const player = await joinRoom(t, daemon);
  const hasty = await joinRoom(t, daemon, { sendTimeoutMs: 300 });
  await player.send("countDurably");
  fault();
  await player.send("stand", { x: 10 });
  let answered = false;
  const durable = player.send("countDurably").finally(() => (answered = true));
  await eventually("the room pausing", () => player.paused);
  assert.equal(await readiness(daemon), 503);
  assert.match(daemon.log, logged);
  assert.equal(answered, false);
  assert.equal(player.character.get("carrier").items.length, 5);
  // Commands that time out are still in the room's queue, and must not be followed by too many.
  for (let round = 0; round < 2; round++) {
    const sends = Array.from({ length: 60 }, () => hasty.send("count"));
    await Promise.all(sends.map((send) => assert.rejects(send, { code: "timeout" })));
  }

  mend();
  await durable;
  await eventually("the room going on", () => !player.paused);
  await eventually("the hasty one's next answer", () => hasty.send("count").catch(() => false));
  await eventually("the host being ready", async () => (await readiness(daemon)) === 200);
  const { pears, numbers, carried } = await player.send("countDurably");
  assert.deepEqual({ pears, numbers, carried }, { pears: 200, numbers: 200, carried: 5 });
  await player.send("stand", { x: -10 });
  await eventually("her selling", async () => (await player.send("countDurably")).coins === 15);
  return player;
}

describe("the daemon on a store that fails", { concurrency: true }, () => {
  test("kills in mid-trade duplicate nothing and lose nothing", async (t) => {
    const daemon = await startDaemon(t, { games: [market] });
    const traders = startTraders(t, daemon, 6);
    const random = seeded(1);
    for (let kill = 0; kill < 3; kill++) await killAndCount(daemon, traders, random);
  });

  test("a backup taken in mid-trade adds up", async (t) => {
    const daemon = await startDaemon(t, { games: [market] });
    const traders = startTraders(t, daemon, 6);
    for (let round = 0; round < 3; round++) {
      await tradeOn(traders);
      const before = traders.map(({ id, receipt }) => ({ id, receipt }));
      const backup = join(scratch(t), "backup.db");
      assert.equal((await run(["backup", backup, "--store", daemon.store])).code, 0);
      await countStore(backup, before);
    }
  });

  test("the count notices a player who is missing", async (t) => {
    const daemon = await startDaemon(t, { games: [market] });
    const traders = startTraders(t, daemon, 1);
    await tradeOn(traders);
    await traders[0].stop();
    await daemon.stop();
    await countStore(daemon.store, traders);
    await run(["erase", "market", "--player", traders[0].id, "--store", daemon.store]);
    await assert.rejects(countStore(daemon.store, traders), assert.AssertionError);
  });

  test("a full disk pauses rooms, and they go on with space", async (t) => {
    const { folder, wrapper, whyNot } = smallDisk(t);
    if (whyNot) return t.skip(whyNot);
    const daemon = await startDaemon(t, { wrapper, store: `${folder}/rooms.db` });
    const filler = `/proc/${daemon.pid}/root${folder}/filler`;
    await playThrough(t, daemon, {
      fault: () => assert.throws(() => writeFileSync(filler, Buffer.alloc(17 << 20)), /ENOSPC/),
      mend: () => rmSync(filler),
      logged: /the disk is full\. Free some space/,
    });
  });

  test("failed writes pause rooms, and what follows them outlives a kill", async (t) => {
    const daemon = await startDaemon(t);
    const player = await playThrough(t, daemon, {
      fault: () => daemon.limitFileSize(1),
      mend: () => daemon.limitFileSize("unlimited"),
      logged: /cannot write to \S+rooms\.db: File too large/,
    });
    await daemon.restart("SIGKILL");
    const { pears, numbers, coins, till } = await player.send("count");
    assert.deepEqual({ pears, numbers, coins, till }, { pears: 200, numbers: 200, coins: 15, till: 585 });
  });
});
