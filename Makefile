# Every target compiles with the same settings, so the dependencies are built only once.
export CGO_ENABLED := 0
TOOLS := $(CURDIR)/.tools/bin
export PATH := $(TOOLS):$(PATH)
# With its default shell, the make of macOS would look for programs on the old PATH.
SHELL := /usr/bin/env sh

KILLS ?= 300
NODE_MODULES := $(addsuffix /node_modules/.package-lock.json,examples/typescript internal/mcp/mcptest)

.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: build deps run test chaos soak bench bench-recall bench-search bench-dashboard demo live picture lint generate help go postgres meilisearch test-binary test-tools lint-tools

build: go ## Build bin/herma
	go build -o bin/herma ./cmd/herma

deps: ## Find or install what Herma runs on
	@scripts/deps.sh

run: deps build ## Build Herma and open a chat
	@bin/herma

test: test-tools test-binary ## Run every test and a short fault campaign
	examples/typescript/node_modules/.bin/tsc -p internal/dashboard/jsconfig.json
	scripts/test.sh "$(TOOLS)/herma"

chaos: postgres test-binary ## Run the fault campaign (KILLS=300, SEED, LANES)
	go run ./e2e/chaos -herma "$(TOOLS)/herma" -kills $(KILLS) $(if $(SEED),-seed $(SEED)) $(if $(LANES),-lanes $(LANES))

soak: postgres test-binary ## Run the long task and the many tasks at full size
	@scripts/tools.sh temporal
	E2E_FULL=1 E2E_BINARY="$(TOOLS)/herma" go test ./e2e -count=1 -parallel 1 -vet=off -timeout 2h -run 'TestLongTask|TestManyTasks' -v

bench: postgres build ## Measure speed and memory against the targets (OPENCLAW=1, ONLY=step,cli, QUICK=1, SOAK=30m)
	@scripts/tools.sh git bubblewrap $(if $(OPENCLAW),openclaw)
	go run ./e2e/bench -herma bin/herma $(if $(OPENCLAW),-openclaw "$(TOOLS)/openclaw") \
		$(if $(ONLY),-only $(ONLY)) $(if $(QUICK),-quick) $(if $(SOAK),-soak $(SOAK))

bench-recall: go postgres meilisearch ## Measure how often search finds the right conversation (DATA=a LoCoMo file)
	go run ./e2e/benchrecall -data "$(or $(DATA),$(error name a LoCoMo file: make bench-recall DATA=locomo10.json))"

bench-search: go postgres meilisearch ## Measure the speed and size of search (MESSAGES=200000)
	go run ./e2e/benchrecall $(if $(MESSAGES),-messages $(MESSAGES))

bench-dashboard: go postgres ## Measure each page of the dashboard, with 10,000 conversations and 2,000 skills
	go test ./internal/dashboard -vet=off -run none -bench Pages -benchtime 20x

demo: postgres build ## Watch Herma work, crash and learn, with a scripted model
	go run ./e2e/demo -herma bin/herma

live: postgres build ## The same with the model that your environment names, and then two proofs
	go run ./e2e/demo -herma bin/herma -live

picture: postgres build ## Capture the chat and the dashboard for the README, with a scripted model
	go run ./e2e/picture -herma bin/herma -o docs/chat.svg
	go run ./e2e/demo -herma bin/herma -picture docs/dashboard.png

lint: lint-tools ## Run the static checks
	shellcheck -x scripts/*.sh .ci/run internal/shell/keeper.sh internal/shell/family.sh internal/tool/script/*.sh internal/shell/remote/sh/*.sh internal/shell/remote/testdata/bin/*
	go vet ./...
	workflowcheck ./workflows/...
	golangci-lint run ./...

generate: go ## Regenerate internal/store from schema/
	@scripts/tools.sh sqlc
	sqlc generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile

go postgres meilisearch:
	@scripts/deps.sh $@

lint-tools: go
	@scripts/tools.sh golangci-lint workflowcheck shellcheck

test-tools: postgres meilisearch $(NODE_MODULES)
	@scripts/tools.sh git chromium node temporal docker-compose sshd podman busybox apptainer bubblewrap

# Linking is slow, so all end-to-end tests share one installed binary.
test-binary: go
	GOBIN="$(TOOLS)" go install ./cmd/herma

$(NODE_MODULES): %/node_modules/.package-lock.json: %/package-lock.json
	@scripts/tools.sh node
	cd $* && npm ci --no-audit --no-fund
