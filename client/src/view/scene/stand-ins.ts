/** What the kit draws for a game that has no models yet. */
import { Color, Group, Mesh, MeshLambertMaterial, Object3D, PlaneGeometry, GridHelper } from "three";
import type { Entity } from "../../index.js";
import { type Footprint, trait } from "../traits.js";
import type { Model, Models } from "./models.js";
import { colorFor, sculpt, type Sculpture } from "./sculpt.js";

const OPEN_GROUND_METRES = 240;
const GRID_CELL_METRES = 2;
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
  if (obstacle) return shared(["wall", obstacle], () => slab("#9aa3ad", obstacle, WALL_METRES));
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

/** A lawn over the scene's bounds, or one out to the horizon. The grid gives a sense of speed. */
export function standInGround(bounds?: { center: number[]; size: number[] }): Object3D {
  const [x = 0, , z = 0] = bounds?.center ?? [];
  const [width, depth] = bounds ? [bounds.size[0], bounds.size.at(-1)] : [OPEN_GROUND_METRES, OPEN_GROUND_METRES];
  const lawn = (color: string, across: number, along: number | undefined, lift: number) => {
    const mesh = new Mesh(new PlaneGeometry(across, along).rotateX(-Math.PI / 2), new MeshLambertMaterial({ color }));
    mesh.position.y = lift;
    mesh.receiveShadow = true;
    return mesh;
  };
  const grid = new GridHelper(OPEN_GROUND_METRES, OPEN_GROUND_METRES / GRID_CELL_METRES, "#79b35e", "#79b35e");
  grid.position.y = 0.004;
  const ground = new Group().add(lawn("#8cc56c", width, depth, 0), grid);
  if (bounds) ground.add(lawn("#5f9150", OPEN_GROUND_METRES, OPEN_GROUND_METRES, -0.05));
  ground.position.set(x, 0, z);
  return ground;
}
