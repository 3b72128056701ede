import * as abi from "./tunerd";

/** A range's values rise with their index. */
export enum AxisKind {
  List,
  Range,
  LogRange,
  Permutation,
}

/** A parameter. */
export class Axis {
  readonly name: string;
  readonly kind: AxisKind;
  /** Its first slot in a point. */
  readonly slot: i32;
  /** How many values it has, or a permutation's n. */
  readonly size: i64;

  constructor(private readonly id: i32) {
    const name = new ArrayBuffer(abi.axis_name(id, null, 0));
    abi.axis_name(id, name, name.byteLength);
    this.name = String.UTF8.decode(name);
    this.kind = abi.axis_kind(id);
    this.slot = abi.axis_slot(id);
    this.size = abi.axis_size(id);
  }

  /** Its slots in a point: one, or n for a permutation. */
  get width(): i32 {
    return this.kind == AxisKind.Permutation ? i32(this.size) : 1;
  }

  /** A value of a list or range: 0 or 1 for a boolean, NaN if it is no number. */
  number(index: i64): f64 {
    return abi.value_number(this.id, index);
  }

  /** A value of a list or range, as its macro has it. */
  text(index: i64): string {
    const text = new ArrayBuffer(abi.value_text(this.id, index, null, 0));
    abi.value_text(this.id, index, text, text.byteLength);
    return String.UTF8.decode(text);
  }

  /** Where an index lies, from 0 to 1. */
  coordinate(index: i64): f64 {
    if (this.kind != AxisKind.LogRange || this.size == 1) return (f64(index) + 0.5) / f64(this.size);
    const lowest = this.number(0);
    return Math.log(this.number(index) / lowest) / Math.log(this.number(this.size - 1) / lowest);
  }

  /** The index nearest a coordinate. */
  nearest(coordinate: f64): i64 {
    let low: i64 = 0;
    let high = this.size - 1;
    if (this.kind != AxisKind.LogRange) return max(low, min(high, i64(coordinate * f64(this.size))));
    const wanted = this.number(low) * (this.number(high) / this.number(low)) ** coordinate;
    while (high - low > 1) {
      const middle = low + (high - low) / 2;
      if (this.number(middle) < wanted) low = middle;
      else high = middle;
    }
    return wanted / this.number(low) < this.number(high) / wanted ? low : high;
  }
}
