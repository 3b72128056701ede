import * as abi from "./tunerd";

/**
 * A configuration. A list or range has one slot, the index of its value. A permutation of n has n slots, which hold
 * each of 0 to n - 1 once.
 */
export type Point = Int64Array;

export function newPoint(): Point {
  return new Int64Array(abi.width());
}

/** The address of a point that an import may read whole. */
export function slots(point: Point): usize {
  if (point.length != abi.width()) throw new RangeError("the point has the wrong number of slots");
  return point.dataStart;
}

/** Cuts the points that lie end to end in a block. */
export function split(block: Int64Array, count: i32): Point[] {
  const width = abi.width();
  const points = new Array<Point>();
  for (let i = 0; i < count; i++) points.push(block.slice(i * width, (i + 1) * width));
  return points;
}
