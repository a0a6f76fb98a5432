GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
# The newest released commit, whose Go API must keep working.
RELEASED ?= 1d546d0
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
TESTFLAGS ?=
BENCH ?= .
RUNS ?= 7

.PHONY: build test lint apidiff generate bench dist

build:
	go build -o bin/purser ./cmd/purser

test:
	go test -timeout 30m $(TESTFLAGS) ./...
	go -C conformance test $(TESTFLAGS) ./...

lint: bin/golangci-lint
	go vet ./...
	go -C conformance vet ./...
	bin/golangci-lint run ./...
	cd conformance && ../bin/golangci-lint run ./...

bin/golangci-lint: Makefile
	GOBIN="$(CURDIR)/bin" go install $(GOLANGCI_LINT)

apidiff: bin/apidiff
	hack/apidiff.sh $(RELEASED)

bin/apidiff: Makefile
	GOBIN="$(CURDIR)/bin" go install $(APIDIFF)

generate:
	go generate ./...
	go test ./internal/cli -run TestRulesPageIsCurrent -update-rules

# Real data is used where it is present, so that every row runs.
bench: export PURSER_TEST_DATA ?= $(wildcard $(CURDIR)/../shared/data)
bench:
	go -C conformance test -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 1h .

dist: build
	hack/dist.sh "$(VERSION)" $(PLATFORMS)
