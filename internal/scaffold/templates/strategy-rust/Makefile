.PHONY: strategy.wasm lint

# Cargo knows what is out of date.
strategy.wasm:
	cargo build --release --target-dir target
	cp target/wasm32-unknown-unknown/release/strategy.wasm $@

lint:
	cargo fmt --all --check
	cargo clippy --workspace -- -D warnings
