//! Remembers which points are taken, and finds ones that are not.

const std = @import("std");
const Space = @import("Space.zig");
const Ledger = @This();

/// How many random points are tried before a search for a free one moves on.
const attempts = 32;

space: Space,
/// Hashes, since the points of a long search in a wide space would fill the memory.
taken: std.AutoHashMap(u64, void),
/// A walk in grid order, before which everything is taken.
cursor: []i64,
walk: enum { unstarted, walking, done } = .unstarted,

pub fn init(allocator: std.mem.Allocator, space: Space) !Ledger {
    return .{ .space = space, .taken = .init(allocator), .cursor = try allocator.alloc(i64, space.width) };
}

/// Marks a point, and says whether it is valid and was still free.
pub fn take(ledger: *Ledger, point: []const i64) !bool {
    if (!ledger.space.isValid(point)) return false;
    const entry = try ledger.taken.getOrPut(std.hash.Wyhash.hash(0, std.mem.sliceAsBytes(point)));
    return !entry.found_existing;
}

/// Takes a free neighbour of a point if it finds one, and else any free point. `out` must not
/// be `point`.
pub fn takeNear(ledger: *Ledger, point: []const i64, out: []i64) !bool {
    for (0..attempts) |_| {
        if (ledger.space.neighbours(point, out) == 0) break;
        if (try ledger.take(out)) return true;
    }
    return ledger.takeRandom(out);
}

/// Takes a free point: at random or, once those are rare, in grid order. False means that the
/// space is exhausted.
pub fn takeRandom(ledger: *Ledger, out: []i64) !bool {
    for (0..attempts) |_| {
        if (!ledger.space.sample(out)) break;
        if (try ledger.take(out)) return true;
    }
    while (ledger.advance()) {
        @memcpy(out, ledger.cursor);
        if (try ledger.take(out)) return true;
    }
    return false;
}

fn advance(ledger: *Ledger) bool {
    const found = switch (ledger.walk) {
        .unstarted => ledger.space.first(ledger.cursor),
        .walking => ledger.space.next(ledger.cursor),
        .done => false,
    };
    ledger.walk = if (found) .walking else .done;
    return found;
}
