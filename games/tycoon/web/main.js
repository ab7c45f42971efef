import { play, readCargoDisplayName, watch } from "../../roomkeep/view.js";
import { models } from "./models.js";

/** @import { Entity } from "../../roomkeep/index.js" */

const view = await play({
  models,
  ground: false,
  camera: { offset: [0, 13, 11] },
  modelOf: (entity) => (entity.get("cargoStation")?.enabled === false ? "locked" : undefined),
});
const { room } = view;
Object.assign(window, { view }); // For the console, and for tests.
view.scene.add(view.copyModel("diner"));

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Keeps an element's text up to date.
 * @param {string} id
 * @param {() => string} read
 */
const caption = (id, read) => watch(room, read, (text) => (element(id).textContent = text));

for (const id of ["grill-pad", "fryer-pad"]) {
  caption(id, () => {
    const pad = room.find(id)?.get("pad");
    return pad ? `${pad.label} · ${pad.price - pad.paid}` : "";
  });
}

caption("till", () => {
  const coins = room.find("till")?.get("wallet")?.coins;
  return coins ? `${coins} coins to collect` : "";
});

caption("office", () => {
  const office = room.find("office")?.get("office");
  const wage = office?.wages[office.hired];
  return wage ? `Worker · ${wage}` : "Fully staffed";
});

/** @param {Entity} entity */
const isFirstInLine = (entity) => entity.get("customer")?.slot === 1 && entity.get("customer")?.state === "waiting";
const firstInLine = () => [...room.entities.values()].find(isFirstInLine);

watch(
  room,
  () => firstInLine()?.id ?? "none",
  (id) => element("customer").setAttribute("entity", id),
);
caption("order", () => {
  const order = firstInLine()?.get("customer");
  return order ? `${order.count} × ${readCargoDisplayName(room, order.wants)}` : "";
});

for (const [name, words] of /** @type {const} */ ([
  ["tray", "Bigger tray"],
  ["shoes", "Faster shoes"],
])) {
  const price = () =>
    Number(room.find("office")?.get("catalogue")?.[name][room.character.get("upgrades")?.[name] ?? 0]);
  const canPay = () => price() <= (room.character.get("wallet")?.coins ?? 0);
  caption(name, () => (price() ? `${words} · ${price()}` : `${words} ✓`));
  watch(room, canPay, (can) => element(name).toggleAttribute("disabled", !can));
  element(name).addEventListener("click", async () => {
    element(name).blur();
    // The command is durable, so by the time of this reply the upgrade is on disk.
    const reply = /** @type {{ level?: number }} */ (await room.send("upgrade", { name }).catch(() => ({})));
    view.toast(reply.level ? `${words}: level ${reply.level}` : "That did not go through");
  });
}

room.on("diner.collected", (/** @type {{ coins: number }} */ { coins }) => view.toast(`+${coins} coins`));
room.on("diner.short", (/** @type {{ price: number }} */ { price }) => view.toast(`You need ${price} coins`));
room.on("diner.unlocked", (/** @type {{ label: string }} */ { label }) => view.toast(`${label} is open`));
room.on("diner.hired", () => view.toast("A worker starts her shift"));

const awayCoins = room.world.get("diner")?.awayCoins;
view.toast(
  awayCoins ? `Your workers put ${awayCoins} coins in the till` : "Take burgers from the grill to the counter",
);

view.onFrame(() => {
  for (const body of view.bodies) {
    const head = body.entity.has("worker") && body.findSocket("head");
    if (head && head.children.length === 0) head.add(view.copyModel("hat"));
  }
});
