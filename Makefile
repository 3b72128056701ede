.PHONY: generate

# Regenerates the gRPC code. Needs protoc.
generate:
	go -C tools build -o ../.tools/ tool
	PATH="$(CURDIR)/.tools:$$PATH" protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. \
		$$(git ls-files -co --exclude-standard '*.proto')
