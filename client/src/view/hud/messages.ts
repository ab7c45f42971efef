/** The elements that tell the player something: toasts, and the state of her connection. */
import type { CloseCode, Entity, Room } from "../../index.js";
import { describeRefusal, type Refusal } from "../refusals.js";
import type { View } from "../view.js";
import { HudElement, part, setShown, setText, StyledElement } from "./element.js";

const TOAST_MS = 2600;
const TOASTS_MOST = 3;

const closeWords: Partial<Record<string, string>> = {
  "room-full": "This room is full.",
  replaced: "You are playing in another tab.",
  kicked: "You were removed from this room.",
  "bad-token": "Your sign-in is not valid.",
  "no-such-game": "This game is not hosted here.",
  damaged: "This room's save cannot be opened.",
  left: "You have left the room.",
  unreachable: "The server cannot be reached.",
} satisfies Partial<Record<CloseCode, string>>;

export function describeClose(code: string | undefined): string {
  return closeWords[code ?? ""] ?? `The connection was closed (${code ?? "unknown"}).`;
}

/** `<rk-toasts>`: her refusals, and what the page shows through `view.toast`. */
export class Toasts extends HudElement {
  readonly #list = part("div", "toasts");

  constructor() {
    super(`
      .toasts { display: flex; flex-direction: column; align-items: center; gap: 6px; }
      .toast { max-width: 86vw; text-align: center; overflow-wrap: anywhere; animation: rise 0.18s ease-out; }
      @keyframes rise { from { opacity: 0; translate: 0 8px; } }`);
    this.#list.role = "status";
    this.root.append(this.#list);
  }

  show(text: string): void {
    const toast = part("div", "toast panel", text);
    const others = [...this.#list.children].filter((each) => each.textContent !== text);
    for (const each of [...this.#list.children]) if (!others.slice(1 - TOASTS_MOST).includes(each)) each.remove();
    this.#list.append(toast);
    setTimeout(() => {
      toast.remove();
    }, TOAST_MS);
  }

  protected override subscribe({ room, options }: View): (() => void)[] {
    const tell = (whose: Entity, refusal: Refusal) => {
      const text = whose === room.character && (options.describeRefusal?.(refusal) ?? describeRefusal(room, refusal));
      if (text) this.show(text);
    };
    return [
      room.on("cargo.refused", (event) => {
        tell(event.carrier, event);
      }),
      room.on("room.moveRefused", ({ code }) => {
        this.show(code === "room-full" ? "That room is full" : "That room cannot be joined now");
      }),
      room.on("cast.refused", (event: Refusal & { caster: Entity }) => {
        tell(event.caster, event);
      }),
    ];
  }
}

/** `<rk-notice>`: a line across the page, which can offer a reload, and errors beneath it. */
export class Notice extends StyledElement {
  readonly #words = part("span", "words");
  readonly #retry = part("button", "retry", "Play here");
  readonly #banner = part("div", "banner panel", this.#words, this.#retry);
  readonly #errors = part("pre", "errors");

  constructor() {
    super(`
      :host {
        position: absolute; inset: 28% 12px auto; z-index: 2; display: grid; justify-items: center; gap: 10px;
        font: var(--rk-font, 700 16px/1.25 ui-rounded, system-ui, sans-serif); pointer-events: none;
      }
      .banner { display: flex; align-items: center; gap: 14px; padding: 12px 18px; }
      .retry { padding: 10px 16px; flex: none; }
      .errors {
        margin: 0; padding: 14px 16px; max-width: 860px; max-height: 50vh; overflow: auto; pointer-events: auto;
        font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; user-select: text;
        color: #ffe9e6; background: #4d1212f0; border-left: 5px solid #ff6b5e; border-radius: 8px;
      }`);
    this.#banner.role = this.#errors.role = "alert";
    this.#retry.addEventListener("click", () => {
      location.reload();
    });
    this.root.append(this.#banner, this.#errors);
    this.show({});
  }

  show({ words = "", retry = "", errors = "" }): void {
    for (const [element, text] of [
      [this.#words, words],
      [this.#retry, retry],
      [this.#errors, errors],
    ] as const) {
      setText(element, text);
      setShown(element, text !== "");
    }
    setShown(this.#banner, words !== "");
  }
}

function describeConnection(room: Room): { words?: string; retry?: string } {
  if (room.status === "reconnecting") return { words: "Reconnecting…" };
  if (room.status === "closed") {
    return { words: describeClose(room.closeCode), retry: room.closeCode === "replaced" ? "Play here" : "Try again" };
  }
  return room.paused ? { words: "Paused until the server can save again." } : {};
}

/** `<rk-status>`: a lost connection, a paused room, and in development the mistakes in its models. */
export class Status extends HudElement {
  readonly #notice = new Notice();

  constructor() {
    super("");
    this.#notice.setAttribute("exportparts", "banner, panel, words, retry, errors");
    this.root.append(this.#notice);
  }

  protected override refresh({ room, errors }: View): void {
    this.#notice.show({ ...describeConnection(room), errors: errors.join("\n\n") });
  }
}
