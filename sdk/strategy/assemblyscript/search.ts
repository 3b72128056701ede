import { newPoint, Point } from "./point";
import { Space } from "./space";
import * as abi from "./tunerd";

/** One search. Its calls never overlap. */
export interface Strategy {
  /**
   * Proposes a valid point, while earlier ones may still be pending. Null waits for the next outcome or, with none
   * pending, ends the search.
   */
  ask(): Point | null;
  /** Takes outcomes in any order, also of points that the strategy did not propose. */
  tell(outcome: Outcome): void;
}

export let create: (space: Space) => Strategy = () => {
  throw new Error("the module did not call register");
};

/** Says how the search begins. Read every option then: one that is set but not read is an error. */
export function register(factory: (space: Space) => Strategy): void {
  create = factory;
}

/** How a trial ended. A status that is not named here is a failure. */
export enum Status {
  Ok,
  /** The point was started without being proposed, and its real outcome follows. */
  Pending,
  /** Over a limit, or a requirement of the objective was missed. */
  OverLimit,
  BuildFailed,
  RunFailed,
  Timeout,
  WrongResult,
}

/** A trial's result and cost. */
export class Outcome {
  constructor(
    readonly point: Point,
    readonly status: Status,
    /** The objective, negated if that is maximized. NaN unless the status is Ok. */
    readonly loss: f64,
    readonly buildSeconds: f64,
    readonly measureSeconds: f64,
  ) {}
}

/** A trial of a related job, such as the same kernel on another device. */
export class Hint {
  constructor(
    readonly point: Point,
    /** Numbers its job, from 0. Only losses of one source compare. */
    readonly source: i32,
    /** NaN if it failed. */
    readonly loss: f64,
  ) {}
}

export function hints(): Hint[] {
  const all = new Array<Hint>();
  for (let i = 0, count = abi.hint_count(); i < count; i++) {
    const point = newPoint();
    abi.hint_point(i, point.dataStart);
    all.push(new Hint(point, abi.hint_source(i), abi.hint_loss(i)));
  }
  return all;
}

/** The budget, or 0 if only time or the space bounds it. */
export function maxTrials(): i64 {
  return abi.max_trials();
}

/** The most trials that will be pending at once. */
export function parallel(): i32 {
  return abi.parallel();
}

/** Writes a line to tunerd's log. */
export function log(line: string): void {
  const text = String.UTF8.encode(line);
  abi.log(text, text.byteLength);
}

/** Ends the search with an error. It does not return. */
export function fail(message: string): void {
  const text = String.UTF8.encode(message);
  abi.fail(text, text.byteLength);
}
