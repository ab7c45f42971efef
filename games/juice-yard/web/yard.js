import { play } from "../../roomkeep/view.js";
import { basketOffer } from "./hints.js";
import { addIsland } from "./island.js";
import { models } from "./models.js";
import { addMotion } from "./motion.js";
import { addHud, describeRefusal } from "./signs.js";
import { addMuteButton } from "./sound.js";

const view = await play({
  models,
  describeRefusal,
  guestNames: [
    ["Zesty", "Sunny", "Fizzy", "Tangy", "Breezy", "Minty", "Peppy", "Jolly"],
    ["Otter", "Gecko", "Puffin", "Crab", "Toucan", "Turtle", "Lemur", "Seal"],
  ],
  controls: { offer: (entity, room) => (entity.has("shop") ? basketOffer(room) : undefined) },
  ground: false,
  camera: { offset: [0, 13, 14], fieldOfView: 31 },
});
addIsland(view);
addMotion(view);
addHud(view);
addMuteButton(document.querySelector("#sound"));

// For the browser's console.
globalThis.view = view;
