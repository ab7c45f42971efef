import {
  Color,
  DirectionalLight,
  HemisphereLight,
  OrthographicCamera,
  Scene,
  Sphere,
  Vector2,
  type WebGLRenderer,
} from "three";
import type { Model } from "../scene/models.js";

export const PICTURE_PIXELS = 96;
const IDLE_WAIT_MOST_MS = 2000;

export function whenIdle(run: () => void): void {
  if ("requestIdleCallback" in globalThis) requestIdleCallback(run, { timeout: IDLE_WAIT_MOST_MS });
  else setTimeout(run, 0);
}

/** Renders in a corner of the renderer's canvas. Returns a data URL, or nothing on a page that cannot make one. */
export function renderPicture(renderer: WebGLRenderer, model: Model): string | undefined {
  const canvas = renderer.domElement;
  const side = Math.min(PICTURE_PIXELS, canvas.width, canvas.height);
  const picture = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = picture.getContext("2d");
  if (!pen || renderer.getContext().isContextLost()) return undefined;

  const { center, radius } = model.bounds.getBoundingSphere(new Sphere());
  const reach = Math.min(radius, Math.max(model.size.width, model.size.height, model.size.depth) * 0.62);
  const camera = new OrthographicCamera(-reach, reach, reach, -reach, 0, radius * 6);
  camera.position.set(1, 1, 2).multiplyScalar(radius).add(center);
  camera.lookAt(center);
  const sun = new DirectionalLight("white", 2);
  sun.position.set(-1, 2, 2);
  const scene = new Scene().add(model.copy(), sun, new HemisphereLight("white", "#b9b09a", 1.8));

  const { x: width, y: height } = renderer.getSize(new Vector2());
  const [clearColor, clearAlpha] = [renderer.getClearColor(new Color()), renderer.getClearAlpha()];
  renderer.setViewport(0, 0, side / renderer.getPixelRatio(), side / renderer.getPixelRatio());
  renderer.setClearColor("black", 0);
  renderer.render(scene, camera);
  pen.drawImage(canvas, 0, canvas.height - side, side, side, 0, 0, side, side);
  renderer.setViewport(0, 0, width, height);
  renderer.setClearColor(clearColor, clearAlpha);
  return picture.toDataURL();
}

/** Pictures of models, each rendered once, in a corner of the game's own canvas before a frame covers it. */
export class Pictures {
  readonly #pictures = new Map<Model, Promise<string | undefined>>();
  readonly #waiting: (() => void)[] = [];

  constructor(readonly renderer: WebGLRenderer) {}

  /** A data URL, or nothing on a page that cannot render one. */
  of(model: Model): Promise<string | undefined> {
    const picture =
      this.#pictures.get(model) ??
      new Promise((resolve) => {
        whenIdle(() =>
          this.#waiting.push(() => {
            resolve(renderPicture(this.renderer, model));
          }),
        );
      });
    this.#pictures.set(model, picture);
    return picture;
  }

  renderNext(): void {
    this.#waiting.shift()?.();
  }
}
