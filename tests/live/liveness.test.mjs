// These wait out real time limits, so they run side by side.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually, joinRoom, scratch, startDaemon } from "./harness.mjs";
import { carryAsRaw, clientFrame, closeFrame, dial, greet, messageFrame, upgrade } from "./raw.mjs";

const [INPUT, COMMAND] = [2, 7];
const closes = (daemon, reason) => daemon.metric(`roomkeep_closes_total{reason="${reason}"}`);
const pingsTo = (peer) => peer.frames.filter(({ kind }) => kind === "ping").length;

describe("liveness", { concurrency: true }, () => {
  test("a hidden tab, which only answers pings, keeps its stack and stops walking", async (t) => {
    const daemon = await startDaemon(t, { admin: true });
    const watcher = await joinRoom(t, daemon);
    const [tab, silent] = [await greet(t, daemon), await greet(t, daemon)];
    silent.answersPings = false;
    const her = () =>
      [...watcher.entities.values()].find((each) => each.get("player")?.id === tab.welcome.playerId);
    tab.write(messageFrame(COMMAND, 1, 0, "stand", { x: 10 }));
    await eventually("a full stack", () => her()?.get("carrier").items.length === 5);
    tab.write(messageFrame(INPUT, 0, 0, 1, 0, []));

    await eventually("the silent one's end", () => silent.ended);
    assert.equal(await closes(daemon, "silent"), 1);
    assert.ok(pingsTo(silent) < 10, "there is a ping each second after 4 s, so 10 would be 15 s");
    const pings = pingsTo(tab);
    await eventually("the tab outlasting it", () => pingsTo(tab) > pings);
    assert.equal(tab.ended, false);
    assert.deepEqual([her().get("player").connected, her().get("carrier").items.length], [true, 5]);
    const { x } = her().get("transform");
    assert.ok(x > 10 && x < 20, `she walked to ${x}`);
  });

  /** Answers the ticks from a tab's close until its drop, as a watcher counts them. */
  async function ticksUntilDrop(t, code, asleep) {
    const daemon = await startDaemon(t);
    const watcher = await joinRoom(t, daemon);
    const { tab, her } = await carryAsRaw(t, daemon, watcher);
    const dropped = new Promise((resolve) => watcher.on("player.dropped", () => resolve(watcher.tick)));
    await tab.pinged();
    await watcher.send("count");
    const { tick } = watcher;
    tab.write(Buffer.concat([...(asleep ? [] : [messageFrame(INPUT, 0, 0, 0, 0, [])]), closeFrame(code)]));
    const ticks = (await dropped) - tick;
    assert.equal(her.get("carrier").items.length, 0);
    return ticks;
  }

  test("a tab that wakes and never resumes drops after 10 s, and any other close at once", async (t) => {
    const cases = [[1001, true], [1001, false], [1000, true]];
    const ticks = await Promise.all(cases.map(([code, asleep]) => ticksUntilDrop(t, code, asleep)));
    assert.deepEqual(ticks.map((count) => count >= 600), [true, false, false], String(ticks));
  });

  test("a cut with no close frame is a drop: at once, or after 10 s behind a proxy", async (t) => {
    const forwarded = { "X-Forwarded-For": "192.0.2.1" };
    const named = ["--trust-proxy", "127.0.0.1"];
    const cases = [[named, forwarded], [[], forwarded], [named, {}], [[], {}]];
    const waited = cases.map(async ([flags, headers]) => {
      const daemon = await startDaemon(t, { flags });
      const watcher = await joinRoom(t, daemon);
      const { tab } = await carryAsRaw(t, daemon, watcher, { headers });
      const { tick } = watcher;
      let droppedAt;
      watcher.on("player.dropped", () => (droppedAt = watcher.tick));
      tab.socket.destroy();
      await eventually("her drop", () => droppedAt);
      assert.equal((await watcher.send("count")).recovery, 5);
      return droppedAt - tick >= 600;
    });
    assert.deepEqual(await Promise.all(waited), [true, true, false, false]);
  });

  test("a socket that never says hello is closed by name, and then cut", async (t) => {
    const peer = await upgrade(t, await startDaemon(t));
    assert.equal((await peer.closed()).reason, "bad-message: no hello in time");
    await eventually("its end", () => peer.ended);
  });

  test("a request that trickles in without end is cut", async (t) => {
    const peer = await dial(t, await startDaemon(t));
    peer.write("GET / HTTP/1.1\r\nSlow: ");
    await eventually("its end", () => peer.write("z") ?? peer.ended);
    assert.equal(peer.unread.length, 0);
  });

  test("a flood of pings is too fast", async (t) => {
    const peer = await greet(t, await startDaemon(t));
    const ping = clientFrame(Buffer.alloc(100), { kind: "ping" });
    peer.write(Buffer.concat(Array(5000).fill(ping)));
    assert.equal((await peer.closed()).name, "too-fast");
  });

  const LOUD_GAME = {
    "game.json": { name: "orchard", commands: { shout: {} } },
    "rules.lua": `game.command("shout", function() return string.rep("a", 60000) end)`,
  };

  test("a reader that falls behind gets every byte in order, and its close after them", async (t) => {
    const daemon = await startDaemon(t, { games: [scratch(t, LOUD_GAME)], admin: true });
    const peer = await greet(t, daemon);
    peer.socket.pause();
    for (let number = 1; number <= 12; number++) {
      const before = await daemon.metric("roomkeep_sent_bytes_total");
      peer.write(messageFrame(COMMAND, number, number - 1, "shout", {}));
      peer.write(messageFrame(INPUT, 0, number, 0, 0, []));
      await eventually("its answer", async () => {
        return (await daemon.metric("roomkeep_sent_bytes_total")) > before + 60000;
      });
    }
    peer.write(messageFrame(99));
    await eventually("the refusal", () => closes(daemon, "bad-message"));
    peer.socket.resume();
    assert.equal((await peer.closed()).code, 4000);
    const whole = peer.frames.filter(({ payload }) => payload.includes("a".repeat(60000)));
    assert.equal(whole.length, 12);
  });

  test("a reader that never reads, and claims that it has, is cut and slows no one", async (t) => {
    const daemon = await startDaemon(t, { games: [scratch(t, LOUD_GAME)], admin: true });
    const bystander = await joinRoom(t, daemon);
    const peer = await greet(t, daemon);
    peer.socket.pause();
    let number = 0;
    await eventually("the cut", async () => {
      peer.write(messageFrame(COMMAND, ++number, number - 1, "shout", {}));
      peer.write(messageFrame(INPUT, 0, number, 0, 0, []));
      assert.equal((await bystander.send("shout", {})).length, 60000);
      return closes(daemon, "stalled");
    });
    assert.ok(number * 60000 < 8 * 2 ** 20, `it took ${number} answers`);
  });
});
