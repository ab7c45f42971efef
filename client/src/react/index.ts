/** A room for React. docs/react.md is its manual. */
export { type Connection, useConnection, useRoom } from "./context.js";
export {
  type Carrier,
  EntityScope,
  useCargoCounts,
  useCargoImage,
  useCarrier,
  useCharacter,
  useEntities,
  useEntity,
  useEvent,
  useQueue,
  useResource,
  useTrait,
} from "./hooks.js";
export { RoomProvider, type RoomProviderProps } from "./provider.js";
export { useRoomValue } from "./value.js";
