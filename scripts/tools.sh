#!/bin/sh
# Finds or installs what the tests and checks need, in .tools/ where that is possible.
#
#   scripts/tools.sh NAME...
set -eu
cd "$(dirname "$0")/.."
. scripts/install.sh

tools=$PWD/.tools
PATH=$tools/bin:$PATH
mkdir -p "$tools/bin"

# conda_tool PACKAGE PROGRAM... links only the programs, so that the package's dependencies stay off the PATH.
conda_tool() {
	prefix=$tools/conda/$2
	from_conda "$prefix" "$1" || return
	shift
	for program; do
		ln -sf "$prefix/bin/$program" "$tools/bin/$program"
	done
}

go_tool() { run env GOBIN="$tools/bin" go install "$1"; }

# built_from PROGRAM VERSION tells whether the Go program in .tools is the pinned one.
built_from() { go version -m "$tools/bin/$1" 2>/dev/null | grep -q "^.mod.*[[:space:]]$2[[:space:]]"; }

have_chromium() {
	have chromium || have chromium-browser || have google-chrome ||
		[ -d /Applications/Chromium.app ] || [ -d "/Applications/Google Chrome.app" ]
}

have_node() { have npm && node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)'; }

have_sshd() { have ssh && { have sshd || [ -x /usr/sbin/sshd ]; }; }

# Podman only recommends the init that Herma asks it for, and the tests' runtime need not be its default.
have_podman() {
	have podman && { have runc || [ -x /usr/sbin/runc ]; } && { have catatonit || [ -x /usr/libexec/podman/catatonit ]; }
}

# The tests make it the only program of a root file system.
have_static_busybox() { have busybox && ! ldd "$(command -v busybox)" >/dev/null 2>&1; }

# The tests that need these tools are built on Linux alone.
not_linux() { [ "$(uname -s)" != Linux ]; }

# Docker installs Compose as a plug-in, which also runs by itself.
compose_from_docker() {
	for dir in "$HOME/.docker" /usr/local/lib/docker /usr/libexec/docker /usr/lib/docker; do
		[ -x "$dir/cli-plugins/docker-compose" ] && ln -sf "$dir/cli-plugins/docker-compose" "$tools/bin/" && return
	done
	return 1
}

# Only the benchmark runs OpenClaw. It needs a newer Node than the tests do, so it has one of its own.
openclaw_from_npm() {
	node_bin=$tools/conda/openclaw-node/bin
	[ -x "$node_bin/node" ] || from_conda "${node_bin%/bin}" 'nodejs>=24.16,<25' || return
	run env PATH="$node_bin:$PATH" npm install --prefix "$tools/openclaw" --save-exact --ignore-scripts \
		--no-audit --no-fund --no-update-notifier "openclaw@$1" || return
	cat >"$tools/bin/openclaw" <<-END
		#!/bin/sh
		# OpenClaw $1
		tools=\${0%/*}/..
		PATH="\$tools/conda/openclaw-node/bin:\$PATH" exec node "\$tools/openclaw/node_modules/openclaw/openclaw.mjs" "\$@"
	END
	chmod +x "$tools/bin/openclaw"
}

need() {
	case $1 in
	git) have git || from_brew git || from_system git ;;
	chromium) have_chromium || from_brew --cask chromium || from_system chromium ;;
	node) have_node || conda_tool nodejs=24 node npm || from_brew node || { from_system nodejs npm && have_node; } ;;
	temporal) have temporal || conda_tool temporalio-cli temporal || from_brew temporal ;;
	docker-compose) have docker-compose || conda_tool docker-compose docker-compose || compose_from_docker || from_brew docker-compose ;;
	shellcheck) have shellcheck || conda_tool shellcheck shellcheck || from_brew shellcheck || from_system shellcheck ;;
	sshd) have_sshd || { from_system openssh-server && have_sshd; } || from_system openssh ;;
	bubblewrap) not_linux || have bwrap || from_system bubblewrap || conda_tool bubblewrap bwrap ;;
	podman) not_linux || have_podman || from_system podman runc catatonit ;;
	busybox) not_linux || have_static_busybox || from_system busybox-static || { from_system busybox && have_static_busybox; } ;;
	apptainer) not_linux || have apptainer || conda_tool apptainer apptainer || from_system apptainer ;;
	golangci-lint)
		version=2.12.2
		# conda-forge's build doesn't state its version, but its package record does.
		golangci-lint version 2>/dev/null | grep -qF "$version " ||
			ls "$tools/conda/golangci-lint/conda-meta/golangci-lint-$version-"* >/dev/null 2>&1 ||
			conda_tool "golangci-lint=$version" golangci-lint ||
			go_tool "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
		;;
	workflowcheck)
		version=v0.6.0
		built_from workflowcheck $version || go_tool "go.temporal.io/sdk/contrib/tools/workflowcheck@$version"
		;;
	openclaw)
		version=2026.9.6
		grep -qsx "# OpenClaw $version" "$tools/bin/openclaw" || openclaw_from_npm $version
		;;
	sqlc)
		version=v1.31.1
		built_from sqlc $version || go_tool "github.com/sqlc-dev/sqlc/cmd/sqlc@$version"
		;;
	*) die "$0: no tool is called $1" ;;
	esac
}

for name; do
	need "$name" || die "$name is missing, and could not be installed. Put it on your PATH (or install micromamba, which can fetch most tools without root), and try again."
done
