//! The ABI's imports. Each pointer to a point is to `width()` slots.

const std = @import("std");

pub extern "tunerd" fn propose(point: [*]const i64) void;
pub extern "tunerd" fn told_point(out: [*]i64) void;
pub extern "tunerd" fn random() u64;
pub extern "tunerd" fn max_trials() u64;
pub extern "tunerd" fn parallel() usize;
pub extern "tunerd" fn log(text: [*]const u8, length: usize) void;
pub extern "tunerd" fn fail(text: [*]const u8, length: usize) noreturn;

pub extern "tunerd" fn width() usize;
pub extern "tunerd" fn axis_count() usize;
pub extern "tunerd" fn axis_name(axis: usize, out: ?[*]u8, capacity: usize) usize;
pub extern "tunerd" fn axis_kind(axis: usize) u32;
pub extern "tunerd" fn axis_slot(axis: usize) usize;
pub extern "tunerd" fn axis_size(axis: usize) i64;
pub extern "tunerd" fn value_number(axis: usize, index: i64) f64;
pub extern "tunerd" fn value_text(axis: usize, index: i64, out: ?[*]u8, capacity: usize) usize;

pub extern "tunerd" fn size() f64;
pub extern "tunerd" fn valid(point: [*]const i64) i32;
pub extern "tunerd" fn sample(out: [*]i64) i32;
pub extern "tunerd" fn neighbours(point: [*]const i64, most: usize, out: [*]i64) usize;
pub extern "tunerd" fn first(out: [*]i64) i32;
pub extern "tunerd" fn next(point: [*]const i64, out: [*]i64) i32;
pub extern "tunerd" fn row_count() i32;
pub extern "tunerd" fn rows(first_row: usize, count: usize, out: [*]i64) usize;
pub extern "tunerd" fn row_index(point: [*]const i64) i32;

pub extern "tunerd" fn option_number(name: [*]const u8, length: usize, fallback: f64) f64;
pub extern "tunerd" fn option_text(name: [*]const u8, length: usize, out: ?[*]u8, capacity: usize) i32;
pub extern "tunerd" fn reject_option(name: [*]const u8, length: usize, cause: [*]const u8, cause_length: usize) noreturn;

pub extern "tunerd" fn hint_count() usize;
pub extern "tunerd" fn hint_point(hint: usize, out: [*]i64) void;
pub extern "tunerd" fn hint_source(hint: usize) usize;
pub extern "tunerd" fn hint_loss(hint: usize) f64;

/// The address of a point that an import may read or write whole.
pub fn slots(point: anytype) @TypeOf(point.ptr) {
    if (point.len != width()) @panic("the point has the wrong number of slots");
    return point.ptr;
}

/// Static, so that a message also gets out when memory has run out.
var line_buffer: [1024]u8 = undefined;

/// Formats text for an import, cut to more than tunerd shows. It lasts until the next call.
pub fn line(comptime format: []const u8, arguments: anytype) []const u8 {
    return std.fmt.bufPrint(&line_buffer, format, arguments) catch &line_buffer;
}
