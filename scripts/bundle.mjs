// Bundles one part of the client into client/dist: node scripts/bundle.mjs index|view|three|package
import { cpSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "esbuild";

const DIST = "client/dist";
const ADDONS = "node_modules/three/examples/jsm";
const library = resolve("client/src/index");

/** What the view kit imports for a compressed model, and the files that those fetch beside themselves. */
const DECODERS = ["loaders/DRACOLoader.js", "loaders/KTX2Loader.js", "libs/meshopt_decoder.module.js"];
const DECODER_FILES = [
  "libs/draco/gltf/draco_wasm_wrapper.js",
  "libs/draco/gltf/draco_decoder.wasm",
  "libs/basis/basis_transcoder.js",
  "libs/basis/basis_transcoder.wasm",
];

/** Leaves the library, three.js and the decoders in files of their own, so that a page holds one copy of each. */
function leaveOut(folder, { three }) {
  const at = (file) => ({ path: `./${relative(folder, join(DIST, file))}`.replace("./../", "../"), external: true });
  return {
    name: "leave-out",
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\.\/.*index(\.[jt]s)?$/ }, ({ path, resolveDir }) =>
        resolve(resolveDir, path).replace(/\.[jt]s$/, "") === library ? at("index.js") : undefined,
      );
      if (!three) return;
      bundler.onResolve({ filter: /^three$/ }, () => at("three/three.js"));
      bundler.onResolve({ filter: /^three\/addons\// }, ({ path, kind }) =>
        kind === "dynamic-import" ? at(path) : undefined,
      );
    },
  };
}

const bundle = (options) => build({ bundle: true, format: "esm", target: "es2022", logLevel: "warning", ...options });

/** A module that the daemon serves to a page with no build step. */
function served(entry, file) {
  const outfile = join(DIST, file);
  return bundle({
    entryPoints: [entry],
    outfile,
    minify: true,
    plugins: [leaveOut(dirname(outfile), { three: true })],
  });
}

const parts = {
  index: () =>
    bundle({
      entryPoints: ["client/src/index.ts"],
      outfile: join(DIST, "index.js"),
      platform: "neutral",
      mainFields: ["module"],
      external: ["node:*"],
    }),

  view: () => served("client/src/view/index.ts", "view.js"),

  async three() {
    await bundle({ entryPoints: ["three"], outfile: join(DIST, "three/three.js"), minify: true });
    for (const file of DECODERS) await served(join(ADDONS, file), join("three/addons", file));
    for (const file of DECODER_FILES) cpSync(join(ADDONS, file), join(DIST, "three/addons", file));
  },

  /** For npm, where three.js and React are the project's own. */
  package() {
    const outdir = join(DIST, "package");
    rmSync(outdir, { recursive: true, force: true });
    return bundle({
      entryPoints: { view: "client/src/view/index.ts", react: "client/src/react/index.ts" },
      outdir,
      splitting: true,
      external: ["three", "react"],
      plugins: [leaveOut(outdir, { three: false })],
    });
  },
};

await parts[process.argv[2]]().catch((error) => {
  // esbuild has printed its own errors.
  if (!error.errors) throw error;
  process.exit(1);
});
