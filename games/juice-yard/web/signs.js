// The yard's own HUD: the signs over its stations, the hint, and what it says and plays.
import { readCargo, watch } from "../../roomkeep/view.js";
import { basketOffer, countKept, nextStep } from "./hints.js";
import { chime } from "./sound.js";

/** @typedef {import("../../roomkeep/view.js").View} View */
/** @typedef {View["room"]} Room */

const EARNINGS_MS = 1100;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Room} room */
function describeOffer(room) {
  const offer = basketOffer(room);
  return offer ? `Carry ${room.find("shop").get("shop").slots} more: ${offer.price} coins` : "Sold out";
}

/** @param {Room} room */
function describeCrate(room) {
  const [all, hers] = [room.world.get("recovery")?.count ?? 0, countKept(room)];
  if (hers > 0) return `Lost and found: ${hers} kept for you`;
  return all > 0 ? `Lost and found: ${all}` : "Lost and found";
}

/** @param {View} view */
function addSigns(view) {
  const { room } = view;
  const order = () => (room.find("boat")?.has("voyage") ? undefined : room.find("boat")?.get("order"));
  const signs = {
    offer: () => describeOffer(room),
    lost: () => describeCrate(room),
    till: () => `${room.find("counter")?.get("till").price} coins a bottle`,
    "order-count": () => order() && `${order().wants - order().lacks} / ${order().wants}`,
    "order-price": () => order() && `${order().price} coins each\n${order().goldenPrice} for gold`,
  };
  for (const [id, read] of Object.entries(signs)) watch(room, read, (text) => (element(id).textContent = text));
  watch(room, order, (wanted) => (element("order").hidden = !wanted));
  void view.cargoImage("lime-juice").then((url) => url && element("order-picture").setAttribute("src", url));
}

/** @param {View} view */
function addHints(view) {
  const { room } = view;
  watch(
    room,
    () => nextStep(room),
    (step) => {
      element("hint").textContent = step?.words ?? "";
      view.goal = step && room.find(step.goal);
    },
  );
  // On an upright phone her thumbs and the way ahead are at the bottom.
  const upright = matchMedia("(orientation: portrait)");
  upright.onchange = () => (element("hint").slot = upright.matches ? "top" : "bottom");
  upright.onchange();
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
  addHints(view);
  floatEarnings(room);
  let lastPopMs = 0;
  room.on("cargo.moved", ({ from, to }) => {
    if ((from !== room.character && to !== room.character) || performance.now() - lastPopMs < 40) return;
    lastPopMs = performance.now();
    chime([5 + readCargo(room, room.character).length]);
  });
  room.on("boat.returned", ({ wants }) => view.toast(`The boat is back, and wants ${wants} bottles`));
  room.on("compost.tipped", ({ count }) => view.toast(count > 0 ? "Your limes are compost" : "You have no limes"));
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
