// Each release's client library, against this build.
import assert from "node:assert/strict";
import test from "node:test";
import { connect, listRooms } from "../fixtures/v1-client.js";
import { WebSocket, eventually, fillHands, joinRoom, rideOut, startDaemon, undo } from "./harness.mjs";

test("the client of cf1c7e1 walks, carries, lists rooms and rides out a deploy", async (t) => {
  const daemon = await startDaemon(t);
  const player = await connect(`ws://127.0.0.1:${daemon.port}/rooms/orchard/main`, { WebSocket });
  undo(t, () => void player.leave().catch(() => {}));
  const friend = await joinRoom(t, daemon);
  const seenByFriend = await eventually("her character", () => friend.find(player.character.id));

  await fillHands(player);
  player.hold("move", { x: 0, y: 1 });
  await eventually("her walk, on both pages", () =>
    [player.character, seenByFriend].every((character) => Math.abs(character.get("transform").z) > 1),
  );
  player.hold("move", { x: 0, y: 0 });
  const listed = await listRooms(`${daemon.url}/rooms/orchard`);
  assert.deepEqual(listed.map(({ id, players }) => [id, players]), [["main", 2]]);

  await rideOut([player], () => daemon.restart());
  assert.equal((await player.send("countDurably", {})).carried, 5);
  assert.equal(player.character.get("carrier").items.length, 5);
});
