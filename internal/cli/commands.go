package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// reportFlags belong to the commands that end with a report.
type reportFlags struct {
	Format string `default:"auto" enum:"auto,table,json" help:"table or json. By default a terminal gets a table."`
}

// report prints an answer: as it came, or for a reader by show. It leaves standard output to a model that goes there.
func (f *reportFlags) report(s *session, modelPath string, answer jsontext.Value, show func(*page)) error {
	out, terminal := s.streams.Out, s.streams.OutTerminal
	if modelPath == standard {
		out, terminal = s.streams.Err, true
	}
	if f.Format == "json" || f.Format == "auto" && !terminal {
		_, err := fmt.Fprintf(out, "%s\n", bytes.TrimSpace(answer))
		return err
	}
	p := newPage(out)
	show(p)
	return p.Flush()
}

//nolint:lll // a struct tag cannot be wrapped
type learnCommand struct {
	rowFlags
	reportFlags
	Target  string `param:"rows" placeholder:"COLUMN" help:"Find the model that predicts this column best, and cross-validate it."`
	Output  string `short:"o" placeholder:"FILE" help:"Write the model there, in the format that the suffix names. Only .json keeps the counts."`
	Name    string `placeholder:"NAME" help:"The model's name. By default it is that of the output file, or of the rows' file."`
	Replace bool   `param:"rows" help:"Take the place of the server's model of that name."`

	Bin    []string `group:"Columns" param:"rows" sep:"none" placeholder:"COLUMN:N" help:"Cut a column into N quantile bins. Repeatable."`
	Cuts   []string `group:"Columns" param:"rows" sep:"none" placeholder:"COLUMN:18,65" help:"Cut a column at these numbers. Repeatable."`
	States []string `group:"Columns" param:"rows" sep:"none" placeholder:"COLUMN" help:"Give a column a state for each value. Repeatable."`
	Case   string   `group:"Columns" param:"rows" placeholder:"fold|keep" help:"Whether values that differ only in letter case are one state or two."`

	Folds      *int     `group:"Search" param:"rows" placeholder:"N" help:"Of the cross-validation: 5 by default, and 0 for none."`
	Algorithm  string   `group:"Search" param:"rows" placeholder:"NAME" help:"auto, tabu, hill_climb, k2, chow_liu, tan, naive_bayes, exact or mcmc."`
	Score      string   `group:"Search" param:"rows" placeholder:"NAME" help:"bic, bdeu or k2."`
	ESS        *float64 `group:"Search" param:"rows" placeholder:"N" help:"The equivalent sample size of the score bdeu."`
	MaxParents *int     `group:"Search" param:"rows" placeholder:"N" help:"Of each node."`
	Require    []string `group:"Search" param:"rows" sep:"none" placeholder:"'A->B'" help:"An arrow that the graph must have. Repeatable."`
	Forbid     []string `group:"Search" param:"rows" sep:"none" placeholder:"'A->B'" help:"An arrow that it must not have. Repeatable."`
	Order      []string `group:"Search" param:"rows" sep:"none" placeholder:"COLUMN" help:"No arrow leads to an earlier one of these. Repeatable."`
	Class      string   `group:"Search" param:"rows" placeholder:"COLUMN" help:"What tan and naive_bayes predict, if not the target."`
	Tractable  *bool    `group:"Search" param:"rows" negatable:"" help:"Whether the network must be quick to query exactly, as by default."`
	Dynamic    bool     `group:"Search" param:"rows" help:"Take the rows as steps in time."`
	Alpha      *float64 `group:"Search" param:"rows" placeholder:"N" help:"A pseudo-count for every cell, in place of the learned prior."`
	BDeu       *float64 `group:"Search" param:"rows" name:"bdeu" placeholder:"N" help:"Or this many for each table."`
	KeepRows   bool     `group:"Search" param:"rows" help:"Keep the rows in the model, so that its arrows can change later."`
	Seed       uint64   `group:"Search" param:"rows" placeholder:"N" help:"Of the search and the folds."`
}

