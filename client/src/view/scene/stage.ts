import {
  Color,
  DirectionalLight,
  HemisphereLight,
  MathUtils,
  PerspectiveCamera,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { PaceMeter, type Quality, rendersInSoftware } from "./quality.js";
import type { Triple } from "./sculpt.js";

export interface CameraOptions {
  /** From the point it follows to the camera. */
  offset?: Triple;
  /** Degrees from top to bottom on a wide screen. A tall one opens further, to see as far sideways. */
  fieldOfView?: number;
  /** How far ahead of a walking body it looks, in seconds of walking. */
  leadSeconds?: number;
}

const HIGH_PIXEL_RATIO_MOST = 2;
const LOW_PIXELS_MOST = 400_000;
const NARROWEST_ASPECT = 0.8;
const FOLLOW_PER_SECOND = 5;
const CUT_METRES = 15;
const SUN_OFFSET = new Vector3(-9, 17, 11);
const SHADOW_REACH_METRES = 18;
const SHADOW_TEXELS = 2048;

/** The renderer, the lights and the follow camera, on a canvas that fills its parent. */
export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(40, 1, 0.5, 200);
  readonly sky = new HemisphereLight("#eaf6ff", "#d8c9a3", 1.75);
  readonly sun = new DirectionalLight("#fff1d6", 2);
  readonly renderer: WebGLRenderer;
  /** The canvas, in CSS pixels. */
  readonly size = new Vector2();

  readonly #cameraOptions: CameraOptions | false;
  #focus: Vector3 | undefined;
  #quality: Quality;
  #meter: PaceMeter | undefined;

  constructor(parent: HTMLElement, quality: Quality | "auto", camera: CameraOptions | false) {
    this.#cameraOptions = camera;
    this.#quality = quality !== "auto" ? quality : rendersInSoftware() ? "low" : "high";
    if (quality === "auto") this.#meter = new PaceMeter();
    this.renderer = new WebGLRenderer({ antialias: this.#quality === "high", stencil: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.domElement.style.cssText = "position:absolute;inset:0;width:100%;height:100%;touch-action:none";
    parent.prepend(this.renderer.domElement);

    this.scene.background = new Color("#a5dcf2");
    this.scene.add(this.sky, this.sun, this.sun.target);
    this.sun.position.copy(SUN_OFFSET);
    this.sun.castShadow = this.#quality === "high";
    const { shadow } = this.sun;
    shadow.mapSize.setScalar(SHADOW_TEXELS);
    shadow.normalBias = 0.04;
    shadow.radius = 2;
    shadow.camera.left = shadow.camera.bottom = -SHADOW_REACH_METRES;
    shadow.camera.right = shadow.camera.top = SHADOW_REACH_METRES;
    shadow.camera.far = 60;
  }

  get quality(): Quality {
    return this.#quality;
  }

  set quality(quality: Quality) {
    this.#quality = quality;
    this.#meter = undefined;
    this.sun.castShadow = quality === "high";
    this.size.set(0, 0);
  }

  /** Fits the canvas to its box, and lowers the quality of a device that cannot keep up. */
  prepare(frameSeconds: number): void {
    if (this.#meter?.isSlowAfter(frameSeconds)) this.quality = "low";
    const width = Math.max(1, this.renderer.domElement.clientWidth);
    const height = Math.max(1, this.renderer.domElement.clientHeight);
    if (width === this.size.x && height === this.size.y) return;
    this.size.set(width, height);
    const most = this.#quality === "high" ? HIGH_PIXEL_RATIO_MOST : Math.sqrt(LOW_PIXELS_MOST / (width * height));
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, most));
    this.camera.aspect = width / height;
    if (this.#cameraOptions) {
      const tangent = Math.tan(MathUtils.degToRad(this.#cameraOptions.fieldOfView ?? 40) / 2);
      this.camera.fov = MathUtils.radToDeg(2 * Math.atan(tangent * Math.max(1, NARROWEST_ASPECT / this.camera.aspect)));
    }
    this.camera.updateProjectionMatrix();
  }

  follow(feet: Vector3, velocity: Vector3, seconds: number): void {
    const { offset = [0, 11, 10], leadSeconds = 0.35 } = this.#cameraOptions || {};
    const goal = feet.clone().addScaledVector(velocity, leadSeconds);
    goal.y += 0.8;
    if (!this.#focus || this.#focus.distanceTo(goal) > CUT_METRES) this.#focus = goal;
    this.#focus.lerp(goal, 1 - Math.exp(-FOLLOW_PER_SECOND * seconds));
    if (this.#cameraOptions) {
      this.camera.position.set(...offset).add(this.#focus);
      this.camera.lookAt(this.#focus);
    }
    this.#aimSun(this.#focus);
  }

  /** The shadow map moves by whole texels, or the edge of every shadow would crawl. */
  #aimSun(focus: Vector3): void {
    const texel = (2 * SHADOW_REACH_METRES) / SHADOW_TEXELS;
    const turn = this.sun.shadow.camera.quaternion;
    const { position } = this.sun.target;
    position.copy(focus).applyQuaternion(turn.clone().invert());
    position.divideScalar(texel).round().multiplyScalar(texel).applyQuaternion(turn);
    this.sun.position.addVectors(position, SUN_OFFSET);
  }

  dispose(): void {
    this.renderer.setAnimationLoop(null);
    this.renderer.dispose();
    this.renderer.forceContextLoss();
    this.renderer.domElement.remove();
  }
}
