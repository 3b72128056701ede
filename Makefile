GO_BUILD_FLAGS := -trimpath -ldflags='-s -w'
# Records the commit for --version wherever git can read it, even if GOFLAGS says not to.
STAMP = $(if $(shell git rev-parse -q --verify HEAD 2>/dev/null),-buildvcs=auto,-buildvcs=false)
ARCHS := amd64 arm64
BUNDLE := dist/tunerd-gpu
PYTHON_SOURCES = $(shell git ls-files '*.py')

.PHONY: build dist test race lint bench bench-search bench-peers cuda gpu-bundle generate clean

build:
	CGO_ENABLED=0 go build $(STAMP) $(GO_BUILD_FLAGS) -o bin/tunerd ./cmd/tunerd

# Release archives for Linux, with their checksums.
dist:
	cmd/tunerd/dist.sh $(ARCHS)

# Tests skip where a tool is missing.
test:
	go test $(TEST_FLAGS) -timeout 15m ./...

# The packages that share memory between goroutines. The detector slows the rest tenfold.
race:
	go test -race -timeout 15m ./core ./cache ./plugins ./pipeline ./backends/cluster ./backends/command ./backends/local \
		./fusion/eval ./internal/bench ./internal/report/... ./sdk/conformance

# Needs golangci-lint, ruff, mypy and npm.
lint:
	go vet ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build ./...
	golangci-lint run
	ruff check $(PYTHON_SOURCES)
	ruff format --check $(PYTHON_SOURCES)
	mypy --strict --ignore-missing-imports $(shell git ls-files '*.py' ':!*/testdata/*')
	npm --prefix internal/report/page ci --silent
	npm --prefix internal/report/page run --silent lint

# The figures of docs/performance.md. BENCH picks some by a regular expression.
bench: build
	go test -p 1 -run '^$$' -bench '$(or $(BENCH),.)' -timeout 1h ./bench ./core/space ./strategies/wasm ./backends/replay

# The strategies beside OpenTuner and random search, on problems too large to list.
bench-search:
	python3 -m venv .tools/opentuner
	.tools/opentuner/bin/pip install -q --disable-pip-version-check --upgrade opentuner
	go run ./bench/search -python .tools/opentuner/bin/python $(SEARCH_FLAGS)

# tunerd beside Kernel Tuner, OpenTuner and Optuna, live. See bench/peers/compare.py --help for PEERS_FLAGS.
bench-peers: build
	python3 -m venv .tools/peers
	.tools/peers/bin/pip install -q --disable-pip-version-check --upgrade -r bench/peers/requirements.txt pyopencl
	.tools/peers/bin/python bench/peers/compare.py $(PEERS_FLAGS)

# The CUDA executor on gorgonia.org/cu. Needs cgo and a toolkit in CUDA_HOME.
cuda:
	cmd/tunerd-cuda-cu/build.sh bin/tunerd-cuda-cu

# All that a machine with CUDA and Python needs to check tunerd on its GPU.
gpu-bundle: build cuda
	rm -rf $(BUNDLE) && mkdir -p $(BUNDLE)
	CGO_ENABLED=0 go test -c $(GO_BUILD_FLAGS) -o $(BUNDLE)/cuda-suite.test ./backends/cuda/suite
	cp bin/tunerd bin/tunerd-cuda-cu bench/gpu/*.* $(BUNDLE)
	strip $(BUNDLE)/tunerd-cuda-cu
	git ls-files 'examples/*/*' sdk/executor/python bench/peers | tar -cf - -T - | tar -xf - -C $(BUNDLE)
	tar -czf $(BUNDLE).tar.gz -C dist tunerd-gpu

# Regenerates the gRPC code, which needs protoc, and the strategies' modules.
generate:
	go -C tools build -o ../.tools/ tool
	PATH="$(CURDIR)/.tools:$$PATH" protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. \
		$$(git ls-files -co --exclude-standard '*.proto')
	protoc -I sdk/executor/executorpb -o sdk/executor/python/tunerd_executor/executor.binpb executor.proto
	go generate ./strategies/...

clean:
	rm -rf bin dist .tools
