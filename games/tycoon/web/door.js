// Whose diner this is, and the buttons that lead to another.
import { watch } from "../../roomkeep/view.js";

/** @import { View } from "../../roomkeep/view.js" */

/** @param {string} selector */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {View} view */
export function showDoor(view) {
  const { room } = view;
  const isOwner = () => room.owner === room.playerId;

  const read = () => ({
    "#home": !isOwner(),
    "#shared": isOwner(),
    "#lock": isOwner() && room.world.has("door"),
    "rk-invite": isOwner() || !room.owner,
  });
  watch(room, read, (shown) => {
    for (const [selector, show] of Object.entries(shown)) element(selector).hidden = !show;
  });

  for (const [selector, send] of Object.entries({
    "#home": () => room.send("travel", { shared: false }),
    "#shared": () => room.send("travel", { shared: true }),
    "#lock": () => room.send("lock", {}),
  })) {
    element(selector).onclick = () => {
      element(selector).blur();
      // Only a second tap, or a lost connection, can fail. The HUD shows the latter.
      send().catch(() => undefined);
    };
  }

  const greet = () => {
    if (isOwner()) view.toast("This is your own diner");
    else view.toast(room.owner ? "You are visiting a friend's diner" : "This diner is shared by all who come");
  };
  greet();
  room.on("room.entered", greet);
}
