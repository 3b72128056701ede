//! Logs what each part of the SDK says, and tries every point.

const std = @import("std");
const tunerd = @import("tunerd/root.zig");
const log = std.log.info;

pub const panic = tunerd.panic;
pub const std_options = tunerd.std_options;

comptime {
    tunerd.register(Probe);
}

const Probe = struct {
    ledger: tunerd.Ledger,
    panics: bool,

    pub fn init(allocator: std.mem.Allocator, space: tunerd.Space) !Probe {
        if (try tunerd.options.text(allocator, "hoard") != null) _ = try allocator.alloc(u8, 1 << 29);
        if (try tunerd.options.text(allocator, "label")) |label| try describe(allocator, space, label);
        return .{ .ledger = try .init(allocator, space), .panics = tunerd.options.number(u8, "panic", 0, 0, 1) == 1 };
    }

    pub fn ask(probe: *Probe, out: []i64) !bool {
        if (probe.panics) std.debug.panic("défaut {d}", .{42});
        return probe.ledger.takeRandom(out);
    }

    pub fn tell(probe: *Probe, outcome: tunerd.Outcome) !void {
        _ = try probe.ledger.take(outcome.point);
        switch (outcome.status) {
            .ok => log("ok {d} {?d} {}", .{ outcome.point[0], outcome.loss, outcome.measure_seconds > 0 }),
            .run_failed => log("failed {d}", .{outcome.point[0]}),
            else => {},
        }
    }
};

fn describe(allocator: std.mem.Allocator, space: tunerd.Space, label: []const u8) !void {
    const axes = space.axes;
    for (axes) |axis| log("axis {s} {d} {d} {d}", .{ axis.name, @intFromEnum(axis.kind), axis.slot, axis.size });
    log("values {s} {d}", .{ try axes[0].text(allocator, 1), axes[1].number(2) });
    log("space {d} {d} {?d}", .{ space.width, space.size(), space.rowCount() });
    var rows: [1000 * 5]i64 = undefined;
    var neighbours: [2 * 5]i64 = undefined;
    var point: [5]i64 = undefined;
    var position: [5]f64 = undefined;
    const count = space.rows(1, &rows);
    if (!space.first(&point) or !space.next(&point)) return error.NoSecondPoint;
    log("rows {d} {?d} {d}", .{ count, space.rowIndex(&point), space.neighbours(&point, &neighbours) });
    var kept: usize = 0;
    for (0..count) |i| {
        space.encode(rows[i * 5 ..][0..5], &position);
        space.decode(&position, &point);
        kept += @intFromBool(std.mem.eql(i64, &point, rows[i * 5 ..][0..5]));
    }
    log("round trips {d}", .{kept});
    space.decode(&.{ 0.5, 0.5, 0.5, 0.5, 0.5 }, &point);
    log("middle {s}", .{try axes[1].text(allocator, point[1])});
    const unset = try tunerd.options.text(allocator, "unset") == null;
    log("options {s} {}", .{ label, unset });
    log("budget {?d} {d}", .{ tunerd.maxTrials(), tunerd.parallel() });
    for (0..tunerd.Hint.count()) |i| {
        const hint = tunerd.Hint.get(i);
        hint.point(&point);
        log("hint {s} {d} {d}", .{ try axes[0].text(allocator, point[0]), hint.source, hint.loss orelse -1 });
    }
}
