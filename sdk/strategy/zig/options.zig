//! The user's `[search.options]`. Read them in the strategy's `init`.

const std = @import("std");
const abi = @import("abi.zig");

/// Reads a number, or a boolean as 0 or 1, and rejects one that is not from `low` to `high`, or
/// is not whole when `T` is an integer.
pub fn number(comptime T: type, name: []const u8, default: T, low: T, high: T) T {
    const cast = std.math.lossyCast;
    const value = abi.option_number(name.ptr, name.len, cast(f64, default));
    if (value < cast(f64, low) or value > cast(f64, high)) {
        reject(name, "must be from {d} to {d}, not {d}", .{ low, high, value });
    }
    if (@typeInfo(T) == .int and value != @trunc(value)) {
        reject(name, "must be a whole number, not {d}", .{value});
    }
    return cast(T, value);
}

/// Reads a string, or any other value as JSON. The caller owns the result.
pub fn text(allocator: std.mem.Allocator, name: []const u8) !?[]u8 {
    const length = std.math.cast(usize, abi.option_text(name.ptr, name.len, null, 0)) orelse return null;
    const value = try allocator.alloc(u8, length);
    _ = abi.option_text(name.ptr, name.len, value.ptr, value.len);
    return value;
}

/// Ends the search as bad input at this option.
pub fn reject(name: []const u8, comptime format: []const u8, arguments: anytype) noreturn {
    const cause = abi.line(format, arguments);
    abi.reject_option(name.ptr, name.len, cause.ptr, cause.len);
}
