//! The SDK for tunerd strategies. A module's root file has:
//!
//!     pub const panic = tunerd.panic;
//!     pub const std_options = tunerd.std_options;
//!     comptime {
//!         tunerd.register(MyStrategy);
//!     }

const std = @import("std");
const abi = @import("abi.zig");

pub const Axis = @import("Axis.zig");
pub const Ledger = @import("Ledger.zig");
pub const Space = @import("Space.zig");
pub const options = @import("options.zig");

/// Exports a type with these three functions, whose calls never overlap. An error from one of
/// them ends the search with its name.
///
/// `init(allocator, space: Space) !Strategy` reads every option: one that is set but not read is
/// an error. The module ends with its search, so nothing needs freeing.
///
/// `ask(*Strategy, out: []i64) !bool` writes a valid point, while earlier ones may still be
/// pending. False waits for the next outcome or, with none pending, ends the search.
///
/// `tell(*Strategy, Outcome) !void` takes outcomes in any order, also of points that the strategy
/// did not propose.
pub fn register(comptime Strategy: type) void {
    _ = struct {
        var strategy: Strategy = undefined;
        var point: []i64 = undefined;

        export fn tunerd_abi_v1() void {}

        export fn tunerd_start() void {
            const allocator = std.heap.wasm_allocator;
            const space = Space.read(allocator) catch |err| failIn("init", err);
            point = allocator.alloc(i64, space.width) catch |err| failIn("init", err);
            const result: anyerror!Strategy = Strategy.init(allocator, space);
            strategy = result catch |err| failIn("init", err);
        }

        export fn tunerd_ask(n: usize) void {
            for (0..n) |_| {
                const result: anyerror!bool = strategy.ask(point);
                if (!(result catch |err| failIn("ask", err))) return;
                abi.propose(point.ptr);
            }
        }

        export fn tunerd_tell(status: u32, loss: f64, build_seconds: f64, measure_seconds: f64) void {
            abi.told_point(point.ptr);
            const result: anyerror!void = strategy.tell(.{
                .point = point,
                .status = @enumFromInt(status),
                .loss = if (status == 0) loss else null,
                .build_seconds = build_seconds,
                .measure_seconds = measure_seconds,
            });
            result catch |err| failIn("tell", err);
        }
    };
}

/// How a trial ended. A status that is not named here is a failure.
pub const Status = enum(u32) {
    ok,
    /// The point was started without being proposed, and its real outcome follows.
    pending,
    /// Over a limit, or a requirement of the objective was missed.
    over_limit,
    build_failed,
    run_failed,
    timeout,
    wrong_result,
    _,
};

/// A trial's result and cost.
pub const Outcome = struct {
    /// Valid until `tell` returns.
    point: []const i64,
    status: Status,
    /// The objective, negated if that is maximized. Null unless the status is `ok`.
    loss: ?f64,
    build_seconds: f64,
    measure_seconds: f64,
};

/// A trial of a related job, such as the same kernel on another device.
pub const Hint = struct {
    index: usize,
    /// Numbers its job, from 0. Only losses of one source compare.
    source: usize,
    /// Null if it failed.
    loss: ?f64,

    pub fn count() usize {
        return abi.hint_count();
    }

    pub fn get(index: usize) Hint {
        const loss = abi.hint_loss(index);
        return .{ .index = index, .source = abi.hint_source(index), .loss = if (std.math.isNan(loss)) null else loss };
    }

    pub fn point(hint: Hint, out: []i64) void {
        abi.hint_point(hint.index, abi.slots(out));
    }
};

/// The budget, unless only time or the space bounds it.
pub fn maxTrials() ?u64 {
    const trials = abi.max_trials();
    return if (trials == 0) null else trials;
}

/// The most trials that will be pending at once.
pub fn parallel() usize {
    return abi.parallel();
}

/// Follows the search's seed.
pub const random: std.Random = .{ .ptr = undefined, .fillFn = fill };

fn fill(_: *anyopaque, bytes: []u8) void {
    var rest = bytes;
    while (rest.len > 0) {
        const n = @min(rest.len, 8);
        @memcpy(rest[0..n], std.mem.toBytes(abi.random())[0..n]);
        rest = rest[n..];
    }
}

/// Ends the search with an error.
pub fn fail(comptime format: []const u8, arguments: anytype) noreturn {
    const message = abi.line(format, arguments);
    abi.fail(message.ptr, message.len);
}

fn failIn(function: []const u8, err: anyerror) noreturn {
    fail("{s} returned error.{t}", .{ function, err });
}

/// Ends the search with a panic's message.
pub const panic = std.debug.FullPanic(failWithPanic);

fn failWithPanic(message: []const u8, _: ?usize) noreturn {
    fail("panic: {s}", .{message});
}

/// Sends `std.log` to tunerd's log.
pub const std_options: std.Options = .{ .log_level = .debug, .logFn = log };

fn log(comptime _: std.log.Level, comptime _: @TypeOf(.enum_literal), comptime format: []const u8, arguments: anytype) void {
    const text = abi.line(format, arguments);
    abi.log(text.ptr, text.len);
}
