/** The numbers and limits of docs/protocol.md, and msgpack with entities in it. */
import { Decoder, Encoder, ExtensionCodec } from "@msgpack/msgpack";
import { RoomEntity } from "./entity.js";

export const SUBPROTOCOL = "roomkeep.v1";
export const MESSAGE_BYTES_MAX = 16 * 1024;
export const NAME_BYTES_MAX = 64;
export const COMMANDS_PENDING_MAX = 64;
const VALUE_DEPTH_MAX = 32;
const ENTITY_EXTENSION = 1;

/** The page's messages. */
export const Up = {
  hello: 1,
  input: 2,
  press: 3,
  interact: 4,
  cast: 5,
  cancelCast: 6,
  command: 7,
  ack: 8,
  probe: 9,
  leave: 10,
} as const;

/** The room's messages. */
export const Down = { welcome: 1, delta: 2, snapshot: 3 } as const;

/** The fixed steps of a frame. */
export const Step = {
  spawn: 0,
  gone: 1,
  attach: 2,
  detach: 3,
  event: 4,
  reply: 5,
  refusal: 6,
  timing: 7,
  pressed: 8,
  paused: 9,
  stalled: 10,
  ground: 11,
} as const;

export interface FieldInfo {
  readonly name: string;
  readonly set: number;
  readonly edit?: number;
  readonly scale?: number;
  readonly internal?: boolean;
}

export interface TraitInfo {
  readonly name: string;
  readonly number: number;
  readonly fields: readonly FieldInfo[];
  readonly bare?: boolean;
  readonly plain?: boolean;
}

export interface TopicInfo {
  readonly name: string;
  readonly code: number;
  readonly members: readonly (readonly [name: string, form: "plain" | "entity" | "word"])[];
}

/** A spectator's `character`, which no entity has. */
export const NO_CHARACTER = Number.MAX_SAFE_INTEGER;

export interface Welcome {
  readonly playerId: string;
  readonly token: string;
  readonly character: number;
  readonly development: boolean;
  readonly tickRate: number;
  readonly sendRate: number;
  readonly traits: readonly TraitInfo[];
  readonly topics: readonly TopicInfo[];
  readonly words: readonly unknown[];
  readonly inputs: readonly (readonly [name: string, kind: "hold" | "press" | "aim"])[];
  readonly scripts: Readonly<Record<string, string>>;
  readonly systems?: readonly string[];
  readonly game: { readonly name: string; readonly [key: string]: unknown };
  readonly snapshot: readonly unknown[];
}

/** A lone surrogate, which no UTF-8 decodes to. It stands in for a key that the decoder refuses. */
const PROTO_STAND_IN = "\ud800";
const utf8 = new TextDecoder();

/** Players' text can be a key, and one "__proto__" must not break every page in the room. */
const protoKeyDecoder = {
  canBeCached: (size: number): boolean => size === "__proto__".length,
  decode(bytes: Uint8Array, at: number, size: number): string {
    const key = utf8.decode(bytes.subarray(at, at + size));
    return key === "__proto__" ? PROTO_STAND_IN : key;
  },
};

/** Makes a decoded value safe to share between readers. */
export function frozen<Type>(value: Type): Type {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof RoomEntity || Object.isFrozen(value)) return value;
  const members = value as Record<string, unknown>;
  for (const member of Object.values(members)) frozen(member);
  if (PROTO_STAND_IN in members) {
    Object.defineProperty(value, "__proto__", { value: members[PROTO_STAND_IN], enumerable: true });
    Reflect.deleteProperty(value, PROTO_STAND_IN);
  }
  return Object.freeze(value);
}

export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, "\ufffd");

/** A copy that the room will take. It throws for what would close the connection instead. */
export function sendable(value: unknown, path: string, depth = 0): unknown {
  if (value === undefined || value === null) return null;
  if (typeof value === "string") return wellFormed(value);
  if (typeof value === "boolean" || value instanceof RoomEntity) return value;
  if (typeof value === "number") {
    if (Number.isFinite(value)) return value;
    throw new TypeError(`${path} is ${value}, and must be finite`);
  }
  if (depth === VALUE_DEPTH_MAX) throw new TypeError(`${path} is nested too deep`);
  if (Array.isArray(value)) {
    return Array.from(value, (item, at) => sendable(item, `${path}[${at}]`, depth + 1));
  }
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw new TypeError(`${path} is not JSON or an entity`);
  }
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [wellFormed(key), sendable(item, `${path}.${key}`, depth + 1)]),
  );
}

function idBytes(id: number): Uint8Array {
  const size = [1, 2, 4].find((bytes) => id < 256 ** bytes) ?? 8;
  return Uint8Array.from(
    { length: size },
    (_, at) => Math.floor(id / 256 ** (size - 1 - at)) % 256,
  );
}

export class Codec {
  readonly #encoder: Encoder;
  readonly #decoder: Decoder;

  constructor(entityOf: (id: number) => RoomEntity) {
    const extensionCodec = new ExtensionCodec();
    extensionCodec.register({
      type: ENTITY_EXTENSION,
      encode: (value) => (value instanceof RoomEntity ? idBytes(value.number) : null),
      decode: (bytes) => entityOf(bytes.reduce((id, byte) => id * 256 + byte, 0)),
    });
    this.#encoder = new Encoder({ extensionCodec });
    this.#decoder = new Decoder({ extensionCodec, keyDecoder: protoKeyDecoder });
  }

  encode(message: readonly unknown[]): Uint8Array {
    return this.#encoder.encode(message);
  }

  decode(bytes: Uint8Array): unknown[] {
    const message = this.#decoder.decode(bytes);
    if (!Array.isArray(message)) throw new TypeError("a message is not an array");
    return message;
  }
}
