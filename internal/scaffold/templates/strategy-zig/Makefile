.PHONY: lint

# ReleaseSafe keeps the checks whose panics tunerd reports.
strategy.wasm: $(wildcard *.zig tunerd/*.zig)
	zig build-exe strategy.zig -target wasm32-freestanding -O ReleaseSafe -fstrip -fno-entry -rdynamic

lint:
	zig fmt --check --ast-check *.zig tunerd
