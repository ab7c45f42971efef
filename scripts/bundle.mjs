// Bundles one of the client's two modules: node scripts/bundle.mjs index|view
import { resolve } from "node:path";
import { build } from "esbuild";

const library = resolve("client/src/index");

/** Leaves the library out of the view kit, so that a page holds one copy of it. */
const libraryIsExternal = {
  name: "library-is-external",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\/.*index(\.[jt]s)?$/ }, ({ path, resolveDir }) =>
      resolve(resolveDir, path).replace(/\.[jt]s$/, "") === library
        ? { path: "./index.js", external: true }
        : undefined,
    );
  },
};

const modules = {
  index: { entryPoints: ["client/src/index.ts"], platform: "neutral", mainFields: ["module"] },
  view: { entryPoints: ["client/src/view/index.ts"], minify: true, plugins: [libraryIsExternal] },
};

const name = process.argv[2];
await build({
  ...modules[name],
  outfile: `client/dist/${name}.js`,
  bundle: true,
  format: "esm",
  target: "es2022",
  external: ["node:*"],
  logLevel: "warning",
}).catch(() => process.exit(1));
