// Cubes of one metre, packed by the encoders that exporters use.
import { mock } from "node:test";
import draco from "draco3dgltf";
import { encodeToKTX2 } from "ktx2-encoder";
import { MeshoptEncoder } from "meshoptimizer";
import { boxPoints, Gltf } from "./gltf.mjs";

const [min, max] = [
  [-0.5, 0, -0.5],
  [0.5, 1, 0.5],
];
const points = boxPoints(min, max);
const count = points.length / 3;

export const red = { baseColorFactor: [1, 0, 0, 1] };
export const green = { baseColorFactor: [0, 1, 0, 1] };

export async function dracoCube(colour) {
  const module = await draco.createEncoderModule();
  const [mesh, builder, packed] = [new module.Mesh(), new module.MeshBuilder(), new module.DracoInt8Array()];
  builder.AddFacesToMesh(
    mesh,
    count / 3,
    Uint32Array.from({ length: count }, (_, at) => at),
  );
  const attributes = { POSITION: builder.AddFloatAttribute(mesh, module.POSITION, count, 3, points) };
  const length = new module.Encoder().EncodeMeshToDracoBuffer(mesh, packed);
  const bytes = Int8Array.from({ length }, (_, at) => packed.GetValue(at));

  const file = new Gltf();
  file.require("KHR_draco_mesh_compression");
  const primitive = {
    attributes: { POSITION: file.add("accessors", { componentType: 5126, count, type: "VEC3", min, max }) },
    material: file.flat(colour),
    extensions: { KHR_draco_mesh_compression: { bufferView: file.add("bufferViews", file.store(bytes)), attributes } },
  };
  file.add("nodes", { mesh: file.add("meshes", { primitives: [primitive] }) });
  return file;
}

export async function meshoptCube(colour) {
  await MeshoptEncoder.ready;
  const bytes = MeshoptEncoder.encodeGltfBuffer(new Uint8Array(points.buffer), count, 12, "ATTRIBUTES");

  const file = new Gltf();
  file.require("EXT_meshopt_compression");
  const { byteLength } = points;
  file.add("buffers", { byteLength, extensions: { EXT_meshopt_compression: { fallback: true } } });
  const extensions = { EXT_meshopt_compression: { ...file.store(bytes), byteStride: 12, count, mode: "ATTRIBUTES" } };
  const bufferView = file.add("bufferViews", { buffer: 1, byteLength, byteStride: 12, extensions });
  const POSITION = file.add("accessors", { bufferView, componentType: 5126, count, type: "VEC3", min, max });
  file.add("nodes", {
    mesh: file.add("meshes", { primitives: [{ attributes: { POSITION }, material: file.flat(colour) }] }),
  });
  return file;
}

/** `describeTexture(file)` returns the texture that covers it. */
export function texturedCube(describeTexture) {
  const file = new Gltf();
  const baseColorTexture = { index: file.add("textures", describeTexture(file)) };
  file.add("nodes", { mesh: file.box(min, max, { material: file.flat({ baseColorTexture }) }) });
  return file;
}

/** Its texture is blue. */
export async function ktx2Cube() {
  const data = new Uint8Array(new Array(64).fill([0, 0, 255, 255]).flat());
  const imageDecoder = async () => ({ data, width: 8, height: 8 });
  const chatter = mock.method(console, "log", () => {});
  const bytes = await encodeToKTX2(data, { isUASTC: true, generateMipmap: true, imageDecoder });
  chatter.mock.restore();
  return texturedCube((file) => {
    file.require("KHR_texture_basisu");
    const source = file.add("images", {
      mimeType: "image/ktx2",
      bufferView: file.add("bufferViews", file.store(bytes)),
    });
    return { extensions: { KHR_texture_basisu: { source } } };
  });
}
