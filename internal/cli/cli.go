// Package cli holds the subcommands of bayesd. Each is a client of the HTTP
// interface, which it reaches over the network or serves in its own process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/service"
)

// Summary names the commands, for the server's help.
const Summary = "The commands learn, update, predict, evaluate, query, convert and import work on files, or on a " +
	`server with --url. Run "bayesd COMMAND --help" for their flags.`

// Streams are a process's standard files.
type Streams struct {
	In                       io.Reader
	Out, Err                 io.Writer
	OutTerminal, ErrTerminal bool
}

//nolint:lll // a struct tag cannot be wrapped
type grammar struct {
	URL    string         `placeholder:"URL" help:"Work on this server. A MODEL is then the name of one of its models."`
	Token  string         `env:"BAYESD_TOKEN" placeholder:"SECRET" help:"That server's token. Prefer the variable: other users can see a process's flags."`
	Limits service.Limits `embed:"" group:"Limits"`

	Learn    learnCommand    `cmd:"" help:"Find a model for a table, and say what became of each column."`
	Update   updateCommand   `cmd:"" help:"Add rows to what a model has learned."`
	Predict  predictCommand  `cmd:"" help:"Give each row the probabilities of a target."`
	Evaluate evaluateCommand `cmd:"" help:"Measure how well a target is predicted in rows."`
	Query    queryCommand    `cmd:"" help:"Compute the probabilities of some nodes, given others."`
	Convert  convertCommand  `cmd:"" help:"Write a model in another format."`
	Import   importCommand   `cmd:"" help:"Create a model on a server from a file."`
}

const (
	statusFailed      = 1
	statusInterrupted = 130 // as shells report SIGINT
)

// Run carries out a command line, and returns its exit status.
func Run(ctx context.Context, args []string, streams Streams) int {
	err := run(ctx, args, streams)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(streams.Err, "bayesd: interrupted")
		return statusInterrupted
	}
	fmt.Fprintln(streams.Err, "bayesd:", printable(err.Error()))
	return statusFailed
}

func run(ctx context.Context, args []string, streams Streams) (err error) {
	var given grammar
	parser := kong.Must(&given, kong.Name("bayesd"), kong.Writers(streams.Out, streams.Err), kong.PostBuild(hideLimits))
	parsed, err := parser.Parse(args)
	if err != nil {
		return err
	}
	s := &session{ctx: ctx, streams: streams, flags: parsed.Flags(), token: given.Token}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.connect(given.URL, given.Limits); err != nil {
		return err
	}
	return parsed.Run(s)
}

// hideLimits keeps the server's limits out of a command's help, and lets their variables set them here too.
func hideLimits(parser *kong.Kong) error {
	for _, flag := range parser.Model.Flags {
		if flag.Group != nil {
			flag.Hidden = true
			flag.Tag.Envs = []string{"BAYESD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
		}
	}
	return nil
}

// params returns the given flags whose tag `param` is request, as query parameters of the same names.
func (s *session) params(request string) url.Values {
	params := url.Values{}
	for _, flag := range s.flags {
		if flag.Tag.Get("param") != request || flag.Target.IsZero() {
			continue
		}
		name := strings.ReplaceAll(flag.Name, "-", "_")
		if list, repeated := flag.Target.Interface().([]string); repeated {
			params[name] = list
		} else {
			params.Set(name, fmt.Sprint(reflect.Indirect(flag.Target)))
		}
	}
	return params
}
