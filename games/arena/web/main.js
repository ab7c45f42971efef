import { play, watch } from "../../roomkeep/view.js";
import { drawEffects, hangOver } from "./effects.js";
import { models } from "./models.js";

/** @import { Entity, Room } from "../../roomkeep/index.js" */

/**
 * @param {Entity} rack
 * @param {Room} room
 */
function gearOffer(rack, room) {
  const gear = rack.get("gear");
  if (!gear) return undefined;
  const owned = room.character.get("hero")?.gear[gear.name];
  return owned ? null : { command: "buy", price: gear.price, payload: { name: gear.name } };
}

const view = await play({
  models,
  ground: false,
  camera: { offset: [0, 14, 11] },
  guestNames: [
    ["Bold", "Grim", "Swift", "Wild", "Stout", "Keen"],
    ["Ash", "Flint", "Raven", "Thorn", "Ember", "Frost", "Oak", "Wren"],
  ],
  controls: { keys: { strike: "Space", sprint: "ShiftLeft" }, offer: gearOffer },
  modelOf: (entity) => entity.get("gear")?.name,
});
const { room } = view;
Object.assign(window, { view }); // For the console, and for tests.
drawEffects(view);

const grounds = { lobby: view.copyModel("lobby"), pit: view.copyModel("pit") };
view.scene.add(grounds.lobby, grounds.pit);

/** @type {HTMLElement[]} */
let priceTags = [];

function showPrices() {
  for (const tag of priceTags) tag.remove();
  const owned = room.character.get("hero")?.gear ?? {};
  priceTags = [...room.entities.values()].flatMap((rack) => {
    const gear = rack.get("gear");
    return gear
      ? hangOver(view, rack, "tag", `${gear.label}\n${owned[gear.name] ? "Yours" : `${gear.price} coins`}`)
      : [];
  });
}

watch(
  room,
  () => ({ inPit: room.world.get("scene")?.name === "pit", gear: room.character.get("hero")?.gear }),
  ({ inPit }) => {
    grounds.pit.visible = inPit;
    grounds.lobby.visible = !inPit;
    view.scene.background.set(inPit ? "#1b1622" : "#22364a");
    view.sun.color.set(inPit ? "#ffc48f" : "#fff1d6");
    for (const each of document.querySelectorAll("rk-name, rk-invite")) each.toggleAttribute("hidden", inPit);
    showPrices();
  },
);

function describeRound() {
  const round = room.world.get("round");
  const heroes = [...room.entities.values()].filter((entity) => entity.get("player")?.connected);
  switch (round?.phase) {
    case "starting":
      return `Into the pit in ${Math.max(1, Math.ceil(round.startsAt - room.tick / room.tickRate))}`;
    case "fighting":
      return `${round.kills < round.killsForBoss ? `Wolves ${round.kills} / ${round.killsForBoss}` : "Slay the alpha"} · Lives ${round.lives}`;
    case "won":
      return "The alpha is slain!";
    case "lost":
      return "The pack wins";
    default:
      if (heroes.length < 2) return "The pit needs two. Invite a friend, or open a second tab.";
      return `Gather in the gate: ${heroes.filter((hero) => hero.has("ready")).length} / ${heroes.length}`;
  }
}

const banner = /** @type {HTMLElement} */ (document.getElementById("round"));
watch(room, describeRound, (text) => (banner.textContent = text));

room.on("arena.bought", (/** @type {{ name: string }} */ { name }) => view.toast(`You take the ${name}`));
