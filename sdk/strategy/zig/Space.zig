//! The parameters and their constraints. All but `rows` and `rowIndex` also work in a space that
//! is too large to list.
//!
//! A point is `width` slots. A list or range has one, the index of its value. A permutation of n
//! has n, which hold each of 0 to n - 1 once. Several points lie end to end.

const std = @import("std");
const abi = @import("abi.zig");
const Axis = @import("Axis.zig");
const Space = @This();

/// In declared order.
axes: []const Axis,
width: usize,

pub fn read(allocator: std.mem.Allocator) !Space {
    const axes = try allocator.alloc(Axis, abi.axis_count());
    for (axes, 0..) |*axis, id| axis.* = try .read(allocator, id);
    return .{ .axes = axes, .width = abi.width() };
}

/// The number of valid points. Unless the space is listed it may be an estimate, or infinity.
pub fn size(_: Space) f64 {
    return abi.size();
}

/// Whether the slots are a point that meets the constraints.
pub fn isValid(space: Space, point: []const i64) bool {
    return point.len == space.width and abi.valid(point.ptr) != 0;
}

/// Writes a uniform valid point, unless the constraints are too tight to find one.
pub fn sample(_: Space, out: []i64) bool {
    return abi.sample(abi.slots(out)) != 0;
}

/// Writes valid points that differ in one parameter, or by a swap or move in a permutation, and
/// returns how many. They are a random sample if there are more than fit, or than 65,536.
pub fn neighbours(space: Space, point: []const i64, out: []i64) usize {
    return abi.neighbours(abi.slots(point), space.room(out), out.ptr);
}

/// Writes the first valid point in grid order.
pub fn first(_: Space, out: []i64) bool {
    return abi.first(abi.slots(out)) != 0;
}

/// Moves a valid point on to the next in grid order. False after the last.
pub fn next(_: Space, point: []i64) bool {
    return abi.next(abi.slots(point), point.ptr) != 0;
}

/// The number of valid points, if the space is listed.
pub fn rowCount(_: Space) ?usize {
    return std.math.cast(usize, abi.row_count());
}

/// Writes as many points of a listed space as fit, in grid order, and returns how many.
pub fn rows(space: Space, first_row: usize, out: []i64) usize {
    return abi.rows(first_row, space.room(out), out.ptr);
}

/// The row of a valid point in a listed space.
pub fn rowIndex(_: Space, point: []const i64) ?usize {
    return std.math.cast(usize, abi.row_index(abi.slots(point)));
}

/// Places a valid point in the unit cube, with a coordinate for each slot. A log range is spaced
/// by its logarithm, and a permutation's coordinates say how late each item comes.
pub fn encode(space: Space, point: []const i64, position: []f64) void {
    for (space.axes) |axis| {
        if (axis.kind != .permutation) {
            position[axis.slot] = axis.coordinate(point[axis.slot]);
            continue;
        }
        for (point[axis.slot..][0..axis.width()], 0..) |item, place| {
            position[axis.slot..][@intCast(item)] = axis.coordinate(place);
        }
    }
}

/// Writes the point nearest a position in or around the unit cube. It may break a constraint.
pub fn decode(space: Space, position: []const f64, out: []i64) void {
    for (space.axes) |axis| {
        if (axis.kind != .permutation) {
            out[axis.slot] = axis.nearest(position[axis.slot]);
            continue;
        }
        const items = out[axis.slot..][0..axis.width()];
        for (items, 0..) |*item, i| item.* = i;
        std.sort.heap(i64, items, position[axis.slot..], earlier);
    }
}

fn earlier(coordinates: []const f64, a: i64, b: i64) bool {
    return coordinates[@intCast(a)] < coordinates[@intCast(b)];
}

fn room(space: Space, out: []const i64) usize {
    return if (space.width == 0) 1 else out.len / space.width;
}
