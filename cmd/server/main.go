// Command server is bayesd, an HTTP service that learns discrete Bayesian
// networks from data and answers questions about them.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// version is set by -ldflags "-X main.version=...", or else comes from the build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func main() {
	var settings config
	parser := newParser(&settings)
	_, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	logger := settings.logger(os.Stderr)
	if _, err := memlimit.Set(); err != nil { // as outside Linux; GOMEMLIMIT still works
		logger.Debug("no container's memory limit was found", "error", err)
	}
	if err := run(ctx, &settings, logger); err != nil {
		logger.Error("bayesd failed", "error", err)
		os.Exit(1)
	}
}
