import {
  BoxGeometry,
  BufferAttribute,
  type BufferGeometry,
  Color,
  type ColorRepresentation,
  CylinderGeometry,
  Euler,
  IcosahedronGeometry,
  Matrix4,
  Mesh,
  MeshLambertMaterial,
  type MeshLambertMaterialParameters,
  Quaternion,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

export type Triple = readonly [number, number, number];

export interface PartOptions {
  /** Where the part's middle goes. */
  at?: Triple;
  /** Radians about x, y and z. */
  turn?: Triple;
  stretch?: Triple;
}

/** Coloured parts that become one mesh, so that a model built in code is one draw call. */
export class Sculpture {
  readonly #parts: BufferGeometry[] = [];

  box(color: ColorRepresentation, size: Triple, options?: PartOptions): this {
    return this.add(color, new BoxGeometry(...size), options);
  }

  ball(color: ColorRepresentation, radius: number, options?: PartOptions & { detail?: number }): this {
    return this.add(color, new IcosahedronGeometry(radius, options?.detail ?? 1), options);
  }

  /** An upright cylinder, or with a `top` radius of its own a cone. */
  cylinder(
    color: ColorRepresentation,
    radius: number,
    height: number,
    options?: PartOptions & { top?: number; sides?: number },
  ): this {
    return this.add(color, new CylinderGeometry(options?.top ?? radius, radius, height, options?.sides ?? 10), options);
  }

  /** Any geometry, which the sculpture takes for its own. */
  add(color: ColorRepresentation, geometry: BufferGeometry, options: PartOptions = {}): this {
    const { at = [0, 0, 0], turn = [0, 0, 0], stretch = [1, 1, 1] } = options;
    const part = geometry.index ? geometry.toNonIndexed() : geometry;
    const rotation = new Quaternion().setFromEuler(new Euler(...turn));
    part.applyMatrix4(new Matrix4().compose(new Vector3(...at), rotation, new Vector3(...stretch)));
    part.deleteAttribute("uv");
    part.computeVertexNormals();

    const paint = new Color(color).toArray();
    const colors = new Float32Array(part.getAttribute("position").count * 3);
    for (let offset = 0; offset < colors.length; offset += 3) colors.set(paint, offset);
    this.#parts.push(part.setAttribute("color", new BufferAttribute(colors, 3)));
    return this;
  }

  mesh(material: MeshLambertMaterialParameters = {}): Mesh {
    if (this.#parts.length === 0) throw new Error("A sculpture needs at least one part.");
    const mesh = new Mesh(mergeGeometries(this.#parts), new MeshLambertMaterial({ vertexColors: true, ...material }));
    mesh.castShadow = mesh.receiveShadow = true;
    return mesh;
  }
}

export function sculpt(): Sculpture {
  return new Sculpture();
}

/** A bright colour that is always the same for one name, and never the green of a lawn. */
export function colorFor(name: string): Color {
  let hash = 2166136261;
  for (const letter of name) hash = Math.imul(hash ^ letter.charCodeAt(0), 16777619);
  return new Color(`hsl(${String((175 + ((hash >>> 8) % 235)) % 360)}, 72%, 58%)`);
}
