package scaffold

var tryStrategy = []string{"make", "tunerd check strategy.wasm", "tunerd run /path/to/tune.toml --strategy ./strategy.wasm"}

var kits = []Kit{
	{
		Kind: Strategy, Lang: "go", About: "simulated annealing", Needs: "Go 1.24 or later", Next: tryStrategy,
		sdk: map[string]string{"strategy/*.go": "strategy"},
	},
}
