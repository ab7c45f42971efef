/** Notices that a deploy has brought another version of the game than this page runs. */
import type { Room } from "../index.js";

/** The page, and the scripts and styles that it has loaded from its own site. */
function listOwnFiles(): string[] {
  const loaded = performance.getEntriesByType("resource").map(({ name }) => new URL(name));
  const code = loaded.filter(({ origin, pathname }) => origin === location.origin && /\.(m?js|css)$/.test(pathname));
  return [...new Set([location.href, ...code.map(String)])];
}

/** A file that cannot be read now is `undefined`. Its text is compared, since each host has ETags of its own. */
function readAll(urls: string[], cache: RequestCache): Promise<(string | undefined)[]> {
  const read = async (url: string) => {
    const response = await fetch(url, { cache });
    return response.ok ? response.text() : undefined;
  };
  return Promise.all(urls.map((url) => read(url).catch(() => undefined)));
}

/** Calls `tell` after a welcome at which game.json or the page's files differ. Returns its off switch. */
export function watchForUpdates(room: Room, tell: () => void): () => void {
  // In development the daemon reloads the page. One that is hosted elsewhere is not deployed with the game.
  const urls = room.development || !location.pathname.includes(`/play/${room.game.name}/`) ? [] : listOwnFiles();
  const running = readAll(urls, "force-cache");
  let { game } = room;
  const compareFiles = async () => {
    const [before, now] = [await running, await readAll(urls, "no-cache")];
    if (now.some((text, at) => text !== undefined && text !== (before[at] ?? text))) tell();
  };
  return room.on("update", () => {
    if (room.game === game) return;
    if (JSON.stringify(room.game) !== JSON.stringify(game)) tell();
    else void compareFiles();
    game = room.game;
  });
}
