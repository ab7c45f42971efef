/**
 * Where goods stand in a stack and in its containers. This is arithmetic alone, in the stack's own
 * axes: y is up, -z is ahead, and the origin is the middle of the stack's underside.
 */

/** A model's measured bounds, in metres. */
export interface Size {
  width: number;
  height: number;
  depth: number;
}

export interface ContainerShape {
  name: string;
  model: string;
  size: Size;
  capacity?: number;
  floor?: number;
  scale?: number;
  interior?: { width: number; depth: number; center?: readonly [number, number] };
}

export interface GoodShape {
  model: string;
  /** Its `height` is the kind's own, where the kind sets one. */
  size: Size;
  container?: ContainerShape;
}

export interface StackSettings {
  maxDrawn: number;
  spacing: number;
  columns: number;
}

/** Where the middle of a model's underside goes. */
export interface Place {
  model: string;
  x: number;
  y: number;
  z: number;
  scale: number;
}

export interface StackLayout {
  /** One for each good that is drawn, in the stack's order. */
  goods: Place[];
  containers: Place[];
  size: Size;
}

export const stackDefaults: Readonly<StackSettings> = { maxDrawn: 12, spacing: 0.02, columns: 1 };

const DEFAULT_INTERIOR_SHARE = 0.85;

/** Bounds are measured in single precision, so three 0.3 m goods must still fit in 0.9 m. */
const SLACK_METRES = 1e-4;

/** What stands in a column: a loose good, or a container with its goods. */
interface Unit {
  container?: ContainerShape;
  members: { index: number; good: GoodShape }[];
  /** The least box that holds any one of its goods. */
  cell: Size;
}

function enclose(a: Size, b: Size): Size {
  return {
    width: Math.max(a.width, b.width),
    height: Math.max(a.height, b.height),
    depth: Math.max(a.depth, b.depth),
  };
}

function interiorOf({ interior, size }: ContainerShape): NonNullable<ContainerShape["interior"]> {
  return interior ?? { width: size.width * DEFAULT_INTERIOR_SHARE, depth: size.depth * DEFAULT_INTERIOR_SHARE };
}

function gridOf(container: ContainerShape, cell: Size): { across: number; rows: number } {
  const { width, depth } = interiorOf(container);
  const count = (space: number, each: number) =>
    Math.max(1, Math.floor((space + SLACK_METRES) / Math.max(each, SLACK_METRES)));
  return { across: count(width, cell.width), rows: count(depth, cell.depth) };
}

/** Says why a good does not fit its container, or nothing where it does. */
export function describeMisfit(kind: string, { size, container }: GoodShape): string | undefined {
  if (!container) return undefined;
  const { width, depth } = interiorOf(container);
  if (size.width <= width + SLACK_METRES && size.depth <= depth + SLACK_METRES) return undefined;
  return (
    `"${kind}" is ${size.width.toFixed(2)} by ${size.depth.toFixed(2)} m, and the container "${container.name}" ` +
    `is ${width.toFixed(2)} by ${depth.toFixed(2)} m inside. Widen its "interior", or use a smaller model.`
  );
}

function hasRoom(container: ContainerShape, unit: Unit, good: GoodShape): boolean {
  const { across, rows } = gridOf(container, enclose(unit.cell, good.size));
  return unit.members.length < (container.capacity ?? across * rows);
}

function gatherUnits(goods: readonly GoodShape[]): Unit[] {
  const units: Unit[] = [];
  const newest = new Map<string, Unit>();
  goods.forEach((good, index) => {
    const { container } = good;
    let unit = container && newest.get(container.name);
    if (!unit || !container || !hasRoom(container, unit, good)) {
      unit = { container, members: [], cell: good.size };
      units.push(unit);
      if (container) newest.set(container.name, unit);
    }
    unit.members.push({ index, good });
    unit.cell = enclose(unit.cell, good.size);
  });
  return units;
}

function sizeOf({ container, members, cell }: Unit): Size {
  if (!container) return cell;
  const { size, floor = 0, scale = 1 } = container;
  const { across, rows } = gridOf(container, cell);
  const top = floor + Math.ceil(members.length / (across * rows)) * cell.height;
  return { width: size.width * scale, height: Math.max(size.height, top) * scale, depth: size.depth * scale };
}

function placeUnit({ container, members, cell }: Unit, x: number, y: number, layout: StackLayout): void {
  if (!container) {
    for (const { index, good } of members) layout.goods[index] = { model: good.model, x, y, z: 0, scale: 1 };
    return;
  }
  const { floor = 0, scale = 1 } = container;
  const [centerX, centerZ] = interiorOf(container).center ?? [0, 0];
  const { across, rows } = gridOf(container, cell);
  layout.containers.push({ model: container.model, x, y, z: 0, scale });
  members.forEach(({ index, good }, order) => {
    const row = Math.floor(order / across);
    layout.goods[index] = {
      model: good.model,
      x: x + (centerX + ((order % across) - (across - 1) / 2) * cell.width) * scale,
      y: y + (floor + Math.floor(row / rows) * cell.height) * scale,
      z: (centerZ + ((rows - 1) / 2 - (row % rows)) * cell.depth) * scale,
      scale,
    };
  });
}

/** Lays out a stack of goods, given bottom first. */
export function layOutStack(goods: readonly GoodShape[], settings: Partial<StackSettings> = {}): StackLayout {
  const { maxDrawn, spacing, columns } = { ...stackDefaults, ...settings };
  const units = gatherUnits(goods.slice(0, maxDrawn));
  const largest = units.map(sizeOf).reduce(enclose, { width: 0, height: 0, depth: 0 });
  const layout: StackLayout = { goods: [], containers: [], size: largest };
  if (units.length === 0) return layout;

  const tops = new Array<number>(Math.min(columns, units.length)).fill(0);
  const pitch = largest.width + spacing;
  for (const unit of units) {
    const y = Math.min(...tops);
    const column = tops.indexOf(y);
    placeUnit(unit, (column - (tops.length - 1) / 2) * pitch, y, layout);
    tops[column] = y + sizeOf(unit).height + spacing;
  }
  layout.size = { width: tops.length * pitch - spacing, height: Math.max(...tops) - spacing, depth: largest.depth };
  return layout;
}
