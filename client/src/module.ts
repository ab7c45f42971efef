/** The daemon's predict.wasm, called with values. server/predict/bridge.h describes their bytes. */
import { RoomEntity } from "./entity.js";

const Tag = { nil: 0, false: 1, true: 2, number: 3, entity: 4, text: 5, list: 6, map: 7 } as const;
const BAD_FILE = 8;

interface Exports {
  readonly memory: WebAssembly.Memory;
  readonly __indirect_function_table: WebAssembly.Table;
  _initialize(): void;
  rk_bridge_create(): number;
  rk_bridge_request(bridge: number, size: number): number;
  rk_bridge_call(bridge: number): number;
  rk_bridge_answer(bridge: number): number;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class ValueWriter {
  #view = new DataView(new ArrayBuffer(1024));
  #size = 0;

  /** Valid until the next call. */
  encode(value: unknown): Uint8Array {
    this.#size = 0;
    this.#write(value);
    return new Uint8Array(this.#view.buffer, 0, this.#size);
  }

  #extend(size: number): number {
    const at = this.#size;
    this.#size += size;
    if (this.#size > this.#view.byteLength) {
      const grown = new Uint8Array(this.#size * 2);
      grown.set(new Uint8Array(this.#view.buffer));
      this.#view = new DataView(grown.buffer);
    }
    return at;
  }

  #head(tag: number, number = 0): void {
    const at = this.#extend(9);
    this.#view.setUint8(at, tag);
    this.#view.setFloat64(at + 1, number, true);
  }

  #write(value: unknown): void {
    if (typeof value === "number") this.#head(Tag.number, value);
    else if (typeof value === "boolean") this.#head(value ? Tag.true : Tag.false);
    else if (typeof value === "string") {
      const bytes = encoder.encode(value);
      this.#head(Tag.text, bytes.length);
      const at = this.#extend(bytes.length);
      new Uint8Array(this.#view.buffer).set(bytes, at);
    } else if (value instanceof RoomEntity) this.#head(Tag.entity, value.number);
    else if (Array.isArray(value)) {
      this.#head(Tag.list, value.length);
      for (const item of value) this.#write(item);
    } else if (typeof value === "object" && value !== null) {
      const entries = Object.entries(value);
      this.#head(Tag.map, entries.length);
      for (const part of entries.flat()) this.#write(part);
    } else this.#head(Tag.nil);
  }
}

function readValue(view: DataView, start: number, entityOf: (id: number) => unknown): unknown {
  let at = start;
  const read = (): unknown => {
    const tag = view.getUint8(at);
    const number = view.getFloat64(at + 1, true);
    at += 9;
    switch (tag) {
      case Tag.number:
        return number;
      case Tag.entity:
        return entityOf(number);
      case Tag.text:
        at += number;
        return decoder.decode(new Uint8Array(view.buffer, at - number, number));
      case Tag.list:
        return Object.freeze(Array.from({ length: number }, read));
      case Tag.map:
        return Object.freeze(
          Object.fromEntries(Array.from({ length: number }, () => [read() as string, read()])),
        );
      default:
        return tag === Tag.nil ? null : tag === Tag.true;
    }
  };
  return read();
}

/** Starts a module that holds Lua, whose errors travel as exceptions since wasm has no longjmp. */
export async function instantiate(bytes: BufferSource): Promise<WebAssembly.Exports> {
  const unwind = new Error("a Lua error");
  const lua = {
    try(index: number, state: number, data: number): void {
      try {
        (exports.__indirect_function_table.get(index) as (a: number, b: number) => void)(
          state,
          data,
        );
      } catch (error) {
        if (error !== unwind) throw error;
      }
    },
    throw(): never {
      throw unwind;
    },
  };
  // The module has no files, and its C library takes that answer to every call.
  const wasi = new Proxy({}, { get: () => () => BAD_FILE });
  const { instance } = await WebAssembly.instantiate(bytes, { lua, wasi_snapshot_preview1: wasi });
  const exports = instance.exports as unknown as Exports;
  exports._initialize();
  return instance.exports;
}

export class PredictModule {
  readonly #exports: Exports;
  readonly #bridge: number;
  readonly #writer = new ValueWriter();

  constructor(
    exports: WebAssembly.Exports,
    private readonly entityOf: (id: number) => unknown,
    private readonly log: (message: string) => void,
  ) {
    this.#exports = exports as unknown as Exports;
    this.#bridge = this.#exports.rk_bridge_create();
  }

  /** Throws the module's message where the call fails. */
  call(name: string, ...args: unknown[]): unknown {
    const exports = this.#exports;
    const request = this.#writer.encode([name, ...args]);
    const at = exports.rk_bridge_request(this.#bridge, request.length);
    new Uint8Array(exports.memory.buffer).set(request, at);
    const ok = exports.rk_bridge_call(this.#bridge);
    const start = exports.rk_bridge_answer(this.#bridge);
    const answer = readValue(new DataView(exports.memory.buffer), start, this.entityOf);
    const [result, logged] = answer as [unknown, string[]];
    logged.forEach(this.log);
    if (!ok) throw new Error(result as string);
    return result;
  }
}
