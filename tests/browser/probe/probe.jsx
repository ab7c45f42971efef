// Mounts one component for each hook in the showroom, and notes every value that each is drawn with.
import { StrictMode, useEffect } from "react";
import { createRoot } from "react-dom/client";
import { connect } from "roomkeep";
import * as hooks from "roomkeep/react";
import { createView, joinRoom, THREE } from "roomkeep/view";
import { Mesh } from "three";

const { EntityScope, RoomProvider, useEntity } = hooks;
const gameUrl = "../../rooms/showroom";
const models = { bottle: "draco.glb", crate: "meshopt.glb", log: "ktx2.glb" };
Object.assign(window, { drawn: {}, heard: [], rooms: [], welcomes: 0 });

const reads = {
  character: () => hooks.useCharacter().kind,
  mule: () => useEntity("mule")?.kind ?? null,
  scoped: () => useEntity()?.kind ?? null,
  mana: () => hooks.useResource(hooks.useCharacter(), "mana"),
  carrier: () => hooks.useCarrier(),
  counts: () => hooks.useCargoCounts(),
  muleCounts: () => hooks.useCargoCounts(useEntity("mule")),
  carriers: () => hooks.useEntities((entity) => entity.has("carrier")).length,
  images: () => [hooks.useCargoImage("ore"), hooks.useCargoImage("bottle")?.split(";")[0]],
  queue: () => hooks.useQueue()?.seconds >= 2,
  welcome: () => hooks.useEvent("welcome", () => window.welcomes++),
  event: () => hooks.useEvent("bell", (event) => window.heard.push(event)),
};

function Probe({ name, read }) {
  const value = read() ?? null;
  useEffect(() => void (window.drawn[name] ??= []).push(value));
}

function Connection() {
  const { status, closeCode, rejoin } = hooks.useConnection();
  return <button onClick={rejoin}>{[status, closeCode].filter(Boolean).join(" ")}</button>;
}

async function join() {
  const room = await (window.refuse ? connect(`${gameUrl}/main`, { token: "forged" }) : joinRoom({ gameUrl }));
  window.rooms.push(room);
  return (window.room = room);
}

const root = createRoot(document.getElementById("root"));
const mount = (props, key) =>
  root.render(
    <StrictMode>
      <RoomProvider key={key} {...props} fallback={<Connection />}>
        <Connection />
        <EntityScope entity="mule">
          {Object.entries(reads).map(([name, read]) => (
            <Probe key={name} name={name} read={read} />
          ))}
        </EntityScope>
      </RoomProvider>
    </StrictMode>,
  );
mount({ join, models });

window.remount = () => mount({ join, models }, "anew");
window.unmount = () => root.render(null);

/** Starts the view kit with the compressed models, and puts the hooks over it. */
window.startView = async () => {
  const view = await createView(await join(), { models });
  view.renderer.setAnimationLoop(null);
  setInterval(() => view.draw(), 500);
  window.drawn = {};
  mount({ view });
  const meshes = Object.keys(models).map((name) => view.copyModel(name).getObjectByProperty("isMesh", true));
  return {
    oneThree: THREE.Mesh === Mesh && meshes.every((mesh) => mesh instanceof Mesh),
    textureWidths: meshes.map(({ material }) => material.map?.image.width ?? 0),
    errors: view.errors,
  };
};