func (c *learnCommand) Run(s *session) error {
	s.model = cmp.Or(c.Name, nameAfter(cmp.Or(c.Output, c.Rows)))
	var result jsontext.Value
	err := s.save(c.Output, "", "--output a suffix that is", func() error {
		r, err := c.request(s, "/v1/structures")
		if err != nil {
			return err
		}
		r.params.Set("name", s.model)
		r.prefer = atOnce
		var search job
		if _, err := s.fetch(r, &search); err != nil {
			return err
		}
		result, err = s.finish(search)
		return err
	})
	if err != nil {
		return err
	}
	var found structure
	if err := json.Unmarshal(result, &found); err != nil {
		return err
	}
	return c.report(s, c.Output, result, found.show)
}

//nolint:lll // a struct tag cannot be wrapped
type updateCommand struct {
	modelFlags
	rowFlags
	reportFlags
	Output    string   `short:"o" placeholder:"FILE" help:"Write the model there, which may be where it came from."`
	Unknown   string   `param:"rows" placeholder:"missing|add" help:"Take an unknown label as a gap, or add it as a state."`
	Fade      *float64 `param:"rows" placeholder:"FACTOR" help:"First multiply everything learned so far by this."`
	Continues bool     `param:"rows" help:"Each sequence's first row was learned before."`
}

func (c *updateCommand) Run(s *session) error {
	if s.local != nil && c.Output == "" {
		return errors.New("give --output a file for the updated model, which may be the one that it came from")
	}
	var answer jsontext.Value
	var added receipt
	err := s.save(c.Output, "", "--output a suffix that is", func() (err error) {
		answer, err = s.sendRows(&c.modelFlags, &c.rowFlags, "samples", &added)
		if err == nil && added.Job == nil && added.Fit.Stale && s.local != nil { // no server will refresh a file
			added.Job = new(job)
			_, err = s.fetch(request{path: s.route("fit"), prefer: atOnce}, added.Job)
		}
		if err != nil || added.Job == nil {
			return err
		}
		_, err = s.finish(*added.Job)
		if err != nil && s.local == nil {
			return fmt.Errorf("the rows are stored, so do not send them again; but their fit failed: %w", err)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.report(s, c.Output, answer, added.show)
}

// sendRows sends rows to one of a model's routes, and fetches the answer.
func (s *session) sendRows(m *modelFlags, rows *rowFlags, route string, into any) (jsontext.Value, error) {
	if err := m.use(s); err != nil {
		return nil, err
	}
	r, err := rows.request(s, s.route(route))
	if err != nil {
		return nil, err
	}
	return s.fetch(r, into)
}

//nolint:lll // a struct tag cannot be wrapped
type predictCommand struct {
	modelFlags
	rowFlags
	Target   []string `param:"rows" sep:"none" placeholder:"NODE" help:"What to predict; by default every node. Repeatable."`
	Keep     []string `param:"rows" sep:"none" placeholder:"COLUMN" help:"Carry this column, such as an id, into the answers. Repeatable."`
	Interval *float64 `param:"rows" placeholder:"LEVEL" help:"Add credible intervals of this level, such as 0.95."`
	Unknown  string   `param:"rows" placeholder:"missing" help:"Take an unknown label as a gap."`
	Smooth   bool     `param:"rows" help:"Give each step of a dynamic model all cells of its sequence."`
	Output   string   `short:"o" default:"-" placeholder:"FILE" help:"Write the answers there."`
	Format   string   `default:"auto" enum:"auto,table,csv,json,ndjson" help:"table, csv, json or ndjson. By default a terminal gets a table, a file what its suffix names, and a pipe csv."`
}

func (c *predictCommand) Run(s *session) error {
	format := c.Format
	_, suffix, _ := splitName(c.Output)
	switch {
	case format != "auto":
	case c.Output == standard && s.streams.OutTerminal:
		format = "table"
	case suffix == "json" || suffix == "ndjson" || suffix == "jsonl":
		format = suffix
	case suffix != "csv" && rowMedia[suffix] != "":
		return fmt.Errorf("answers cannot be written as %s; give --output a .csv, .json or .ndjson file", suffix)
	}
	return s.writeTo(c.Output, func(out io.Writer) error {
		if err := c.use(s); err != nil {
			return err
		}
		r, err := c.request(s, s.route("predict"))
		if err != nil {
			return err
		}
		r.accept = cmp.Or(rowMedia[format], rowMedia["csv"])
		if format != "table" {
			return s.send(r, out)
		}
		answers, pipe := io.Pipe()
		defer answers.Close()
		go func() { pipe.CloseWithError(s.send(r, pipe)) }()
		return showPredictions(out, answers)
	})
}

type evaluateCommand struct {
	modelFlags
	rowFlags
	reportFlags
	Target  string `param:"rows" required:"" placeholder:"NODE" help:"What to predict, and compare with each row's own."`
	Unknown string `param:"rows" placeholder:"missing" help:"Take an unknown label as a gap."`
}

func (c *evaluateCommand) Run(s *session) error {
	var figures evaluation
	answer, err := s.sendRows(&c.modelFlags, &c.rowFlags, "evaluate", &figures)
	if err != nil {
		return err
	}
	return c.report(s, "", answer, figures.show)
}

//nolint:lll // a struct tag cannot be wrapped
type queryCommand struct {
	modelFlags
	reportFlags
	Target   []string `sep:"none" placeholder:"NODE" help:"What to answer; by default every node. Repeatable."`
	Given    []string `sep:"none" placeholder:"NODE=STATE" help:"An observation. Repeatable; several states of one node mean one of these."`
	Do       []string `sep:"none" placeholder:"NODE=STATE" help:"Set a node, and cut it from its parents. Repeatable."`
	Interval *float64 `placeholder:"LEVEL" help:"Add credible intervals of this level, such as 0.95."`
	Method   string   `default:"exact" enum:"exact,sampling" help:"exact, or sampling for a query that is too complex."`
	Samples  *int     `placeholder:"N" help:"How many to draw by sampling."`
	Seed     *uint64  `placeholder:"N" help:"Of sampling and intervals."`
}

func (c *queryCommand) Run(s *session) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	if err := c.use(s); err != nil {
		return err
	}
	var found marginals
	r := request{path: s.route("query"), body: input{ReadCloser: io.NopCloser(bytes.NewReader(body))}}
	answer, err := s.fetch(r, &found)
	if err != nil {
		return err
	}
	return c.report(s, "", answer, found.show)
}

func (c *queryCommand) body() ([]byte, error) {
	if c.Interval != nil && !(*c.Interval > 0 && *c.Interval < 1) {
		return nil, errors.New("--interval must be between 0 and 1, such as 0.95")
	}
	evidence, err := statesByNode("--given", c.Given)
	if err != nil {
		return nil, err
	}
	do, err := statesByNode("--do", c.Do)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Targets  []string               `json:"targets"`
		Evidence map[string]stateChoice `json:"evidence"`
		Do       map[string]stateChoice `json:"do"`
		Interval *float64               `json:"interval,omitzero"`
		Method   string                 `json:"method"`
		Samples  *int                   `json:"samples,omitzero"`
		Seed     *uint64                `json:"seed,omitzero"`
	}{c.Target, evidence, do, c.Interval, c.Method, c.Samples, c.Seed})
}

