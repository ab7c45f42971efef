// Every store in tests/fixtures was written by an earlier build, and must open whole.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { joinRoom, root, run, scratch, startDaemon } from "./harness.mjs";

const folder = join(root, "tests/fixtures");
const verify = async (store) => JSON.parse((await run(["verify", "--json", "--store", store])).stdout);

/** A restart may move carriers' goods to recovery, so those are compared as one heap. */
function withStacksHeaped(survey) {
  const { recovery, player, entities, ...rest } = structuredClone(survey);
  const heap = [...recovery, ...Object.values(player.carried)];
  delete player.carried;
  for (const { carrier } of Object.values(entities).filter((entity) => entity.carrier)) {
    heap.push(...Object.values(carrier.items));
    delete carrier.items;
  }
  return { ...rest, player, entities, heap: heap.map((good) => JSON.stringify(good)).sort() };
}

/** The build that wrote v1.db turned an empty list in a reply into a map. */
const withEmptyPagesAsList = (key, value) => (key === "pages" ? Object.values(value) : value);

// Found by what is expected of them, so that a missing store fails and is not passed over.
for (const expected of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
  const file = expected.replace(/json$/, "db");
  test(`${file} opens with every room, good and coin`, async (t) => {
    const { totals, rooms } = JSON.parse(readFileSync(join(folder, expected)), withEmptyPagesAsList);
    const store = join(scratch(t), file);
    copyFileSync(join(folder, file), store);
    assert.deepEqual(await verify(store), totals);

    const daemon = await startDaemon(t, { games: [join(folder, "attic")], store });
    for (const [room, { token, survey }] of Object.entries(rooms)) {
      const player = await joinRoom(t, daemon, { game: "attic", room, token });
      const found = await player.send("survey");
      assert.deepEqual(withStacksHeaped(found), withStacksHeaped(survey), room);
      await player.leave();
    }
    assert.equal(await daemon.stop(), 0);
    assert.deepEqual(await verify(store), totals);
  });
}

// The build that wrote v1.db made these, with players who crash, rejoin, cast and die.
for (const file of ["v1-first.rec", "v1-after-crash.rec"]) {
  test(`${file} replays, tick for tick`, async () => {
    const { code, stdout, stderr } = await run(["replay", join(folder, file)]);
    assert.equal(code, 0, stderr);
    const [, first, last] = /ticks (\d+) to (\d+) match/.exec(stdout);
    assert.ok(last - first > 30);
  });
}
