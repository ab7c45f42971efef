/** Web storage, which throws where the browser forbids it or it is full. Nothing is then remembered. */

type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string | undefined {
  try {
    return globalThis[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** `undefined` forgets the key. */
export function remember(area: Area, key: string, value: string | undefined): void {
  try {
    if (value === undefined) globalThis[area].removeItem(key);
    else globalThis[area].setItem(key, value);
  } catch {
    // The game goes on without it.
  }
}
