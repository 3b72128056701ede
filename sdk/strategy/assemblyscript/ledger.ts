import { Point } from "./point";
import { Space } from "./space";

/** How many random points are tried before a search for a free one moves on. */
const ATTEMPTS = 32;

/** Remembers which points are taken, and finds ones that are not. */
export class Ledger {
  /** Hashes, since the points of a long search in a wide space would fill the memory. */
  private readonly taken: Set<u64> = new Set();
  /** The last point of a walk in grid order, up to which everything is taken. */
  private walked: Point | null = null;

  constructor(private readonly space: Space) {}

  /** Marks a point, and says whether it is valid and was still free. */
  take(point: Point): bool {
    const key = point.reduce(mix, u64(0));
    if (this.taken.has(key) || !this.space.isValid(point)) return false;
    this.taken.add(key);
    return true;
  }

  /** Takes a free neighbour of a point if it finds one, and else any free point. */
  takeNear(point: Point): Point | null {
    const neighbours = this.space.neighbours(point, ATTEMPTS);
    while (neighbours.length > 0) {
      const neighbour = neighbours.splice(i32(Math.random() * neighbours.length), 1)[0];
      if (this.take(neighbour)) return neighbour;
    }
    return this.takeRandom();
  }

  /** Takes a free point: at random or, once those are rare, in grid order. Null means that the space is exhausted. */
  takeRandom(): Point | null {
    for (let i = 0; i < ATTEMPTS; i++) {
      const point = this.space.sample();
      if (!point) break;
      if (this.take(point)) return point;
    }
    for (let point = this.space.next(this.walked); point; point = this.space.next(point)) {
      this.walked = point.slice();
      if (this.take(point)) return point;
    }
    return null;
  }
}

// Each round is a bijection, so points that differ in one slot never collide.
function mix(hash: u64, slot: i64, _index: i32, _point: Point): u64 {
  hash = (hash + u64(slot) + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
  return hash ^ (hash >> 32);
}
