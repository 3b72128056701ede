package scaffold

var tryStrategy = []string{"make", "tunerd check strategy.wasm", "tunerd run /path/to/tune.toml --strategy ./strategy.wasm"}

var tryExecutor = []string{"make", "tunerd run tune.toml"}

var kits = []Kit{
	{
		Kind: Strategy, Lang: "go", About: "simulated annealing", Needs: "Go 1.24 or later", Next: tryStrategy,
		sdk: map[string]string{"strategy/*.go": "strategy"},
	},
	{
		Kind: Strategy, Lang: "c", About: "hill climbing with restarts", Needs: "clang with lld", Next: tryStrategy,
		sdk: map[string]string{"strategy/c/tunerd.h": "."},
	},
	{
		Kind: Strategy, Lang: "rust", About: "differential evolution", Needs: "Rust 1.85 or later with the target wasm32-unknown-unknown", Next: tryStrategy,
		sdk: map[string]string{"strategy/rust/Cargo.toml": "tunerd", "strategy/rust/src/*.rs": "tunerd/src"},
	},
	{
		Kind: Strategy, Lang: "zig", About: "particle swarm", Needs: "Zig 0.15", Next: tryStrategy,
		sdk: map[string]string{"strategy/zig/*.zig": "tunerd"},
	},
	{
		Kind: Strategy, Lang: "assemblyscript", About: "pattern search", Needs: "Node.js 20 or later", Next: tryStrategy,
		sdk: map[string]string{"strategy/assemblyscript/*.ts": "assembly/tunerd"},
	},
	{
		Kind: Executor, Lang: "go", About: "a Go function", Needs: "Go 1.26 or later", Next: tryExecutor,
		packages: []string{"core", "core/expr", "core/space", "core/stats", "sdk/executor", "sdk/executor/executorpb", "sdk/handshake", "sdk/store"},
	},
	{
		Kind: Executor, Lang: "python", About: "a Python function", Needs: "Python 3.10 or later", Next: tryExecutor,
		sdk: map[string]string{"executor/python/serve.py": ".", "executor/python/tunerd_executor/*": "tunerd_executor"},
	},
}
