// Herma is a personal AI agent that keeps what it learns and finishes its work whatever crashes.
package main

import (
	"os"

	"github.com/herma-agent/herma/internal/cli"
	"github.com/herma-agent/herma/internal/coldstart"
	"github.com/herma-agent/herma/internal/sandbox"
)

func main() {
	coldstart.End()
	sandbox.Enter()
	os.Exit(cli.Main(os.Args[1:]))
}
