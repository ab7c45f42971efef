// The library at the end of sockets whose other side the test plays by hand.
import { decode, encode } from "@msgpack/msgpack";
import { connect } from "../../client/dist/index.js";
import { SimulatedClock } from "./clock.mjs";

const SPAWN_CHARACTER = [-2, 0, ["character", []]];

export function welcome(changes = {}) {
  const snapshot = [3, 0, ...SPAWN_CHARACTER, ...(changes.steps ?? [])];
  const numbers = { character: 1, tickRate: 60, sendRate: 20 };
  const tables = { traits: [], topics: [], words: [], inputs: [], scripts: {} };
  return [
    1,
    { playerId: "ann", token: "t", game: {}, ...numbers, ...tables, snapshot, ...changes },
  ];
}

/** Starts a `connect`, and answers its promise with the clock and every socket that it opens. */
export function dial(options = {}) {
  const clock = new SimulatedClock();
  const sockets = [];
  class Socket extends EventTarget {
    sent = [];
    closed = false;

    constructor(url) {
      super();
      Object.assign(this, { url, openedMs: clock.now() });
      sockets.push(this);
    }
    send(bytes) {
      this.sent.push(decode(bytes));
    }
    close() {
      this.closed = true;
    }
    fire(type, fields) {
      this.dispatchEvent(Object.assign(new Event(type), fields));
    }
    tell(message) {
      const bytes = message instanceof Uint8Array ? message : encode(message);
      this.fire("message", { data: Uint8Array.from(bytes).buffer });
    }
    accept(changes) {
      this.fire("open");
      this.tell(welcome(changes));
    }
    end(code, reason = "") {
      this.fire("close", { code, reason });
    }
  }
  const url = "ws://rooms.test/rooms/game/main";
  const joining = connect(url, { WebSocket: Socket, clock, predict: false, ...options });
  joining.catch(() => {});
  return { clock, sockets, joining };
}

/** A room that has had its welcome. */
export async function scripted(changes, options) {
  const { clock, sockets, joining } = dial(options);
  await clock.pass(0);
  sockets[0].accept(changes);
  return { clock, sockets, socket: sockets[0], room: await joining };
}
