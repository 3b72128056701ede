WASM := GOOS=wasip1 GOARCH=wasm GOWORK=off

# Go knows what is out of date.
.PHONY: strategy.wasm lint

strategy.wasm:
	$(WASM) go build -buildmode=c-shared -trimpath -buildvcs=false -ldflags='-s -w' -o $@

lint:
	$(WASM) go vet ./...
	! gofmt -l . | grep .
