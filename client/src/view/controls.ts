import type { Entity, Room } from "../index.js";
import type { Offer, Purchases } from "./purchases.js";
import { asWords, findInteraction, findNearestFoe } from "./reads.js";
import { settingsOf } from "./settings.js";

export interface ControlOptions {
  /** A `KeyboardEvent.code` for an input or an ability, by its name. The rest get 1, 2, 3 and so on. */
  keys?: Partial<Record<string, string>>;
  /** The words on its button, by its name. `false` leaves it with no button and no key. */
  labels?: Partial<Record<string, string | false>>;
  /** The input or ability that a click, the right trigger, or letting go of the aiming stick sets off. */
  fires?: string;
  /** Whom an ability that has a range is cast at. By default, the nearest living thing that is no player. */
  target?: (ability: string) => Entity | undefined;
  /** What a press on an entity buys: `null` when it is sold out, and `undefined` for a plain press. */
  offer?: (entity: Entity, room: Room) => Offer | null | undefined;
}

/** One of the game's inputs or abilities, with its button and its key. */
export interface Action {
  name: string;
  type: "press" | "hold" | "ability";
  label: string;
  key: string;
}

const INTERACT_KEYS = ["KeyE", "Space"];
const WALK_KEYS: Partial<Record<string, [number, number]>> = {
  KeyW: [0, 1],
  KeyA: [-1, 0],
  KeyS: [0, -1],
  KeyD: [1, 0],
  ArrowUp: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, -1],
  ArrowRight: [1, 0],
};

/** A thumb never holds still, and each change is a message. */
const STICK_STEPS = 20;
const AIM_STEPS = 200;

function listActions(room: Room, { keys = {}, labels = {} }: ControlOptions): Action[] {
  const { inputs = {}, abilities = {}, character, scenes = {} } = settingsOf(room);
  const lists = [character, ...Object.values(scenes).map((scene) => scene.character)].map((each) => each?.abilities);
  const hers = lists.some(Boolean) ? new Set(lists.flatMap((list) => list ?? [])) : Object.keys(abilities);
  const named: [string, Action["type"]][] = [];
  for (const [name, type] of Object.entries(inputs)) if (type !== "aim") named.push([name, type]);
  for (const name of hers) named.push([name, "ability"]);
  let digit = 0;
  return named.flatMap(([name, type]) => {
    const label = labels[name] ?? asWords(name);
    return label === false ? [] : { name, type, label, key: keys[name] ?? `Digit${String(++digit)}` };
  });
}

/** Keys that a field, a dialog or a focused button has a use for are not the game's. */
function isForThePage(event: KeyboardEvent): boolean {
  const target = event.composedPath().at(0);
  if (event.ctrlKey || event.metaKey || event.altKey) return true;
  if (!(target instanceof HTMLElement)) return false;
  if (target.isContentEditable || target.closest("input, textarea, select, dialog")) return true;
  return ["Space", "Enter"].includes(event.code) && target.matches("button, a, summary");
}

/** Turns the keyboard, the stick and the buttons into the room's inputs. */
export class Controls {
  readonly actions: readonly Action[];
  /** The name of the game's first input of the kind "aim", if it has one. */
  readonly aimInput: string | undefined;
  readonly #fired: Action | undefined;
  readonly #room: Room;
  readonly #options: ControlOptions;
  readonly #purchases: Purchases;
  readonly #keysDown = new Set<string>();
  readonly #held = new Set<Action>();
  #stick = { x: 0, y: 0 };
  #sent = { x: 0, y: 0 };
  #heading = 0;
  #shown: { entity: Entity; offer: Offer } | undefined;

  constructor(room: Room, options: ControlOptions, purchases: Purchases) {
    this.#purchases = purchases;
    this.#room = room;
    this.#options = options;
    this.actions = listActions(room, options);
    this.aimInput = Object.entries(settingsOf(room).inputs ?? {}).find(([, type]) => type === "aim")?.[0];
    this.#fired = listActions(room, {}).find(({ name }) => name === options.fires);
  }

