// Every store in tests/fixtures was written by an earlier build, and must open whole.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { joinRoom, root, run, scratch, startDaemon } from "./harness.mjs";

const folder = join(root, "tests/fixtures");
const verify = async (store) => JSON.parse((await run(["verify", "--json", "--store", store])).stdout);

/** Unless her room was handed over, what she carried has gone to recovery. */
function withStackInRecovery({ recovery, player, ...rest }) {
  const carried = Object.values(player.carried);
  return { ...rest, recovery: [...recovery, ...carried], player: { ...player, carried: [] } };
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".db"))) {
  test(`${file} opens with every room, good and coin`, async (t) => {
    const { totals, rooms } = JSON.parse(readFileSync(join(folder, file.replace(/db$/, "json"))));
    const store = join(scratch(t), file);
    copyFileSync(join(folder, file), store);
    assert.deepEqual(await verify(store), totals);

    const daemon = await startDaemon(t, { games: [join(folder, "attic")], store });
    for (const [room, { token, survey }] of Object.entries(rooms)) {
      const player = await joinRoom(t, daemon, { game: "attic", room, token });
      const found = await player.send("survey");
      assert.deepEqual(withStackInRecovery(found), withStackInRecovery(survey), room);
      await player.leave();
    }
    assert.equal(await daemon.stop(), 0);
    assert.deepEqual(await verify(store), totals);
  });
}
