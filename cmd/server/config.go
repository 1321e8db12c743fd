package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/api"
	"github.com/bayesd/bayesd/internal/cli"
	"github.com/bayesd/bayesd/internal/service"
)

//nolint:lll // a struct tag cannot be wrapped
type config struct {
	Listen string `default:"127.0.0.1:8080" help:"Address to listen on. Beyond loopback it needs a token or --no-auth."`
	DB     string `default:"bayesd.db" help:"A SQLite path, a postgres:// URL, or \"memory\" to keep nothing."`
	Demo   bool   `help:"Create the example models sprinkler, die, picnic and boiler, unless they exist."`

	Token       string       `group:"Access" placeholder:"SECRET" help:"Bearer token that allows everything. Prefer the variable: other users can see a process's flags."`
	ReadToken   string       `group:"Access" placeholder:"SECRET" help:"Bearer token that allows whatever changes nothing."`
	NoAuth      bool         `group:"Access" help:"Answer any address and Host without a token, behind something that authenticates."`
	AllowOrigin []api.Origin `group:"Access" placeholder:"URL" help:"Let web pages of this origin call the API. Repeatable."`
	TLSCert     string       `group:"Access" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey      string       `group:"Access" and:"tls" placeholder:"FILE" help:"The certificate's PEM private key."`

	LogLevel        slog.Level       `default:"info" help:"One of debug, info, warn and error."`
	LogFormat       string           `default:"text" enum:"text,json" help:"Either text or json."`
	ShutdownTimeout time.Duration    `default:"10s" help:"How long running requests may take after SIGTERM or SIGINT."`
	StopWithStdin   bool             `help:"Stop when standard input ends, as it does when the program that started the server dies."`
	Version         kong.VersionFlag `env:"-" help:"Print the version and exit."`

	Limits service.Limits `embed:"" group:"Limits"`
}

func newParser(settings *config) *kong.Kong {
	return kong.Must(settings,
		kong.Name("bayesd"),
		kong.Description("Learns discrete Bayesian networks from data and answers questions about them, over HTTP."+
			"\n\n"+cli.Summary),
		kong.DefaultEnvars("BAYESD"),
		kong.Vars{"version": "bayesd " + currentVersion()},
		kong.PostBuild(fitBudgetToMemory),
	)
}

// fitBudgetToMemory lowers the default budget to a third of the runtime's memory limit, which leaves
// room for models and garbage. A small container then refuses work, where it would be killed.
func fitBudgetToMemory(parser *kong.Kong) error {
	flags := parser.Model.Flags
	flag := flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "max-total-query-bytes" })]
	var usual service.Bytes
	if err := usual.UnmarshalText([]byte(flag.Default)); err != nil {
		return err
	}
	if third := debug.SetMemoryLimit(-1) / 3; third < int64(usual) {
		flag.Default = fmt.Sprintf("%dMiB", max(third>>20, 1))
	}
	return nil
}

// Validate is called by the parser. Its messages never hold a token.
func (c *config) Validate() error {
	switch {
	case c.Token != strings.TrimSpace(c.Token) || c.ReadToken != strings.TrimSpace(c.ReadToken):
		return errors.New("a token begins or ends with white space, which no HTTP header can carry; remove it")
	case c.Token != "" && c.Token == c.ReadToken:
		return errors.New("the read token equals the full token, and so could change everything; choose another")
	case c.NoAuth && c.hasToken():
		return errors.New("--no-auth contradicts the token; give one or the other")
	}
	return c.Limits.Check()
}

func (c *config) hasToken() bool { return c.Token != "" || c.ReadToken != "" }

func (c *config) logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
