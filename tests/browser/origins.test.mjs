// A page on one host that uses another, as Chromium judges it.
import assert from "node:assert/strict";
import test from "node:test";
import { scratch, startDaemon } from "../live/harness.mjs";
import { openPage } from "./browser.mjs";

test("another site's page may send its own headers, and read when to retry", async (t) => {
  const site = scratch(t, { "game.json": { name: "site" }, "web/index.html": "<p>home" });
  const home = await startDaemon(t, { games: [site] });
  const flags = ["--allow-origin", home.url, "--trust-proxy", "127.0.0.1", "--max-joins-per-minute", "1"];
  const other = await startDaemon(t, { games: [site], flags });
  const page = await openPage(t, `${home.url}/play/site/`);

  const answers = await page.evaluate(async (url) => {
    const headers = { "X-Forwarded-For": "192.0.2.1", traceparent: "00-1", Authorization: "Bearer a" };
    const results = [];
    for (const path of ["/rooms/site", "/rooms/site", "/play/site/", "/roomkeep/predict.wasm"]) {
      const answer = await fetch(url + path, { headers });
      results.push([answer.status, answer.headers.get("Retry-After"), answer.headers.has("ETag")]);
    }
    return results;
  }, other.url);
  assert.deepEqual(answers, [[200, null, false], [429, "60", false], [200, null, true], [200, null, true]]);
  page.complaints = page.complaints.filter((each) => each !== `host: 127.0.0.1:${other.port}` && !each.includes("429"));
});
