/** Reads glTF files. A decoder is fetched only for a file that uses its compression. */
import { FileLoader, LoaderUtils, WebGLRenderer } from "three";
import type { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

const GLB_MAGIC = 0x46546c67;
const GLB_JSON_SIZE_AT = 12;
const GLB_JSON_AT = 20;

/** The parts of a file's JSON that the kit reads itself. */
interface Contents {
  extensionsUsed?: string[];
  textures?: { source?: number; extensions?: Record<string, { source?: number }> }[];
  images?: { uri?: string; name?: string }[];
}

function readContents(bytes: ArrayBuffer): Contents {
  try {
    const view = new DataView(bytes);
    const binary = view.getUint32(0, true) === GLB_MAGIC;
    const json = binary ? new Uint8Array(bytes, GLB_JSON_AT, view.getUint32(GLB_JSON_SIZE_AT, true)) : bytes;
    return JSON.parse(new TextDecoder().decode(json)) as Contents;
  } catch {
    throw new Error("it is not a whole glTF file. Export it as .glb or .gltf.");
  }
}

function nameTexture({ textures = [], images = [] }: Contents, index: number): string {
  const { source, extensions = {} } = textures[index];
  const { uri, name } = images[Object.values(extensions).at(0)?.source ?? source ?? -1] ?? {};
  return uri && !uri.startsWith("data:") ? uri : (name ?? `number ${String(index)}`);
}

async function startDraco(): Promise<DRACOLoader> {
  const { DRACOLoader, DRACO_GLTF_CONFIG } = await import("three/addons/loaders/DRACOLoader.js");
  return new DRACOLoader().setDecoderPath(DRACO_GLTF_CONFIG);
}

async function startKtx2(): Promise<KTX2Loader> {
  const { KTX2Loader } = await import("three/addons/loaders/KTX2Loader.js");
  // Models load before the view has a renderer, and any renderer knows the GPU's formats.
  const renderer = new WebGLRenderer();
  const loader = new KTX2Loader().detectSupport(renderer);
  renderer.dispose();
  renderer.forceContextLoss();
  return loader;
}

/** Files that load together share the decoders' workers, which end with the last of those files. */
export class GltfReader {
  #draco: Promise<DRACOLoader> | undefined;
  #ktx2: Promise<KTX2Loader> | undefined;
  #reading = 0;

  /** A file loads without a texture that fails, which `lostTextures` names. */
  async read(url: string): Promise<GLTF & { lostTextures: string[] }> {
    this.#reading++;
    try {
      const bytes = (await new FileLoader().setResponseType("arraybuffer").loadAsync(url)) as ArrayBuffer;
      const contents = readContents(bytes);
      const loader = await this.#loaderFor(contents.extensionsUsed ?? []);
      const file = await loader.parseAsync(bytes, LoaderUtils.extractUrlBase(url)).catch((cause: unknown) => {
        // Draco's worker rejects with its own message, which is no Error.
        throw cause instanceof Error ? cause : new Error((cause as { error?: string }).error ?? String(cause));
      });
      const textures: unknown[] = await file.parser.getDependencies("texture");
      return { ...file, lostTextures: textures.flatMap((texture, at) => (texture ? [] : nameTexture(contents, at))) };
    } finally {
      if (--this.#reading === 0) await this.#endWorkers();
    }
  }

  async #loaderFor(extensions: string[]): Promise<GLTFLoader> {
    const loader = new GLTFLoader();
    if (extensions.includes("KHR_draco_mesh_compression")) loader.setDRACOLoader(await (this.#draco ??= startDraco()));
    if (extensions.includes("KHR_texture_basisu")) loader.setKTX2Loader(await (this.#ktx2 ??= startKtx2()));
    if (extensions.some((name) => name.endsWith("_meshopt_compression"))) {
      loader.setMeshoptDecoder((await import("three/addons/libs/meshopt_decoder.module.js")).MeshoptDecoder);
    }
    return loader;
  }

  async #endWorkers(): Promise<void> {
    const started = [this.#draco, this.#ktx2];
    this.#draco = this.#ktx2 = undefined;
    for (const decoder of await Promise.allSettled(started)) {
      if (decoder.status === "fulfilled") decoder.value?.dispose();
    }
  }
}
