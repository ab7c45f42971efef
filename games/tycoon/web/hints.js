// What is for sale, and what a player should do next. A hint's words and the guide's path come from one step.
import { readCargo } from "../../roomkeep/view.js";

/** @import { Room } from "../../roomkeep/index.js" */

/**
 * The next worker, or null when the diner is fully staffed.
 * @param {Room} room
 */
export function hireOffer(room) {
  const office = room.find("office")?.get("office");
  const price = office?.wages[office.hired];
  return price ? { command: "hire", price: Number(price), payload: { worker: office.hired + 1 } } : null;
}

/**
 * The next level, or null when it is sold out.
 * @param {Room} room
 * @param {"tray" | "shoes"} name
 */
export function upgradeOffer(room, name) {
  const level = (room.character.get("upgrades")?.[name] ?? 0) + 1;
  const price = room.find("office")?.get("catalogue")?.[name][level - 1];
  return price ? { command: "upgrade", price: Number(price), payload: { name, level } } : null;
}

/**
 * Hints end with the first worker. `goal` is an entry's id.
 * @param {Room} room
 * @returns {{ words: string, goal: string } | undefined}
 */
export function nextStep(room) {
  const hire = hireOffer(room);
  if (hire?.payload.worker !== 1) return undefined;
  const food = readCargo(room, room.character).at(0)?.cargo;
  const shelved = readCargo(room, room.find("counter")).filter(({ cargo }) => cargo === food).length;
  const shelfIsFull = shelved >= (room.find("counter")?.get("menu")?.shelf ?? 0);
  if ((room.character.get("wallet")?.coins ?? 0) >= hire.price)
    return { words: "Hire a worker at the desk", goal: "office" };
  if (food && !shelfIsFull) return { words: "Put the food on the counter", goal: "counter" };
  if (room.find("till")?.get("wallet")?.coins) return { words: "Collect your coins at the till", goal: "till" };
  if (food) return { words: "That shelf is full. Wait, or empty your tray in the bin", goal: "bin" };
  if (room.world.get("recovery")?.count) return { words: "Fetch the food from the trolley", goal: "lost-and-found" };
  return { words: "Take burgers from the grill", goal: "grill" };
}
