/** The mouse and a gamepad, for a game that has an aim. */
import { type Camera, Plane, Raycaster, Vector2, Vector3 } from "three";
import type { Controls } from "./controls.js";

/** The room launches from the middle of a body. */
const AIM_HEIGHT_METRES = 0.9;
const DEAD_SHARE = 0.2;

/** Buttons of the standard mapping: A, B, X, Y, both bumpers, the left trigger and the direction pad. */
const ACTION_BUTTONS = [0, 1, 2, 3, 4, 5, 6, 12, 13, 14, 15];
const FIRE_BUTTON = 7;
const INTERACT_BUTTON = 10;

export class Aiming {
  readonly #controls: Controls;
  readonly #raycaster = new Raycaster();
  /** On the canvas, from -1 to 1, while the mouse is what aims. */
  #mouse: Vector2 | undefined;
  #padButtons: boolean[] = [];
  #padSteers = false;
  #aimAtMouse: (() => void) | undefined;

  constructor(controls: Controls, canvas: HTMLElement, signal: AbortSignal) {
    this.#controls = controls;
    const follow = ({ pointerType, clientX, clientY }: PointerEvent) => {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      const at = new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
      this.#mouse = pointerType === "mouse" ? at : undefined;
    };
    const click = (event: PointerEvent) => {
      follow(event);
      if (!this.#mouse || event.button !== 0) return;
      this.#aimAtMouse?.();
      controls.fire(true);
    };
    canvas.addEventListener("pointermove", follow, { signal });
    canvas.addEventListener("pointerdown", click, { signal });
    addEventListener("pointerup", (event) => {
        if (event.pointerType === "mouse") controls.fire(false);
      }, { signal });
    addEventListener("blur", () => (this.#mouse = undefined), { signal });
  }

  /** Call it on each frame: the character moves under a mouse that lies still, and a gamepad sends no events. */
  advance(camera: Camera, feet: Vector3): void {
    this.#readGamepad();
    this.#aimAtMouse = () => {
      if (!this.#mouse) return;
      this.#raycaster.setFromCamera(this.#mouse, camera);
      const { ray } = this.#raycaster;
      const level = new Plane(new Vector3(0, 1, 0), -(feet.y + AIM_HEIGHT_METRES));
      const { x, z } = ray.intersectPlane(level, new Vector3())?.sub(feet) ?? ray.direction;
      this.#controls.aimAlong(x, z);
    };
    this.#aimAtMouse();
  }

  #readGamepad(): void {
    const controls = this.#controls;
    // Some browsers leave it out of a page that is not served over HTTPS.
    const pads = "getGamepads" in navigator ? navigator.getGamepads() : [];
    const pad = pads.find((each) => each?.mapping === "standard");
    const [moveX = 0, moveY = 0, aimX = 0, aimY = 0] = pad?.axes ?? [];
    const steers = Math.hypot(moveX, moveY) > DEAD_SHARE;
    if (steers) controls.steer(moveX, -moveY);
    else if (this.#padSteers) controls.steer(0, 0);
    this.#padSteers = steers;
    if (Math.hypot(aimX, aimY) > DEAD_SHARE) {
      this.#mouse = undefined;
      controls.aim(aimX, -aimY);
    }
    const earlier = this.#padButtons;
    this.#padButtons = pad?.buttons.map(({ pressed }) => pressed) ?? earlier.map(() => false);
    this.#padButtons.forEach((down, button) => {
      if (down === (earlier.at(button) ?? false)) return;
      const action = controls.actions.find((_, at) => ACTION_BUTTONS[at] === button);
      if (button === FIRE_BUTTON) controls.fire(down);
      else if (button === INTERACT_BUTTON && down) controls.interact();
      else if (action && down) controls.begin(action);
      else if (action) controls.end(action);
    });
  }
}
