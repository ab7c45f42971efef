// scripts/setup with the real apt and dpkg, on a copy of this system's list of packages and no mirror.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch, writeFiles } from "../live/harness.mjs";

function setUpWithout(t, purpose, packages) {
  const folder = scratch(t);
  const status = readFileSync("/var/lib/dpkg/status", "utf8")
    .split("\n\n")
    .filter((entry) => !packages.includes(/^Package: (.*)/m.exec(entry)?.[1]));
  writeFiles(folder, {
    "apt.conf": `Dir "${folder}/";\nDir::State::status "${folder}/dpkg/status";\n`,
    "dpkg/status": status.join("\n\n"),
    "etc/apt/sources.list": "",
    "var/lib/apt/lists/partial/.keep": "",
    "var/cache/apt/archives/partial/.keep": "",
    "bin/sudo": '#!/bin/sh\nexec "$@"\n', // This apt writes only to the scratch folder.
  });
  chmodSync(join(folder, "bin/sudo"), 0o755);
  cpSync(join(root, "scripts/setup"), join(folder, "scripts/setup"));
  const env = {
    ...process.env,
    PATH: `${folder}/bin:${process.env.PATH}`,
    APT_CONFIG: join(folder, "apt.conf"),
    DPKG_ADMINDIR: join(folder, "dpkg"),
  };
  return spawnSync(join(folder, "scripts/setup"), [purpose], { env, encoding: "utf8" });
}

test("setup names each package that it cannot find, and what will not work without it", (t) => {
  const { status, stderr } = setUpWithout(t, "build", ["libuv1-dev", "wasi-libc"]);
  assert.equal(status, 1);
  assert.deepEqual(stderr.match(/^cannot find.*/gm), [
    "cannot find the package libuv1-dev. Without it, building the server will not work.",
    "cannot find the package wasi-libc. Without it, building the wasm module will not work.",
  ]);
  assert.match(stderr, /SETUP=0/);
});

test("setup is silent where nothing that its purpose needs is missing", (t) => {
  const { status, stdout, stderr } = setUpWithout(t, "build", ["man-db"]);
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "", stderr: "" });
});
