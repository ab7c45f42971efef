/** The arithmetic of goods in motion: which of them stayed put, and the arc of one that did not. */

export const FLIGHT_SECONDS = 0.25;

const ARC_LEAST_METRES = 0.4;
const ARC_SHARE_OF_DISTANCE = 0.25;

export interface Point {
  x: number;
  y: number;
  z: number;
}

/** The point `progress` (0 to 1) along the arc. `to` may move from one call to the next. */
export function flightPoint(from: Point, to: Point, progress: number): Point {
  const rise = ARC_LEAST_METRES + ARC_SHARE_OF_DISTANCE * Math.hypot(to.x - from.x, to.z - from.z);
  const mix = (a: number, b: number) => a * (1 - progress) + b * progress;
  return {
    x: mix(from.x, to.x),
    y: mix(from.y, to.y) + 4 * rise * progress * (1 - progress),
    z: mix(from.z, to.z),
  };
}

/**
 * For each good now held, its index before, or -1 for one that has just come. Goods have no ids,
 * so among equal ones this goes by the holder's order: a stack loses its top, a store its oldest.
 */
export function matchGoods(before: readonly string[], now: readonly string[], loses: "top" | "oldest"): number[] {
  if (loses === "oldest") {
    const gone = before.findIndex((_, start) => before.slice(start).every((key, index) => key === now[index]));
    if (gone >= 0) return now.map((_, index) => (gone + index < before.length ? gone + index : -1));
  }
  let next = 0;
  return now.map((key) => {
    const found = before.indexOf(key, next);
    if (found >= 0) next = found + 1;
    return found;
  });
}
