import test from "node:test";
import { call, joinPost, owns, startPost } from "../live/backend.mjs";
import { expectText, openPage } from "./browser.mjs";

test("an operator reads an absent player, grants her coins, bans her and lifts the ban", async (t) => {
  const host = await startPost(t);
  const ann = await joinPost(t, host);
  await call(host, "POST", `/players/post/${ann.playerId}/mail`, { topic: "<b>unheard</b>" });
  await call(host, "POST", `/players/post/${ann.playerId}/mail`, { coins: 3 });
  await owns(ann, 3);
  await ann.leave();

  const page = await openPage(t, host.adminUrl);
  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  await page.getByRole("link", { name: "Players and letters" }).click();
  await expectText(page, "#failed", "<b>unheard</b>");
  await press("Return");
  await expectText(page, "#failed", "None");
  await page.getByLabel("Player's id").fill(ann.playerId);
  await press("Find");
  await expectText(page, "#save", "3");
  await page.getByLabel("Coins").fill("40");
  await press("Grant");
  await page.locator("#waiting").getByText("40", { exact: true }).waitFor();
  await page.getByLabel("Reason").fill("spam");
  await press("Ban");
  await expectText(page, "#save", "Banned for ever. spam");
  await press("Lift the ban");
  await page.locator("#lift:disabled").waitFor();
  await owns(await joinPost(t, host, { token: ann.token }), 43);
});
