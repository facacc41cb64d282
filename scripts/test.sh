#!/bin/sh
# Runs every test and a short fault campaign. `make test` calls it, once all that they need is installed.
#
#   scripts/test.sh HERMA
set -eu
cd "$(dirname "$0")/.."
export E2E_BINARY="$1"

# Vetting is left to lint, where it is done in full.
go_test() { go test -count=1 -parallel 4 -vet=off -timeout 30m "$@"; }

# The end-to-end tests take longest. In one `go test`, half of the other packages would wait for them.
go_test ./e2e &
end_to_end=$!

status=0
# shellcheck disable=SC2046 # One word for each package.
go_test -p 2 $(go list ./... | grep -v '/e2e$') || status=$?
go run ./e2e/chaos -herma "$E2E_BINARY" -kills 15 || status=$?
wait "$end_to_end" || status=$?
exit "$status"
