// The daemon serves the view kit, so this page needs no build step.
import { play, sculpt, THREE } from "../../roomkeep/view.js";

const apple = () =>
  sculpt()
    .ball("#e8453c", 0.15)
    .box("#5d9c3f", [0.1, 0.02, 0.05], { at: [0.04, 0.16, 0] });

/** A store's goods show at its model's nodes `slot-0`, `slot-1` and so on. */
function tree() {
  const shape = sculpt()
    .cylinder("#8a5a3b", 0.22, 1.4, { at: [0, 0.7, 0] })
    .ball("#4f9d4a", 1, { at: [0, 2, 0] });
  const model = new THREE.Group().add(shape.mesh());
  for (let index = 0; index < 6; index++) {
    const slot = new THREE.Object3D();
    slot.name = `slot-${index}`;
    slot.position.setFromSphericalCoords(1, index % 2 ? 0.9 : 1.5, 0.5 * index - 1.2).y += 1.9;
    model.add(slot);
  }
  return model;
}

// An entity draws as the model named after its kind. One with no model gets a stand-in.
const view = await play({ models: { apple, tree } });

// For the browser's console: try view.room.character.get("wallet").
Object.assign(window, { view });
