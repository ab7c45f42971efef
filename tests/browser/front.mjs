// A server in front of the daemon, through which a test closes a page's connection with any code, or cuts it.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { WebSocketServer } from "ws";
import { undo, WebSocket } from "../live/harness.mjs";

/** A close frame cannot carry these. */
const UNSENDABLE_CODES = [1005, 1006];

export async function startFront(t, daemon) {
  const links = new Set();
  const front = {
    /** While it is `[code, reason]`, each hello gets that close. */
    refusal: undefined,
    /** Closes each page's socket. The daemon sees a lost connection. */
    close(code, reason) {
      for (const page of links) page.close(code, reason);
    },
    /** As when a phone's network goes: the sockets end with no close frame, and no new one gets through. */
    cut() {
      front.isCut = true;
      for (const page of links) page.terminate();
    },
    isCut: false,
  };

  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const onward = request(daemon.url + url, { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });

  const sockets = new WebSocketServer({ server }).on("connection", (page, { url }) => {
    page.once("message", (hello) => {
      if (front.isCut) return page.terminate();
      if (front.refusal) return page.close(...front.refusal);
      const room = new WebSocket(daemon.url + url, page.protocol);
      links.add(page);
      room.on("open", () => room.send(hello));
      room.on("message", (bytes) => page.send(bytes));
      room.on("error", () => page.terminate());
      room.on("close", (code, reason) => (UNSENDABLE_CODES.includes(code) ? page.terminate() : page.close(code, reason)));
      page.on("message", (bytes) => room.send(bytes));
      page.on("close", () => (links.delete(page), room.terminate()));
    });
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  undo(t, () => {
    for (const page of sockets.clients) page.terminate();
    server.close().closeAllConnections();
  });
  return Object.assign(front, { url: `http://127.0.0.1:${server.address().port}` });
}
