import { type AnimationAction, AnimationMixer, MathUtils, type Object3D } from "three";
import type { Clips } from "./clips.js";

const BLEND_PER_SECOND = 10;
const STILL_SPEED = 0.2;
const RUN_SPEED = 3;
const HURRIED_PACE = 1.7;

/** Plays a model's clips for standing, walking and running, as its body moves. */
export class Gait {
  readonly #mixer: AnimationMixer;
  readonly #actions: Record<"idle" | "walk" | "run", AnimationAction | undefined>;

  constructor(copy: Object3D, { idle, walk, run }: Clips) {
    const mixer = (this.#mixer = new AnimationMixer(copy));
    const [stands, walks, runs] = [idle, walk ?? run ?? idle, run ?? walk ?? idle].map(
      (clip) =>
        clip &&
        mixer
          .clipAction(clip)
          .setEffectiveWeight(Number(clip === idle))
          .play(),
    );
    this.#actions = { idle: stands, walk: walks, run: runs };
  }

  /** A body that carries hurries its walk, since a run leans the head into the stack. */
  advance(speed: number, seconds: number, carrying: boolean): void {
    const { idle, walk, run } = this.#actions;
    const hurries = carrying && speed > RUN_SPEED && walk !== run;
    const wanted = speed <= STILL_SPEED ? idle : speed <= RUN_SPEED || hurries ? walk : run;
    walk?.setEffectiveTimeScale(hurries ? HURRIED_PACE : 1);
    for (const action of new Set([idle, walk, run])) {
      action?.setEffectiveWeight(MathUtils.damp(action.weight, Number(action === wanted), BLEND_PER_SECOND, seconds));
    }
    this.#mixer.update(seconds);
  }
}
