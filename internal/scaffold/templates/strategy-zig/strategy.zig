//! Particle swarm. Each particle flies through the space, pulled towards the best place that it
//! has seen and the best that any has. It flies on as soon as its own trial ends, so no trial
//! waits for the rest of the swarm.

const std = @import("std");
const tunerd = @import("tunerd/root.zig");
const random = tunerd.random;

pub const panic = tunerd.panic;
pub const std_options = tunerd.std_options;

comptime {
    tunerd.register(Swarm);
}

/// How many moves a particle gets to reach a point that is valid and new.
const attempts = 10;

/// Positions are in the unit cube, where ranges, lists and permutations all look alike.
const Particle = struct {
    position: []f64,
    velocity: []f64,
    best: []f64,
    best_loss: ?f64 = null,
    /// Its latest trial.
    point: []i64,
    pending: bool = false,
};

const Swarm = struct {
    space: tunerd.Space,
    ledger: tunerd.Ledger,
    inertia: f64,
    pull: f64,
    hint: ?tunerd.Hint,
    particles: []Particle,
    turn: usize = 0,
    best: []f64,
    best_point: []i64,
    best_loss: ?f64 = null,

    pub fn init(allocator: std.mem.Allocator, space: tunerd.Space) !Swarm {
        const count = tunerd.options.number(usize, "particles", @max(10, tunerd.parallel()), 2, 10_000);
        const particles = try allocator.alloc(Particle, count);
        for (particles) |*particle| {
            particle.* = .{
                .position = try allocator.alloc(f64, space.width),
                .velocity = try allocator.alloc(f64, space.width),
                .best = try allocator.alloc(f64, space.width),
                .point = try allocator.alloc(i64, space.width),
            };
            @memset(particle.velocity, 0);
        }
        return .{
            .space = space,
            .ledger = try .init(allocator, space),
            .inertia = tunerd.options.number(f64, "inertia", 0.5, 0, 1),
            .pull = tunerd.options.number(f64, "pull", 1.5, 0, 4),
            .hint = bestHint(),
            .particles = particles,
            .best = try allocator.alloc(f64, space.width),
            .best_point = try allocator.alloc(i64, space.width),
        };
    }

    pub fn ask(swarm: *Swarm, out: []i64) !bool {
        if (swarm.hint) |hint| {
            swarm.hint = null;
            hint.point(out);
            if (try swarm.ledger.take(out)) return true;
        }
        const particle = swarm.nextIdle() orelse return false;
        if (!try swarm.move(particle)) return false;
        particle.pending = true;
        @memcpy(out, particle.point);
        return true;
    }

    pub fn tell(swarm: *Swarm, outcome: tunerd.Outcome) !void {
        _ = try swarm.ledger.take(outcome.point);
        if (outcome.status == .pending) return;
        if (improves(outcome.loss, swarm.best_loss)) {
            std.log.debug("best loss {?d} at {any}", .{ outcome.loss, outcome.point });
            swarm.best_loss = outcome.loss;
            @memcpy(swarm.best_point, outcome.point);
            swarm.space.encode(outcome.point, swarm.best);
        }
        for (swarm.particles) |*particle| {
            if (!particle.pending or !std.mem.eql(i64, particle.point, outcome.point)) continue;
            particle.pending = false;
            if (improves(outcome.loss, particle.best_loss)) {
                particle.best_loss = outcome.loss;
                @memcpy(particle.best, particle.position);
            }
        }
    }

    fn nextIdle(swarm: *Swarm) ?*Particle {
        for (swarm.particles) |_| {
            swarm.turn = (swarm.turn + 1) % swarm.particles.len;
            if (!swarm.particles[swarm.turn].pending) return &swarm.particles[swarm.turn];
        }
        return null;
    }

    /// Takes a particle's next point. It jumps about at random until a trial of its own succeeds.
    fn move(swarm: *Swarm, particle: *Particle) !bool {
        const found = if (particle.best_loss == null) try swarm.ledger.takeRandom(particle.point) else found: {
            for (0..attempts) |_| {
                swarm.fly(particle);
                if (try swarm.ledger.take(particle.point)) return true;
            }
            // The swarm has converged, or the constraints hem it in.
            break :found try swarm.ledger.takeNear(swarm.best_point, particle.point);
        };
        if (found) swarm.space.encode(particle.point, particle.position);
        return found;
    }

    fn fly(swarm: Swarm, particle: *Particle) void {
        for (particle.position, particle.velocity, particle.best, swarm.best) |*x, *v, own, shared| {
            const towards = random.float(f64) * (own - x.*) + random.float(f64) * (shared - x.*);
            v.* = swarm.inertia * v.* + swarm.pull * towards;
            x.* = std.math.clamp(x.* + v.*, 0, 1);
        }
        swarm.space.decode(particle.position, particle.point);
    }
};

/// A loss of null is a failure, or no trial yet.
fn improves(loss: ?f64, best: ?f64) bool {
    return (loss orelse return false) < (best orelse return true);
}

fn bestHint() ?tunerd.Hint {
    var best: ?tunerd.Hint = null;
    for (0..tunerd.Hint.count()) |index| {
        const hint = tunerd.Hint.get(index);
        if (hint.source == 0 and improves(hint.loss, if (best) |b| b.loss else null)) best = hint;
    }
    return best;
}
