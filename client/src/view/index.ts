/** The view kit: a room drawn with three.js, with its HUD and controls. docs/view.md is its manual. */

/** The three.js that the kit draws with, so that a page needs no copy of its own. */
export * as THREE from "three";

export { inviteLink, joinRoom, type JoinOptions, play } from "./play.js";
export { createView, type Frame, type View, type ViewOptions } from "./view.js";
export type { Action, ControlOptions, Controls } from "./controls.js";
export type { Offer } from "./purchases.js";
export type { Return } from "./returns.js";

export type { Body, ModelChooser } from "./scene/bodies.js";
export type { BoneNames } from "./scene/bones.js";
export type { ClipNames } from "./scene/clips.js";
export type { ModelFile, ModelSource } from "./scene/models.js";
export { PaceMeter, type Quality } from "./scene/quality.js";
export { colorFor, type PartOptions, sculpt, type Sculpture, type Triple } from "./scene/sculpt.js";
export { type HumanoidSocket, humanoidSockets } from "./scene/sockets.js";
export type { CameraOptions } from "./scene/stage.js";

export type { DrawnGood } from "./cargo/cargo.js";
export { chooseLook, type Look } from "./cargo/catalog.js";
export * from "./cargo/layout.js";
export * from "./cargo/motion.js";

export { HudElement } from "./hud/element.js";
export { watchQueue } from "./queue.js";
export { describeRefusal, type Refusal } from "./refusals.js";
export {
  findCargoDestinations,
  findInteraction,
  findNearestFoe,
  readCargo,
  readCargoCounts,
  readCargoDisplayName,
  readResource,
  readResourceLook,
  type ResourceAmount,
  watch,
} from "./reads.js";
