// Command holdfast releases images to Holdfast's services, and looks after them in an incident.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/holdfast/holdfast/internal/cli"
)

// version replaces the one in the build information: -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	exit := cli.Run(ctx, cli.ThisProcess(version), os.Args[1:])
	stop()
	os.Exit(exit)
}
