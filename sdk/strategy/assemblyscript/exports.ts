// The ABI's exports.

import "./env";
import { newPoint, slots } from "./point";
import { create, Outcome, Status, Strategy } from "./search";
import { Space } from "./space";
import * as abi from "./tunerd";

let strategy: Strategy | null = null;

export function tunerd_abi_v1(): void {}

export function tunerd_start(): void {
  strategy = create(new Space());
}

export function tunerd_ask(n: i32): void {
  for (let i = 0; i < n; i++) {
    const point = strategy!.ask();
    if (!point) return;
    abi.propose(slots(point));
  }
}

export function tunerd_tell(status: i32, loss: f64, buildSeconds: f64, measureSeconds: f64): void {
  const point = newPoint();
  abi.told_point(point.dataStart);
  strategy!.tell(new Outcome(point, status, status == Status.Ok ? loss : NaN, buildSeconds, measureSeconds));
}
