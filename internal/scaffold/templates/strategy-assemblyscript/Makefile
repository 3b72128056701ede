.PHONY: lint

strategy.wasm: $(wildcard assembly/*.ts assembly/*/*.ts) asconfig.json node_modules/.package-lock.json
	npm run --silent build

lint: node_modules/.package-lock.json
	npm run --silent lint

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
