# Go knows what is out of date.
.PHONY: executor lint

executor:
	GOWORK=off go build -buildvcs=false -o $@

lint:
	GOWORK=off go vet ./...
	! gofmt -l . | grep .
