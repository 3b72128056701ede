//! A parameter.

const std = @import("std");
const abi = @import("abi.zig");
const Axis = @This();

id: usize,
name: []const u8,
kind: Kind,
/// Its first slot in a point.
slot: usize,
/// How many values it has, or a permutation's n.
size: i64,

/// A range's values rise with their index.
pub const Kind = enum { list, range, log_range, permutation };

pub fn read(allocator: std.mem.Allocator, id: usize) !Axis {
    const name = try allocator.alloc(u8, abi.axis_name(id, null, 0));
    _ = abi.axis_name(id, name.ptr, name.len);
    return .{
        .id = id,
        .name = name,
        .kind = @enumFromInt(abi.axis_kind(id)),
        .slot = abi.axis_slot(id),
        .size = abi.axis_size(id),
    };
}

/// Its slots in a point: one, or n for a permutation.
pub fn width(axis: Axis) usize {
    return if (axis.kind == .permutation) @intCast(axis.size) else 1;
}

/// A value of a list or range: 0 or 1 for a boolean, NaN if it is no number.
pub fn number(axis: Axis, index: i64) f64 {
    return abi.value_number(axis.id, index);
}

/// A value of a list or range, as its macro has it. The caller owns the result.
pub fn text(axis: Axis, allocator: std.mem.Allocator, index: i64) ![]u8 {
    const value = try allocator.alloc(u8, abi.value_text(axis.id, index, null, 0));
    _ = abi.value_text(axis.id, index, value.ptr, value.len);
    return value;
}

/// Where an index lies, from 0 to 1.
pub fn coordinate(axis: Axis, index: i64) f64 {
    if (axis.kind != .log_range or axis.size == 1) return (float(index) + 0.5) / float(axis.size);
    const lowest = axis.number(0);
    return @log(axis.number(index) / lowest) / @log(axis.number(axis.size - 1) / lowest);
}

/// The index nearest a coordinate.
pub fn nearest(axis: Axis, x: f64) i64 {
    var low: i64 = 0;
    var high = axis.size - 1;
    if (axis.kind != .log_range) return std.math.clamp(std.math.lossyCast(i64, x * float(axis.size)), low, high);
    const wanted = axis.number(low) * @exp(x * @log(axis.number(high) / axis.number(low)));
    while (high - low > 1) {
        const middle = low + @divTrunc(high - low, 2);
        if (axis.number(middle) < wanted) low = middle else high = middle;
    }
    return if (wanted / axis.number(low) < axis.number(high) / wanted) low else high;
}

fn float(n: i64) f64 {
    return @floatFromInt(n);
}
