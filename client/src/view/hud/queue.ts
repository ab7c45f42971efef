import { watchQueue } from "../queue.js";
import type { View } from "../view.js";
import { HudElement, part, setShown, setText } from "./element.js";

const asClock = (seconds: number) => `${String(Math.floor(seconds / 60))}:${String(seconds % 60).padStart(2, "0")}`;

/** `<rk-queue label="Waiting for a match">`: that the player waits in a queue, and for how long. */
export class Queue extends HudElement {
  readonly #words = Object.assign(part("span", "words"), { role: "status" });
  readonly #time = Object.assign(part("span", "time"), { role: "timer" });

  constructor() {
    super(`
      .panel { display: flex; gap: 10px; }
      .time { color: var(--rk-accent, #ffd447); }`);
    this.root.append(part("div", "panel", this.#words, this.#time));
  }

  override connectedCallback(): void {
    super.connectedCallback();
    setShown(this, false);
  }

  protected override subscribe({ room }: View): (() => void)[] {
    return [
      watchQueue(room, (wait) => {
        setShown(this, wait !== undefined);
        setText(this.#words, wait ? (this.getAttribute("label") ?? "Waiting for a match") : "");
        setText(this.#time, wait ? asClock(wait.seconds) : "");
      }),
    ];
  }
}
