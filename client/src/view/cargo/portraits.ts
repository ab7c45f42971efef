/** Pictures of goods for a page that has no view, and so no renderer of the kit's. */
import { WebGLRenderer } from "three";
import type { Room } from "../../index.js";
import { Problems } from "../problems.js";
import { findKind } from "../reads.js";
import { type Model, Models, type ModelSource } from "../scene/models.js";
import { Catalog, chooseLook } from "./catalog.js";
import { PICTURE_PIXELS, renderPicture, whenIdle } from "./pictures.js";

/** A browser allows a page few WebGL contexts, so this one lasts for a single picture. */
function renderAlone(model: Model): string | undefined {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) return undefined;
  const renderer = new WebGLRenderer({ canvas, context });
  renderer.setSize(PICTURE_PIXELS, PICTURE_PIXELS);
  const picture = renderPicture(renderer, model);
  renderer.dispose();
  renderer.forceContextLoss();
  return picture;
}

/** Returns a function that gives a kind's picture as a data URL. It loads only the models that it is asked for. */
export function portraits(
  room: Room,
  sources: Partial<Record<string, ModelSource>>,
): (kind: string) => Promise<string | undefined> {
  const problems = new Problems(room.development);
  const models = new Models(problems);
  const catalog = new Catalog(room, models, {}, problems);
  const pictures = new Map<string, Promise<string | undefined>>();

  async function render(kind: string): Promise<string | undefined> {
    const good = { cargo: kind };
    const named = chooseLook(findKind(room, kind) ?? { name: kind }, good);
    const source = sources[named ?? kind];
    if (source) {
      await models.load(named ?? kind, source);
    } else if (named !== undefined) {
      problems.hint(`"${kind}" has no picture. Give it an "image", or give the provider the model "${named}".`);
      return undefined;
    }
    await new Promise<void>(whenIdle);
    return renderAlone(models.get(catalog.modelOf(good)));
  }

  return (kind) => {
    const picture = pictures.get(kind) ?? render(kind);
    pictures.set(kind, picture);
    return picture;
  };
}
