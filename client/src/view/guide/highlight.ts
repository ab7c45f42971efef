import {
  BufferGeometry,
  Color,
  CustomBlending,
  DoubleSide,
  Mesh,
  MeshBasicMaterial,
  NotEqualStencilFunc,
  type Object3D,
  OneFactor,
  OneMinusConstantAlphaFactor,
  ReplaceStencilOp,
  ShaderMaterial,
  type Vector2,
  Vector3,
  ZeroFactor,
} from "three";
import { mergeVertices } from "three/addons/utils/BufferGeometryUtils.js";
import { meshesOf, stillGeometry } from "../scene/meshes.js";
import type { HighlightSettings } from "../settings.js";

/**
 * The surface, pushed outward on the screen, so that the line is as thick at any distance. It is
 * also drawn a hand's width nearer, or the ground would hide the line along the station's foot.
 */
const outlineVertexShader = `
  uniform float thickness;
  uniform vec2 screen;
  void main() {
    vec3 seen = (modelViewMatrix * vec4(position, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(seen - normalize(seen) * 0.12, 1.0);
    vec2 outward = (normalMatrix * normal).xy;
    gl_Position.xy += outward / max(length(outward), 1e-5) * 2.0 * thickness / screen * gl_Position.w;
  }`;

const outlineFragmentShader = `
  uniform vec3 color;
  uniform float opacity;
  void main() {
    gl_FragColor = vec4(color, opacity);
    #include <colorspace_fragment>
  }`;

/** The same surface with one normal at each corner, so that its outline has no gaps at hard edges. */
function weld(geometry: BufferGeometry): BufferGeometry {
  const source = geometry.getAttribute("position");
  const points = Array.from({ length: source.count }, (_, index) => new Vector3().fromBufferAttribute(source, index));
  const welded = mergeVertices(new BufferGeometry().setFromPoints(points).setIndex(geometry.index));
  welded.computeVertexNormals();
  return welded;
}

/** A pulsing wash and an outline, for two draws a mesh and no second pass over the scene. */
export class Highlight {
  readonly #settings: HighlightSettings;
  readonly #parent: Object3D;
  readonly #fill: MeshBasicMaterial;
  readonly #outline: ShaderMaterial;
  readonly #hulls = new WeakMap<BufferGeometry, BufferGeometry>();
  readonly #overlays = new Map<Mesh, Mesh[]>();

  /** `screen` is the canvas in CSS pixels, kept up to date by its owner. */
  constructor(settings: HighlightSettings, parent: Object3D, screen: Vector2) {
    this.#settings = settings;
    this.#parent = parent;
    this.#fill = new MeshBasicMaterial({
      color: settings.fillColor,
      transparent: true,
      blending: CustomBlending,
      blendDst: OneMinusConstantAlphaFactor,
      blendSrcAlpha: ZeroFactor,
      blendDstAlpha: OneFactor,
      depthWrite: false,
      depthTest: !settings.throughScenery,
      polygonOffset: true,
      polygonOffsetUnits: -2,
      // It marks the station's whole shape, so that the outline draws round it and not across it.
      stencilWrite: true,
      stencilRef: 1,
      stencilZPass: ReplaceStencilOp,
      stencilZFail: ReplaceStencilOp,
    });
    this.#outline = new ShaderMaterial({
      vertexShader: outlineVertexShader,
      fragmentShader: outlineFragmentShader,
      uniforms: {
        color: { value: new Color(settings.outlineColor) },
        opacity: { value: settings.outlineOpacity },
        thickness: { value: settings.outlineThickness },
        screen: { value: screen },
      },
      side: DoubleSide,
      forceSinglePass: true,
      stencilWrite: true,
      stencilRef: 1,
      stencilFunc: NotEqualStencilFunc,
      stencilZPass: ReplaceStencilOp,
      transparent: true,
      visible: settings.outlineOpacity > 0 && settings.outlineThickness > 0,
    });
  }

  /** Lights the meshes under these objects, and no others. */
  show(objects: readonly Object3D[], timeSeconds: number): void {
    const { fillOpacity, pulseSeconds } = this.#settings;
    const pulse = pulseSeconds > 0 ? 0.65 + 0.35 * Math.cos((2 * Math.PI * timeSeconds) / pulseSeconds) : 1;
    this.#fill.opacity = fillOpacity * pulse;
    // A thin wash adds light, where an even mix would turn the station grey. A full one still covers it.
    this.#fill.blendAlpha = this.#fill.opacity ** 2;

    const lit = new Set(objects.flatMap(meshesOf));
    for (const [mesh, overlays] of this.#overlays) {
      if (lit.has(mesh)) continue;
      this.#parent.remove(...overlays);
      this.#overlays.delete(mesh);
    }
    for (const mesh of lit) {
      for (const overlay of this.#overlays.get(mesh) ?? this.#cover(mesh)) overlay.matrix.copy(mesh.matrixWorld);
    }
  }

  #cover(mesh: Mesh): Mesh[] {
    const geometry = stillGeometry(mesh);
    const hull = this.#hulls.get(geometry) ?? weld(geometry);
    this.#hulls.set(geometry, hull);
    const overlays = [
      Object.assign(new Mesh(hull, this.#outline), { name: "guide-outline", matrixAutoUpdate: false, renderOrder: 2 }),
      Object.assign(new Mesh(geometry, this.#fill), {
        name: "guide-fill",
        matrixAutoUpdate: false,
        renderOrder: 1,
      }),
    ];
    this.#parent.add(...overlays);
    this.#overlays.set(mesh, overlays);
    return overlays;
  }
}