  /** Follows the keyboard until `signal` aborts. */
  listen(signal: AbortSignal): void {
    addEventListener("keydown", this.#keyDown, { signal });
    addEventListener("keyup", this.#keyUp, { signal });
    // A key that is let go in another window sends no event here.
    addEventListener("blur", this.releaseAll, { signal });
    document.addEventListener("visibilitychange", this.releaseAll, { signal });
    signal.addEventListener("abort", this.releaseAll);
  }

  /** The camera's yaw, so that up on the screen is away from it. */
  set heading(radians: number) {
    if (Math.abs(radians - this.#heading) < 0.01) return;
    this.#heading = radians;
    this.#sendMove();
  }

  /** Sets the stick: x to the right and y up the screen, each from -1 to 1. */
  steer(x: number, y: number): void {
    this.#stick = { x: Math.round(x * STICK_STEPS) / STICK_STEPS, y: Math.round(y * STICK_STEPS) / STICK_STEPS };
    this.#sendMove();
  }

  /** Aims by a stick: x to the right and y up the screen. The aim stays until the next. */
  aim(x: number, y: number): void {
    const [sin, cos] = [Math.sin(this.#heading), Math.cos(this.#heading)];
    this.aimAlong(x * cos - y * sin, -(x * sin + y * cos));
  }

  /** Aims along the ground, in the world's axes. */
  aimAlong(x: number, z: number): void {
    const length = Math.hypot(x, z) || 1;
    const round = (part: number) => Math.round((part / length) * AIM_STEPS) / AIM_STEPS;
    if (this.aimInput) this.#room.hold(this.aimInput, { x: round(x), y: round(-z) });
  }

  /** Begins or ends the action that the option `fires` names. */
  fire(down: boolean): void {
    if (this.#fired && down) this.begin(this.#fired);
    else if (this.#fired) this.end(this.#fired);
  }

  /** Returns the prompt's words for now. A press buys at the price in them, even if that has changed since. */
  showPrompt(): string | undefined {
    const { entity, prompt, offer } = this.#findPress() ?? {};
    this.#shown = entity && offer && { entity, offer };
    return offer ? `${prompt ?? ""} · ${offer.price.toLocaleString()}` : prompt;
  }

  /** Presses on what the prompt shows, if anything. */
  interact(): void {
    const found = this.#findPress();
    if (!found) return;
    const offer = this.#shown?.entity === found.entity ? this.#shown.offer : found.offer;
    if (offer) void this.#purchases.buy(offer);
    else this.#room.interact(found.entity);
  }

  #findPress(): { entity: Entity; prompt: string; offer: Offer | undefined } | undefined {
    const offerAt = (entity: Entity) => this.#options.offer?.(entity, this.#room);
    const found = findInteraction(this.#room, (entity) => offerAt(entity) !== null);
    return found && { ...found, offer: offerAt(found.entity) ?? undefined };
  }

  begin(action: Action): void {
    if (action.type === "press") {
      this.#room.press(action.name);
    } else if (action.type === "hold") {
      this.#held.add(action);
      this.#room.hold(action.name, true);
    } else {
      const aimed = settingsOf(this.#room).abilities?.[action.name]?.range;
      const choose = this.#options.target ?? (() => findNearestFoe(this.#room));
      this.#room.cast(action.name, aimed ? choose(action.name) : undefined);
    }
  }

  end(action: Action): void {
    if (this.#held.delete(action)) this.#room.hold(action.name, false);
  }

  readonly releaseAll = (): void => {
    this.#keysDown.clear();
    for (const action of this.#held) this.end(action);
    this.steer(0, 0);
    this.aimAlong(0, 0);
  };

  readonly #keyDown = (event: KeyboardEvent): void => {
    const action = this.actions.find(({ key }) => key === event.code);
    if (isForThePage(event) || !(action ?? WALK_KEYS[event.code] ?? INTERACT_KEYS.includes(event.code))) return;
    event.preventDefault();
    if (event.repeat && !WALK_KEYS[event.code]) return;
    if (action) this.begin(action);
    else if (INTERACT_KEYS.includes(event.code)) this.interact();
    else this.#keysDown.add(event.code);
    this.#sendMove();
  };

  readonly #keyUp = ({ code }: KeyboardEvent): void => {
    for (const action of this.actions) if (action.key === code) this.end(action);
    this.#keysDown.delete(code);
    this.#sendMove();
  };

  #sendMove(): void {
    let { x, y } = this.#stick;
    for (const code of this.#keysDown) {
      x += WALK_KEYS[code]?.[0] ?? 0;
      y += WALK_KEYS[code]?.[1] ?? 0;
    }
    const length = Math.max(1, Math.hypot(x, y));
    const [sin, cos] = [Math.sin(this.#heading) / length, Math.cos(this.#heading) / length];
    const move = { x: x * cos - y * sin, y: x * sin + y * cos };
    if (move.x === this.#sent.x && move.y === this.#sent.y) return;
    this.#sent = move;
    this.#room.hold("move", move);
  }
}
