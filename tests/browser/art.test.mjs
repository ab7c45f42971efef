// Models as other people's tools export them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { crc32, deflateSync } from "node:zlib";
import { expectDrawn, expectOn } from "./browser.mjs";
import { dracoCube, green, ktx2Cube, meshoptCube, red, texturedCube } from "./compressed.mjs";
import { boxPoints, Gltf, humanoid } from "./gltf.mjs";
import { many, nameColour, openShowroom, TINY } from "./showroom.mjs";

const art = (models) => ({ "web/art.js": `export default ${JSON.stringify(models)};` });

const blender = (side) => ["upperarm", "lowerarm", "hand"].map((name) => `${name}.${side[0]}`);
const mixamo = (side) =>
  ["Arm", "ForeArm", "Hand"].map((name) => `mixamorig:${side === "left" ? "Left" : "Right"}${name}_07`);
const stiff = (side) => [`arm-${side}`];

const packClips = [
  "2H_Melee_Idle",
  "Jump_Idle",
  "Running_Strafe_Left",
  "Walking_Backwards",
  "Idle",
  "Running_A",
  "Walking_B",
  "Walking_A",
];
const oddClips = ["Take 001", "Take 002", "Idle"];

/** One yellow pixel. */
function yellowPng() {
  const word = (value) => Buffer.from(new Uint32Array([value]).buffer).reverse();
  const chunk = (type, bytes) => {
    const body = Buffer.concat([Buffer.from(type), bytes]);
    return Buffer.concat([word(bytes.length), body, word(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([word(1), word(1), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.from([0, 255, 255, 0]))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Two red cubes, of which one is mirrored. Each has a green core, which shows if the cube is drawn inside out. */
function pair() {
  const file = new Gltf();
  const shell = file.box([0.1, 0, -0.2], [0.5, 0.4, 0.2], { material: file.flat(red) });
  const core = file.box([0.2, 0.1, -0.1], [0.4, 0.3, 0.1], { material: file.flat(green) });
  file.json.nodes = [
    { children: [1, 3] },
    { mesh: shell, children: [2] },
    { mesh: core },
    { mesh: shell, scale: [-1, 1, 1], children: [4] },
    { mesh: core },
  ];
  return file;
}

/** A thin red slab that its one morph target, at full weight, makes a metre tall. */
function morphed() {
  const file = new Gltf();
  const mesh = file.box([-0.2, 0, -0.2], [0.2, 0.01, 0.2], { material: file.flat(red) });
  const lifts = boxPoints([0, 0, 0], [0, 1, 0]);
  file.json.meshes[mesh].primitives[0].targets = [
    { POSITION: file.accessor("VEC3", lifts, { min: [0, 0, 0], max: [0, 1, 0] }) },
  ];
  file.json.meshes[mesh].weights = [1];
  file.add("nodes", { mesh });
  return file;
}

/** Two red cubes a metre apart, as instances of one mesh. */
function twins() {
  const file = new Gltf();
  file.require("EXT_mesh_gpu_instancing");
  const attributes = { TRANSLATION: file.accessor("VEC3", new Float32Array([-0.5, 0, 0, 0.5, 0, 0])) };
  const mesh = file.box([-0.2, 0, -0.2], [0.2, 0.4, 0.2], { material: file.flat(red) });
  file.add("nodes", { mesh, extensions: { EXT_mesh_gpu_instancing: { attributes } } });
  return file;
}

/** The colours that a camera on the +z side sees at these points. */
async function coloursAt(page, points) {
  const [x, , z] = points[0];
  const shot = { from: [x, 0.6, z + 8], at: [x, 0.6, z], lines: points.map((point) => [point]) };
  return (await page.evaluate((each) => window.photograph(each), shot)).map(([pixel]) => nameColour(pixel));
}

/** Walks a body ahead for three seconds of the page's time, and returns how it is posed at each of the last tenths. */
function stride([id, speed]) {
  const { view, kit } = window;
  const body = view.bodyOf(id);
  const place = (node) => body.object.worldToLocal(node.getWorldPosition(new kit.THREE.Vector3())).toArray();
  const { pose } = body.entity;
  const start = body.entity.pose();
  const frames = [];
  view.renderer.render = () => {};
  for (let tenth = 1; tenth <= 30; tenth++) {
    body.entity.pose = () => ({ ...start, z: start.z - (speed * tenth) / 10 });
    view.draw(0.1);
    const good = view.goodsOn(id).at(0);
    frames.push({
      clip: Math.round(body.findSocket("flag").position.y) - 1,
      nose: place(body.findSocket("nose")),
      hands: ["left-hand", "right-hand"].map((name) => place(body.findSocket(name))),
      stack: good && body.object.worldToLocal(new kit.THREE.Vector3().setFromMatrixPosition(good.matrix)).toArray(),
      armed: body.findSocket("sword")?.visible,
    });
  }
  body.entity.pose = pose;
  view.renderer.render = window.render;
  view.draw(0);
  return frames.slice(-10);
}

function assertNear(actual, expected, within, what) {
  const near = actual.every((value, axis) => Math.abs(value - expected[axis]) <= within);
  assert.ok(near, `${what} is at ${JSON.stringify(actual)}, and not near ${JSON.stringify(expected)}`);
}

function decodersFetched() {
  const paths = performance.getEntriesByType("resource").map(({ name }) => name.toLowerCase());
  return ["draco", "meshopt", "ktx2", "basis"].filter((word) =>
    paths.some((path) => path.split("/roomkeep/")[1]?.includes(word)),
  );
}

test("characters from packs stand, walk and carry as they should", async (t) => {
  const files = {
    "web/knight.glb": humanoid({ limbs: blender, clips: packClips, sword: true }).toGlb(),
    "web/giant.glb": humanoid({
      limbs: mixamo,
      scale: 100,
      clips: ["Armature|idle", "Armature|WalkCycle"],
      travel: 2,
    }).toGlb(),
    "web/soldier.glb": humanoid({ limbs: stiff, clips: ["idle", "walk", "holding-right", "holding-both"] }).toGlb(),
    "web/puppet.glb": humanoid({ limbs: stiff, skinned: false, yaw: Math.PI / 2, clips: ["idle", "walk"] }).toGlb(),
    "web/alien.glb": humanoid({ limbs: (side) => [`tentacle ${side.length}`], clips: oddClips }).toGlb(),
    "web/pair.glb": pair().toGlb(),
    "web/morphed.glb": morphed().toGlb(),
    "web/twins.glb": twins().toGlb(),
    ...art({
      knight: "knight.glb",
      giant: "giant.glb",
      soldier: "soldier.glb",
      puppet: "puppet.glb",
      alien: {
        url: "alien.glb",
        clips: { idle: "Take 002", walk: "Take 001" },
        bones: { "left-arm": "tentacle 4", "right-arm": "tentacle 5" },
      },
      squire: { url: "knight.glb", height: 0.85, yaw: 0, hide: ["sword"] },
      pair: "pair.glb",
      morphed: "morphed.glb",
      twins: "twins.glb",
      mast: { url: "cart.gltf", pitch: -Math.PI / 2, height: 4 },
    }),
  };
  const edit = (game) => game.carrying.kinds.push({ name: "pair" }, { name: "morphed" }, { name: "twins" });
  const { page, call, spawn, part } = await openShowroom(t, { edit, files, device: TINY });
  const notes = (await page.consoleMessages()).map((message) => message.text());
  await page.evaluate(() => void (window.render = window.view.renderer.render));
  const dress = async (name) => {
    await spawn(name, [5, 0, 0], { model: { name }, carrier: { capacity: 3 } });
    await expectOn(page, (id) => Boolean(window.view.bodyOf(id)?.bounds), true, name);
  };
  const walk = (name, speed) => page.evaluate(stride, [name, speed]);
  const clipAt = async (name, speed) => (await walk(name, speed))[0].clip;

  await part("the plainest clips play, whatever comes first in the file", async () => {
    await dress("knight");
    const played = [await clipAt("knight", 0), await clipAt("knight", 1), await clipAt("knight", 5)];
    assert.deepEqual(
      played.map((clip) => packClips[clip]),
      ["Idle", "Walking_A", "Running_A"],
    );
    await call("addCargo", "knight", many(1, "log"));
    await expectDrawn(page, "knight", { log: 1 });
    assert.equal(packClips[await clipAt("knight", 5)], "Walking_A");
  });

  await part("the clips that a creator names play instead", async () => {
    await dress("alien");
    const played = [await clipAt("alien", 0), await clipAt("alien", 5)];
    assert.deepEqual(
      played.map((clip) => oddClips[clip]),
      ["Take 002", "Take 001"],
    );
  });

  await part("the console says what was chosen", () => {
    assert.equal(
      notes.find((note) => note.includes('"knight"')),
      `The model "knight" is 1.7 m tall, at scale 1, and turned by 180 degrees.
Clips: idle "Idle", walk "Walking_A", run "Running_A".
Bones: chest "torso", left-arm "upperarm.l", right-arm "upperarm.r", left-forearm "lowerarm.l", \
right-forearm "lowerarm.r", left-hand "hand.l", right-hand "hand.r".`,
    );
    assert.match(
      notes.find((note) => note.includes('"soldier"')),
      /carry "holding-both"/,
    );
  });

  for (const name of ["knight", "giant", "soldier", "puppet", "alien"]) {
    await part(`the ${name} faces ahead at a person's size, and walks with a stack in its hands`, async () => {
      await dress(name);
      await call("addCargo", name, many(2, "log"));
      await expectDrawn(page, name, { log: 2 });
      for (const { nose, hands, stack, armed } of await walk(name, 2)) {
        assertNear(nose, [0, 1.6, -0.1], 0.01, "its nose");
        assertNear(stack, [0, 1.2, -0.53], 0.12, "the stack");
        assertNear(hands[0], [-0.15, stack[1], stack[2]], 0.06, "its left hand");
        assertNear(hands[1], [0.15, stack[1], stack[2]], 0.06, "its right hand");
        assert.equal(armed, name === "knight" ? false : undefined);
      }
      await call("removeCargo", name, { count: 2 });
      await expectDrawn(page, name, {});
      for (const { hands, armed } of await walk(name, 2)) {
        assert.ok(
          hands.every(([, y, z]) => y < 0.9 && Math.abs(z) < 0.01),
          `its arms swing again: ${JSON.stringify(hands)}`,
        );
        assert.equal(armed, name === "knight" ? true : undefined);
      }
    });
  }

  await part("a creator's height, yaw and hidden nodes come before the kit's guesses", async () => {
    await dress("squire");
    const [{ nose, armed }] = await walk("squire", 0);
    assertNear(nose, [0, 0.8, 0.05], 0.01, "its nose");
    assert.equal(armed, undefined);
  });

  for (const scale of [1, [-1, 1, 1]]) {
    await part(`a good keeps its mirrored part in a stack of scale ${scale}`, async () => {
      await spawn("tray", [5, 0, 0], { carrier: { capacity: 1, placement: { scale } } });
      await call("addCargo", "tray", many(1, "pair"));
      await expectDrawn(page, "tray", { pair: 1 });
      await page.evaluate(() => window.view.draw(1));
      assert.deepEqual(
        await coloursAt(page, [
          [4.7, 0.2, 0],
          [5.3, 0.2, 0],
        ]),
        ["red", "red"],
      );
    });
  }

  await part("a good with morph targets is stacked in the shape that they give it", async () => {
    await spawn("tray", [5, 0, 0], { carrier: { capacity: 1 } });
    await call("addCargo", "tray", many(1, "morphed"));
    await expectDrawn(page, "tray", { morphed: 1 });
    await page.evaluate(() => window.view.draw(1));
    assert.deepEqual(await coloursAt(page, [[5, 0.8, 0]]), ["red"]);
  });

  await part("a good made of instances is stacked with each of them", async () => {
    await spawn("tray", [5, 0, 0], { carrier: { capacity: 1 } });
    await call("addCargo", "tray", many(1, "twins"));
    await expectDrawn(page, "tray", { twins: 1 });
    await page.evaluate(() => window.view.draw(1));
    assert.deepEqual(
      await coloursAt(
        page,
        [5, 4.5, 5.5].map((x) => [x, 0.2, 0]),
      ),
      ["other", "red", "red"],
    );
  });

  await part("a model that lies down is stood up, sized and set on the ground", async () => {
    await dress("mast");
    const { min, max } = await page.evaluate(() => window.view.bodyOf("mast").bounds);
    assertNear([min.y, max.y, max.z - min.z], [0, 4, 1], 0.001, "its foot, top and depth");
  });

  await part("no decoder is fetched for plain files", () => expectOn(page, decodersFetched, []));
});

test("compressed files and textures beside a file are drawn, and what fails is named", async (t) => {
  const beside = (uri) => texturedCube((file) => ({ source: file.add("images", { uri }) }));
  const draco = await dracoCube(red);
  const files = {
    "web/draco.glb": draco.toGlb(),
    "web/meshopt.glb": (await meshoptCube(green)).toGlb(),
    "web/ktx2.glb": (await ktx2Cube()).toGlb(),
    ...beside("Textures/colour%20map.png").toFiles("web/pack", "beside"),
    "web/pack/Textures/colour map.png": yellowPng(),
    "web/bare.glb": beside("lost.png").toGlb(),
    "web/cut.glb": draco.toGlb().subarray(0, 100),
    "web/torn.glb": Buffer.from(draco.toGlb().toString("latin1").replace("DRACO", "TORN!"), "latin1"),
    "web/knight.glb": humanoid({ limbs: stiff, clips: ["idle", "walk"] }).toGlb(),
    ...art({
      draco: "draco.glb",
      meshopt: "meshopt.glb",
      ktx2: "ktx2.glb",
      beside: "pack/beside.gltf",
      bare: "bare.glb",
      absent: "absent.glb",
      cut: "cut.glb",
      torn: "torn.glb",
      misnamed: { url: "knight.glb", clips: { walk: "stroll" }, bones: { head: "skull" } },
    }),
  };
  const { page, spawn, part } = await openShowroom(t, { files, device: TINY });
  const errors = page.complaints.splice(0).filter((line) => line.startsWith("uncaught"));

  await part("Draco, meshopt, KTX2 and a texture in a folder", async () => {
    const names = ["draco", "meshopt", "ktx2", "beside"];
    const xs = [10, 8.5, 11.5, 13];
    for (const [at, name] of names.entries()) await spawn(name, [xs[at], 0, 0], { model: { name } });
    await expectOn(page, () => Boolean(window.view.bodyOf("beside")), true);
    assert.deepEqual(
      await coloursAt(
        page,
        xs.map((x) => [x, 0.5, 0]),
      ),
      ["red", "green", "blue", "yellow"],
    );
    await expectOn(page, decodersFetched, ["draco", "meshopt", "ktx2", "basis"]);
  });

  await part("each mistake names the model and the cause, on the page", async () => {
    const expected = [
      /"absent" did not load from absent\.glb: .*404/,
      /"bare" is drawn without its texture "lost\.png"/,
      /"cut" did not load from cut\.glb: it is not a whole glTF file/,
      /"misnamed" has no bone "skull"\. Its bones are: torso, arm-left, arm-right\./,
      /"misnamed" has no clip "stroll"\. Its clips are: idle, walk\./,
      /"torn" did not load from torn\.glb: .*DRACOLoader/,
    ];
    assert.equal(errors.length, expected.length, errors.join("\n"));
    errors.sort().forEach((error, at) => assert.match(error, expected[at]));
    await page
      .getByRole("alert")
      .getByText(/"absent" did not load/)
      .waitFor();
  });

  await part("a walker whose model failed is a figure, and a plain thing is a cube", async () => {
    await spawn("guard", [3, 0, 0], { model: { name: "absent" }, walker: { speed: 1 } });
    await spawn("rock", [-3, 0, 0], { model: { name: "cut" } });
    const heights = () => ["guard", "rock"].map((id) => window.view.bodyOf(id)?.bounds?.max.y.toFixed(2));
    await expectOn(page, heights, ["1.66", "0.20"]);
  });
});
