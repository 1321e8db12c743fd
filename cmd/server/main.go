// Command server is bayesd, an HTTP service that learns discrete Bayesian
// networks from data and answers questions about them. With a subcommand it
// does one such task, and ends.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/mattn/go-isatty"

	"github.com/bayesd/bayesd/internal/cli"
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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	_, noMemoryLimit := memlimit.Set()
	args := os.Args[1:]
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		os.Exit(cli.Run(ctx, args, cli.Streams{
			In: os.Stdin, Out: os.Stdout, Err: os.Stderr,
			OutTerminal: isatty.IsTerminal(os.Stdout.Fd()), ErrTerminal: isatty.IsTerminal(os.Stderr.Fd()),
		}))
	}

	var settings config
	parser := newParser(&settings)
	_, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	logger := settings.logger(os.Stderr)
	if noMemoryLimit != nil { // as outside Linux; GOMEMLIMIT still works
		logger.Debug("no container's memory limit was found", "error", noMemoryLimit)
	}
	if settings.StopWithStdin {
		signal.Ignore(syscall.SIGPIPE) // the log's reader may have gone too
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input as well
			stop()
		}()
	}
	if err := run(ctx, &settings, logger); err != nil {
		logger.Error("bayesd failed", "error", err)
		os.Exit(1)
	}
}
