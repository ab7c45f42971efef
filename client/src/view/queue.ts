/** A player's wait for a match, as a page shows it. It draws nothing, so React's hooks use it too. */
import type { QueueWait, Room } from "../index.js";

const CHECK_MS = 200;

/**
 * Tells `listener` the wait, in whole seconds, now and whenever that changes. It counts on between the room's
 * updates, since a room where nothing moves sends none. Returns a function that stops it.
 */
export function watchQueue(room: Room, listener: (wait: QueueWait | undefined) => void): () => void {
  let heard = { tick: room.tick, atMs: performance.now() };
  let told: string | undefined;
  const check = () => {
    const { tick, queue, status } = room;
    if (tick !== heard.tick) heard = { tick, atMs: performance.now() };
    const sinceSeconds = (performance.now() - heard.atMs) / 1000;
    const wait = queue && status !== "closed" ? { ...queue, seconds: Math.floor(queue.seconds + sinceSeconds) } : undefined;
    const text = JSON.stringify([wait]);
    if (text === told) return;
    told = text;
    listener(wait);
  };
  check();
  const timer = setInterval(check, CHECK_MS);
  const stop = room.on("update", check);
  return () => {
    clearInterval(timer);
    stop();
  };
}
