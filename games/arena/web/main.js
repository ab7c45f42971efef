import { inviteLink, play, watch } from "../../roomkeep/view.js";
import { drawEffects, hangOver } from "./effects.js";
import { models } from "./models.js";

const view = await play({
  models,
  ground: false,
  camera: { offset: [0, 14, 11] },
  controls: { keys: { strike: "Space", sprint: "ShiftLeft" } },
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
    document.getElementById("friends")?.toggleAttribute("hidden", inPit);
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

const invite = /** @type {HTMLElement} */ (document.getElementById("invite"));
invite.addEventListener("click", async () => {
  invite.blur();
  try {
    await navigator.clipboard.writeText(inviteLink(room));
    view.toast("Link copied");
  } catch {
    prompt("Send a friend this link", inviteLink(room));
  }
});

room.on("arena.refused", (/** @type {{ text: string }} */ { text }) => view.toast(text));
room.on("arena.bought", (/** @type {{ name: string }} */ { name }) => view.toast(`You take the ${name}`));