// stateChoice is written as one state, or as a list of several.
type stateChoice []string

func (c stateChoice) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]string(c))
}

func statesByNode(flag string, pairs []string) (map[string]stateChoice, error) {
	states := map[string]stateChoice{}
	for _, pair := range pairs {
		node, state, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%s takes NODE=STATE, not %q", flag, pair)
		}
		states[node] = append(states[node], state)
	}
	return states, nil
}

type convertCommand struct {
	modelFlags
	Output string `arg:"" help:"The file to write, or - for standard output."`
	Format string `placeholder:"FORMAT" help:"To write: a format of --model-format, or dot. By default the suffix says."`
}

func (c *convertCommand) Run(s *session) error {
	return s.save(cmp.Or(c.Output, standard), c.Format, "--format", func() error { return c.use(s) })
}

type importCommand struct {
	modelFlags
	Name    string `placeholder:"NAME" help:"The model's name. By default it is that of the file."`
	Replace bool   `param:"model" help:"Take the place of the server's model of that name."`
}

func (c *importCommand) Run(s *session) error {
	if s.local != nil {
		return errors.New("give --url the server that is to have the model")
	}
	if err := c.create(s, cmp.Or(c.Name, nameAfter(c.Model))); err != nil {
		return err
	}
	_, err := fmt.Fprintln(s.streams.Out, s.model)
	return err
}
