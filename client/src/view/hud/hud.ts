import type { View } from "../view.js";
import { type HudElement, part, StyledElement } from "./element.js";
import { Invite, Name } from "./friends.js";
import { AimStick, Buttons, Prompt, Stick } from "./inputs.js";
import { Label, Nameplates } from "./labels.js";
import { Toasts } from "./messages.js";
import { CargoCounters, Coins, ResourceBar } from "./meters.js";
import { Queue } from "./queue.js";
import { Notice, Status } from "./status.js";

/** What every HUD gets, by slot, unless the page has placed one itself. */
const standardParts = {
  "rk-nameplates": "",
  "rk-status": "",
  "rk-queue": "top",
  "rk-cargo-counters": "top",
  "rk-toasts": "top",
  "rk-stick": "bottom-left",
  "rk-aim-stick": "",
  "rk-prompt": "bottom-right",
  "rk-buttons": "bottom-right",
};

function slot(name: string): HTMLSlotElement {
  return Object.assign(document.createElement("slot"), { name });
}

/** `<rk-hud>`: lays its children over the game, each in its `slot`, and feeds the kit's elements. */
export class Hud extends StyledElement {
  /** The elements inside it that draw from the view. Each adds and removes itself. */
  readonly members = new Set<HudElement>();

  constructor() {
    super(`
      :host {
        position: absolute; inset: 0; overflow: hidden; pointer-events: none;
        -webkit-user-select: none; user-select: none; -webkit-tap-highlight-color: transparent;
        font: var(--rk-font, 700 16px/1.25 ui-rounded, system-ui, sans-serif); font-variant-numeric: tabular-nums;
      }
      .frame {
        position: absolute; display: flex; flex-direction: column; gap: 8px;
        inset: max(12px, env(safe-area-inset-top)) max(12px, env(safe-area-inset-right))
          max(16px, env(safe-area-inset-bottom)) max(12px, env(safe-area-inset-left));
      }
      .edge { display: grid; grid-template-columns: 1fr auto 1fr; gap: 8px; }
      /* On a low screen the top gives way, and the controls stay within reach. */
      .edge:first-child { min-height: 0; }
      .edge:last-child { flex: none; }
      .edge > div, .center { display: flex; flex-direction: column; align-items: center; gap: 8px; }
      .edge > :first-child { align-items: start; }
      .edge > :last-child { align-items: end; }
      .edge:last-child > div { justify-content: end; }
      .center { flex: 1; justify-content: center; }
      @media (max-width: 640px) {
        .edge { grid-template-columns: auto auto; }
        .top { grid-area: 2 / 1 / auto / span 2; }
        .bottom { grid-area: 1 / 1 / auto / span 2; }
      }
      ::slotted(:is(a, button, dialog, form, input, select)) { pointer-events: auto; }`);
    const area = (name: string) => part("div", name, slot(name));
    const edge = (side: string) => part("div", "edge", area(`${side}-left`), area(side), area(`${side}-right`));
    this.root.append(slot(""), part("div", "frame", edge("top"), area("center"), edge("bottom")));
  }

  /** Adds the standard parts that the page has left out, unless it has the attribute `bare`. */
  furnish(): void {
    if (this.hasAttribute("bare")) return;
    for (const [tag, name] of Object.entries(standardParts)) {
      if (!this.querySelector(tag)) this.append(Object.assign(document.createElement(tag), { slot: name }));
    }
  }

  advance(view: View): void {
    for (const member of this.members) member.advance(view);
  }

  stop(): void {
    for (const member of this.members) member.stop();
  }
}

/** `<rk-panel>`: a box in the HUD's own style, for a game's words and buttons. */
export class Panel extends StyledElement {
  constructor() {
    super(`
      :host { display: block; pointer-events: auto; }
      ::slotted(button) {
        font: inherit; border: 0; padding: 9px 14px; margin: 3px 0; border-radius: 10px; cursor: pointer;
        background: var(--rk-accent, #ffd447); color: var(--rk-accent-text, #3b2a05);
      }
      ::slotted(button:disabled) { opacity: 0.45; cursor: default; }`);
    this.root.append(part("div", "panel", slot("")));
  }
}

/** The HUD comes first, since the others look for it as they are upgraded. */
const elements = {
  "rk-hud": Hud,
  "rk-notice": Notice,
  "rk-panel": Panel,
  "rk-resource-bar": ResourceBar,
  "rk-cargo-counters": CargoCounters,
  "rk-coins": Coins,
  "rk-toasts": Toasts,
  "rk-status": Status,
  "rk-queue": Queue,
  "rk-prompt": Prompt,
  "rk-stick": Stick,
  "rk-aim-stick": AimStick,
  "rk-buttons": Buttons,
  "rk-label": Label,
  "rk-nameplates": Nameplates,
  "rk-name": Name,
  "rk-invite": Invite,
};

/** A tag that the page has defined already stays the page's own. */
export function defineElements(): void {
  for (const [tag, element] of Object.entries(elements)) {
    if (!customElements.get(tag)) customElements.define(tag, element);
  }
}
