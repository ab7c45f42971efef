// The yard's own HUD: the signs over its stations, the hint, and what it says and plays.
import { readCargo, watch } from "../../roomkeep/view.js";
import { chime } from "./sound.js";

/** @typedef {import("../../roomkeep/view.js").View} View */
/** @typedef {View["room"]} Room */

/** Hints stop once she has earned this much. */
const LEARNT_COINS = 30;
const EARNINGS_MS = 1100;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let hasCarried = false;

/** @param {Room} room */
function hint(room) {
  const { character } = room;
  if (character.get("wallet").coins >= LEARNT_COINS || character.get("basket").level > 0) return "";
  const carries = (/** @type {string} */ kind) => readCargo(room, character).some(({ cargo }) => cargo === kind);
  const holds = (/** @type {string} */ id) => readCargo(room, room.find(id)).length > 0;
  hasCarried ||= readCargo(room, character).length > 0;
  if (carries("lime")) return "Take your limes to the press";
  if (hasCarried && (holds("press") || (holds("spout") && !carries("lime-juice"))))
    return "Collect bottles at the spout";
  if (carries("lime-juice")) return "Sell at the counter, or load the boat";
  return matchMedia("(pointer: coarse)").matches
    ? "Drag to walk. Pick limes from a tree"
    : "Walk with WASD or the arrows. Pick limes with E";
}

/** @param {Room} room */
function offer(room) {
  const shop = room.find("shop")?.get("shop");
  const level = room.character.get("basket").level + 1;
  return shop && level <= shop.levels ? `Carry ${shop.slots} more: ${shop.price * level} coins` : "Sold out";
}

/** @param {Room} room */
function order(room) {
  const boat = room.find("boat");
  if (!boat || boat.get("voyage")) return "";
  const { wants, lacks } = boat.get("order");
  return `${wants - lacks} / ${wants}`;
}

/** @param {View} view */
function addSigns(view) {
  const { room } = view;
  const lost = () => room.world.get("recovery")?.count ?? 0;
  const signs = {
    hint: () => hint(room),
    offer: () => offer(room),
    "order-count": () => order(room),
    lost: () => (lost() > 0 ? `Lost and found: ${lost()}` : "Lost and found"),
    till: () => {
      const till = room.find("counter")?.get("till");
      return till ? `${till.price} coins a bottle` : "";
    },
  };
  for (const [id, read] of Object.entries(signs)) watch(room, read, (text) => (element(id).textContent = text));
  // On an upright phone her thumbs and the way ahead are at the bottom.
  const upright = matchMedia("(orientation: portrait)");
  upright.onchange = () => (element("hint").slot = upright.matches ? "top" : "bottom");
  upright.onchange();
  watch(room, signs["order-count"], (text) => (element("order").hidden = text === ""));
  void view.cargoImage("lime-juice").then((url) => url && element("order-picture").setAttribute("src", url));
}

/**
 * Coins that come in quick succession add up in one floating number.
 * @param {Room} room
 */
function floatEarnings(room) {
  const read = () => room.character.get("wallet").coins;
  let [coins, run, lastMs] = [read(), 0, 0];
  watch(room, read, (now) => {
    const gain = now - coins;
    coins = now;
    if (gain <= 0) return;
    run = performance.now() - lastMs < EARNINGS_MS ? run + gain : gain;
    lastMs = performance.now();
    element("earnings").textContent = `+${run}`;
    element("earnings").animate({ opacity: [1, 1, 0], translate: ["0 0", "0 -34px"] }, EARNINGS_MS);
    chime([23, 28]);
  });
}

/** @param {View} view */
export function addHud(view) {
  const { room } = view;
  addSigns(view);
  floatEarnings(room);
  let lastPopMs = 0;
  room.on("cargo.moved", ({ from, to }) => {
    if ((from !== room.character && to !== room.character) || performance.now() - lastPopMs < 40) return;
    lastPopMs = performance.now();
    chime([5 + readCargo(room, room.character).length]);
  });
  room.on("boat.returned", ({ wants }) => view.toast(`The boat is back, and wants ${wants} bottles`));
  room.on("basket.refused", ({ price }) =>
    view.toast(price ? `A bigger basket costs ${price} coins` : "Yours is the biggest there is"),
  );
  room.on("basket.bought", ({ capacity }) => {
    view.toast(`You can carry ${capacity} now!`);
    chime([12, 16, 19, 24]);
  });
}

/** @param {import("../../roomkeep/view.js").Refusal} refusal */
export function describeRefusal({ reason, station }) {
  if (reason === "carrier-full") return "Basket full";
  if (reason === "store-full") return "The press is full";
  if (reason === "empty" && station?.kind === "tree") return "The limes are still growing";
  // She stands in the press while she collects from its spout, so bottles there are no mistake.
  if (reason === "not-accepted") return station?.kind === "press" ? "" : "Press your limes into juice first";
  return undefined;
}
