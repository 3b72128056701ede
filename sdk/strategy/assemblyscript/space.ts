import { Axis, AxisKind } from "./axis";
import { newPoint, Point, slots, split } from "./point";
import * as abi from "./tunerd";

/** The parameters and their constraints. All but rows and rowIndex also work in a space that is too large to list. */
export class Space {
  /** In declared order. */
  readonly axes: Axis[] = [];
  /** The slots in a point. */
  readonly width: i32 = abi.width();

  constructor() {
    for (let id = 0, count = abi.axis_count(); id < count; id++) this.axes.push(new Axis(id));
  }

  /** The number of valid points. Unless the space is listed it may be an estimate, or Infinity. */
  size(): f64 {
    return abi.size();
  }

  /** Whether the slots are a point that meets the constraints. */
  isValid(point: Point): bool {
    return point.length == this.width && abi.valid(point.dataStart);
  }

  /** A uniform valid point, unless the constraints are too tight to find one. */
  sample(): Point | null {
    const out = newPoint();
    return abi.sample(out.dataStart) ? out : null;
  }

  /**
   * Valid points that differ in one parameter, or by a swap or move in a permutation. A random sample if there are more
   * than most or 65,536.
   */
  neighbours(point: Point, most: i32): Point[] {
    most = min(most, 65536);
    const block = new Int64Array(most * this.width);
    return split(block, abi.neighbours(slots(point), most, block.dataStart));
  }

  /** The valid point after this one in grid order, or the first for null. */
  next(point: Point | null): Point | null {
    const out = newPoint();
    const found = point ? abi.next(slots(point), out.dataStart) : abi.first(out.dataStart);
    return found ? out : null;
  }

  /** The number of valid points, or -1 if the space is not listed. */
  rowCount(): i32 {
    return abi.row_count();
  }

  /** Up to count points of a listed space, in grid order, from row first. */
  rows(first: i32, count: i32): Point[] {
    count = min(count, max(0, this.rowCount()));
    const block = new Int64Array(count * this.width);
    return split(block, abi.rows(first, count, block.dataStart));
  }

  /** The point's row, or -1 if it is invalid or the space is not listed. */
  rowIndex(point: Point): i32 {
    return abi.row_index(slots(point));
  }

  /**
   * Places a valid point in the unit cube, with a coordinate for each slot. A log range is spaced by its logarithm, and
   * a permutation's coordinates say how late each item comes.
   */
  encode(point: Point): Float64Array {
    const position = new Float64Array(this.width);
    for (let i = 0; i < this.axes.length; i++) {
      const axis = this.axes[i];
      if (axis.kind != AxisKind.Permutation) {
        position[axis.slot] = axis.coordinate(point[axis.slot]);
        continue;
      }
      for (let place = 0; place < axis.width; place++) {
        position[axis.slot + i32(point[axis.slot + place])] = axis.coordinate(place);
      }
    }
    return position;
  }

  /** The point nearest a position in or around the unit cube. It may break a constraint. */
  decode(position: Float64Array): Point {
    const point = newPoint();
    for (let i = 0; i < this.axes.length; i++) {
      const axis = this.axes[i];
      if (axis.kind != AxisKind.Permutation) {
        point[axis.slot] = axis.nearest(position[axis.slot]);
        continue;
      }
      const items = point.subarray(axis.slot, axis.slot + axis.width);
      for (let item = 0; item < items.length; item++) items[item] = item;
      lateness = position.subarray(axis.slot);
      items.sort((a: i64, b: i64): i32 => i32(Math.sign(lateness[i32(a)] - lateness[i32(b)])));
    }
    return point;
  }
}

// A global, because a comparator cannot capture a local.
let lateness = new Float64Array(0);
