version: "2"

linters:
  default: standard
  disable:
    - govet # `make lint` runs the toolchain's own, which knows the newest language.
  enable:
    - bidichk
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - intrange
    - misspell
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - unconvert
    - usestdlibvars
  settings:
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, # golangci-lint's default.
        # Each of these has all 2,000 packages that we import compiled again, in memory.
        -S1011, -SA4017, -SA4018, -SA4023, -SA5012]
    misspell:
      ignore-rules: [modle] # The typo that the configuration's tests make on purpose.
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - pkg: github.com/herma-agent/herma
              desc: api is shared by clients and workflows, and imports nothing of ours
        server:
          files: ["$all", "!**/internal/stack/*.go"]
          deny:
            - pkg: go.temporal.io/server
              desc: only internal/stack embeds the server, which is slow to build and link
            - pkg: github.com/temporalio/ui-server
              desc: only internal/stack embeds the UI
        domain:
          files:
            - "${base-path}/internal/**"
            - "!**/internal/{stack,daemon,dispatch,serve,doctor,cli}/*.go"
          deny:
            - pkg: go.temporal.io
              desc: domain packages don't know Temporal; return a request for the workflow to carry out
        surfaces:
          files: ["${base-path}/internal/**", "!**/internal/{serve,cli,slash,chat,gateway,httpapi,dashboard}/*.go"]
          deny:
            - pkg: github.com/herma-agent/herma/worker
              desc: imports point from the worker to the domain, not back
            - pkg: github.com/herma-agent/herma/starter
              desc: imports point from the surfaces to the domain, not back
        front-ends:
          files: ["${base-path}/{internal,starter,worker,workflows,activities}/**", "!**/internal/{serve,cli}/*.go"]
          deny:
            - pkg: github.com/herma-agent/herma/internal/cli
              desc: only cmd/herma imports the command line
            - pkg: github.com/herma-agent/herma/internal/serve
              desc: only the command line starts the daemon's process
            - pkg: github.com/herma-agent/herma/internal/chat$
              desc: only the command line opens the chat
            - pkg: github.com/herma-agent/herma/internal/gateway$
              desc: only serve runs the gateway; reach a chat app through outbox
        adapters:
          files: ["${base-path}/internal/gateway/{platform,telegram,slack,discord}/**"]
          deny:
            - pkg: github.com/herma-agent/herma/internal/store
              desc: an adapter knows only its app, and keeps its place through platform.Inbox
            - pkg: github.com/herma-agent/herma/internal/config
              desc: an adapter is given its options by gateway/bots
            - pkg: github.com/herma-agent/herma/internal/task
              desc: an adapter knows only its app; the gateway makes tasks
        workflows:
          files: ["$all", "!${base-path}/worker/**", "!${base-path}/workflows/**"]
          deny:
            - pkg: github.com/herma-agent/herma/workflows
              desc: only the worker registers workflows; start one by its name in api
        activities:
          files: ["$all", "!${base-path}/{worker,workflows,activities}/**"]
          deny:
            - pkg: github.com/herma-agent/herma/activities
              desc: activities adapt the domain for workflows; call the domain package
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/herma-agent/herma]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
