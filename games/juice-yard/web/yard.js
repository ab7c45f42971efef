import { play } from "../../roomkeep/view.js";
import { addInvitation, recallName } from "./friends.js";
import { addIsland } from "./island.js";
import { models } from "./models.js";
import { addMotion } from "./motion.js";
import { addHud, describeRefusal } from "./signs.js";
import { setMuted } from "./sound.js";

const view = await play({
  models,
  describeRefusal,
  name: recallName(),
  ground: false,
  camera: { offset: [0, 13, 14], fieldOfView: 31 },
});
addIsland(view);
addMotion(view);
addHud(view);
addInvitation(view);

const sound = document.querySelector("#sound");
sound.addEventListener("click", () => {
  const mute = sound.ariaPressed === "true";
  sound.ariaPressed = String(!mute);
  setMuted(mute);
  sound.blur();
});

// For the browser's console.
globalThis.view = view;
