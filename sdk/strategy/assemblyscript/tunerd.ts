// The ABI's imports, whose module is named by this file. Each pointer to a point is to width() slots.

export declare function propose(point: usize): void;
export declare function told_point(out: usize): void;
export declare function random(): u64;
export declare function max_trials(): i64;
export declare function parallel(): i32;
export declare function log(text: ArrayBuffer, length: i32): void;
export declare function fail(text: ArrayBuffer, length: i32): void;

export declare function width(): i32;
export declare function axis_count(): i32;
export declare function axis_name(axis: i32, out: ArrayBuffer | null, capacity: i32): i32;
export declare function axis_kind(axis: i32): i32;
export declare function axis_slot(axis: i32): i32;
export declare function axis_size(axis: i32): i64;
export declare function value_number(axis: i32, index: i64): f64;
export declare function value_text(axis: i32, index: i64, out: ArrayBuffer | null, capacity: i32): i32;

export declare function size(): f64;
export declare function valid(point: usize): bool;
export declare function sample(out: usize): bool;
export declare function neighbours(point: usize, most: i32, out: usize): i32;
export declare function first(out: usize): bool;
export declare function next(point: usize, out: usize): bool;
export declare function row_count(): i32;
export declare function rows(first: i32, count: i32, out: usize): i32;
export declare function row_index(point: usize): i32;

export declare function option_number(name: ArrayBuffer, length: i32, fallback: f64): f64;
export declare function option_text(name: ArrayBuffer, length: i32, out: ArrayBuffer | null, capacity: i32): i32;
export declare function reject_option(name: ArrayBuffer, length: i32, cause: ArrayBuffer, causeLength: i32): void;

export declare function hint_count(): i32;
export declare function hint_point(hint: i32, out: usize): void;
export declare function hint_source(hint: i32): i32;
export declare function hint_loss(hint: i32): f64;
