/** What the kit draws for a game that has no models yet. */
import { Color, DataTexture, Group, Mesh, MeshLambertMaterial, Object3D, PlaneGeometry, RepeatWrapping } from "three";
import type { Entity } from "../../index.js";
import { type Footprint, trait } from "../traits.js";
import type { Model, Models } from "./models.js";
import { colorFor, sculpt, type Sculpture } from "./sculpt.js";

const OPEN_GROUND_METRES = 240;
const SQUARE_METRES = 2;
const WALL_METRES = 1;
const TABLE_METRES = 0.5;

function slab(color: string | Color, { size, radius }: Footprint, height: number): Sculpture {
  const at = [0, height / 2, 0] as const;
  return size?.length
    ? sculpt().box(color, [size[0], height, size[1]], { at })
    : sculpt().cylinder(color, radius ?? 0.5, height, { at, sides: 24 });
}

/** A table with a `stack` node on it, where the store's goods pile up. */
function table(color: Color, footprint: Footprint, padRadius: number): Object3D {
  const shape = slab(color, footprint, TABLE_METRES);
  const stack = Object.assign(new Object3D(), { name: "stack" });
  stack.position.y = TABLE_METRES;
  if (padRadius > 0) {
    shape.cylinder(color.clone().lerp(new Color("white"), 0.55), padRadius, 0.03, { at: [0, 0.015, 0], sides: 32 });
  }
  return new Group().add(shape.mesh(), stack);
}

/** The stand-in for an entity that stays put, or nothing for one that has nothing to show. */
export function standInFor(entity: Entity, models: Models): Model | undefined {
  const station = trait(entity, "cargoStation");
  const obstacle = trait(entity, "obstacle");
  const navCost = trait(entity, "navCost");
  const shared = (key: unknown[], build: () => Object3D | Sculpture) =>
    models.ensure(`roomkeep:${JSON.stringify(key)}`, build);

  if (station ?? trait(entity, "cargoStore") ?? trait(entity, "interact")) {
    const padRadius = station?.activation === "overlap" ? station.radius : 0;
    const closed = station?.enabled === false;
    return shared(["table", entity.kind, obstacle, padRadius, closed], () =>
      table(closed ? new Color("#8d939c") : colorFor(entity.kind), obstacle ?? { size: [1.1, 0.8] }, padRadius),
    );
  }
  if (obstacle) return shared(["wall", obstacle], () => slab("#9aa3ad", obstacle, obstacle.height ?? WALL_METRES));
  if (trait(entity, "projectile")) {
    return shared(["projectile", entity.kind], () => sculpt().box(colorFor(entity.kind), [0.14, 0.14, 0.5]));
  }
  if (navCost) return shared(["patch", navCost], () => slab("#8a6f4d", navCost, 0.02));
  return undefined;
}

export function standInGood(kind: string): Sculpture {
  return sculpt().box(colorFor(kind), [0.3, 0.16, 0.3]).box("white", [0.08, 0.165, 0.305]);
}

export function standInContainer(): Sculpture {
  const tray = sculpt().box("#c8975a", [0.76, 0.02, 0.76]);
  for (const side of [-0.37, 0.37]) {
    tray.box("#b07f45", [0.76, 0.12, 0.02], { at: [0, 0.05, side] });
    tray.box("#b07f45", [0.02, 0.12, 0.76], { at: [side, 0.05, 0] });
  }
  return tray;
}

/** Mown in squares, which give a sense of speed. */
function lawn(color: string, width: number, depth: number): Mesh {
  const shades = [255, 238, 238, 255].flatMap((shade) => [shade, shade, shade, 255]);
  const map = new DataTexture(new Uint8Array(shades), 2, 2);
  map.wrapS = map.wrapT = RepeatWrapping;
  map.repeat.set(width, depth).divideScalar(2 * SQUARE_METRES);
  map.needsUpdate = true;
  const mesh = new Mesh(new PlaneGeometry(width, depth).rotateX(-Math.PI / 2), new MeshLambertMaterial({ color, map }));
  mesh.receiveShadow = true;
  return mesh;
}

/** A lawn over the scene's bounds with darker ground beyond, or one out to the horizon. */
export function standInGround(bounds?: { center: number[]; size: number[] }): Object3D {
  if (!bounds) return lawn("#8fc86e", OPEN_GROUND_METRES, OPEN_GROUND_METRES);
  const [width, depth] = [bounds.size[0], bounds.size[bounds.size.length - 1]];
  const beyond = lawn("#5f9150", width + OPEN_GROUND_METRES, depth + OPEN_GROUND_METRES).translateY(-0.05);
  const ground = new Group().add(lawn("#8fc86e", width, depth), beyond);
  ground.position.set(bounds.center[0], 0, bounds.center[bounds.center.length - 1]);
  return ground;
}
