package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// ordered is a JSON object with its names in their order.
type ordered[T any] struct {
	names  []string
	values map[string]T
}

func (o *ordered[T]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	o.values = map[string]T{}
	for in.PeekKind() == '"' {
		var name string
		var value T
		if err := errors.Join(json.UnmarshalDecode(in, &name), json.UnmarshalDecode(in, &value)); err != nil {
			return err
		}
		o.names = append(o.names, name)
		o.values[name] = value
	}
	_, err := in.ReadToken()
	return err
}

// reading is what a route has made of a file, beyond its rows.
type reading struct {
	Rows         int64          `json:"rows"`
	Ignored      []string       `json:"ignored_columns"`
	UnknownCells ordered[int64] `json:"unknown_cells"`
	SkippedLines []int64        `json:"skipped_lines"`
}

func (r *reading) show(p *page) {
	if len(r.Ignored) > 0 {
		p.linef("Skipped columns: %s", model.QuoteList(r.Ignored))
	}
	if len(r.SkippedLines) > 0 {
		p.linef("Skipped as titles or totals: lines %s", strings.Trim(fmt.Sprint(r.SkippedLines), "[]"))
	}
	for _, node := range r.UnknownCells.names {
		p.linef("Unknown labels of %s taken as gaps: %d", node, r.UnknownCells.values[node])
	}
}

type structure struct {
	reading
	Network struct {
		Nodes []struct {
			Name     string   `json:"name"`
			States   []string `json:"states"`
			Parents  []string `json:"parents"`
			Previous []string `json:"previous"`
		} `json:"nodes"`
	} `json:"network"`
	Columns ordered[struct {
		Use         string   `json:"use"`
		Reason      string   `json:"reason"`
		Information *float64 `json:"information"`
	}] `json:"columns"`
	Model struct {
		Name string `json:"name"`
	} `json:"model"`
	Evaluation *evaluation `json:"evaluation"`
}

func (s *structure) show(p *page) {
	p.linef("Learned %s from %d rows.", s.Model.Name, s.Rows)
	s.Ignored = nil // the table has them
	s.reading.show(p)
	p.row()
	p.row("column", "use", "information", "parents, or why it was skipped")
	for _, node := range s.Network.Nodes {
		column := s.Columns.values[node.Name]
		var remarks []string
		for _, earlier := range node.Previous {
			remarks = append(remarks, earlier+"[t-1]")
		}
		remarks = append(remarks, node.Parents...)
		if column.Reason != "" {
			remarks = append(remarks, column.Reason)
		}
		use := fmt.Sprint(len(node.States), " ", strings.Replace(column.Use, "binned", "bins", 1))
		p.row(node.Name, use, figure(column.Information), strings.Join(remarks, ", "))
	}
	for _, name := range s.Columns.names {
		if column := s.Columns.values[name]; column.Use == "skipped" {
			p.row(name, column.Use, "-", column.Reason)
		}
	}
	if s.Evaluation != nil {
		p.row()
		s.Evaluation.showFigures(p, "rows, by cross-validation")
	}
}

// losses are those of a model or of its baseline.
type losses struct {
	Accuracy *float64 `json:"accuracy"`
	LogLoss  *float64 `json:"log_loss"`
	Brier    *float64 `json:"brier"`
	RMSE     *float64 `json:"rmse"`
}

type evaluation struct {
	reading
	losses
	Unlabelled int64                         `json:"unlabelled_rows"`
	Impossible int64                         `json:"impossible_rows"`
	Baseline   losses                        `json:"baseline"`
	AUC        ordered[*float64]             `json:"auc"`
	Confusion  map[string]map[string]float64 `json:"confusion"`
}

func (e *evaluation) show(p *page) {
	e.reading.show(p)
	e.showFigures(p, "rows")
}

func (e *evaluation) showFigures(p *page, rows string) {
	const widestConfusion = 12
	p.row(fmt.Sprint(e.Rows, " ", rows), "model", "baseline")
	p.row("accuracy", figure(e.Accuracy), figure(e.Baseline.Accuracy))
	p.row("log loss", figure(e.LogLoss), figure(e.Baseline.LogLoss))
	p.row("Brier score", figure(e.Brier), figure(e.Baseline.Brier))
	if e.RMSE != nil {
		p.row("RMSE", figure(e.RMSE), figure(e.Baseline.RMSE))
	}
	if e.Unlabelled+e.Impossible > 0 {
		p.linef("Left out: %d rows without the target, and %d impossible ones.", e.Unlabelled, e.Impossible)
	}
	if len(e.AUC.names) > widestConfusion {
		return
	}
	p.row()
	p.row(append([]string{`true \ predicted`}, append(e.AUC.names, "AUC")...)...)
	for _, truth := range e.AUC.names {
		cells := []string{truth}
		for _, predicted := range e.AUC.names {
			cells = append(cells, strings.TrimSuffix(rounded(e.Confusion[truth][predicted]), ".000"))
		}
		p.row(append(cells, figure(e.AUC.values[truth]))...)
	}
}

type receipt struct {
	reading
	Incomplete  int64             `json:"incomplete_rows"`
	LogLoss     *float64          `json:"log_loss"`
	AddedStates ordered[[]string] `json:"added_states"`
	Job         *job              `json:"job"`
	Fit         model.FitStatus   `json:"fit"`
}

func (r *receipt) show(p *page) {
	p.linef("Added %d rows, %d of them with gaps. Their log loss before: %s", r.Rows, r.Incomplete, figure(r.LogLoss))
	r.reading.show(p)
	for _, node := range r.AddedStates.names {
		p.linef("New states of %s: %s", node, model.QuoteList(r.AddedStates.values[node]))
	}
}

type marginals struct {
	Marginals    ordered[ordered[float64]]         `json:"marginals"`
	Intervals    map[string]map[string][2]*float64 `json:"intervals"`
	Errors       map[string]map[string]*float64    `json:"standard_errors"`
	Means        map[string]*float64               `json:"means"`
	Unidentified []string                          `json:"unidentified"`
}

func (m *marginals) show(p *page) {
	for _, node := range m.Marginals.names {
		label, marginal := node, m.Marginals.values[node]
		for _, state := range marginal.names {
			var doubt string
			if ends, asked := m.Intervals[node][state]; asked {
				doubt = figure(ends[0]) + " to " + figure(ends[1])
			} else if standardError, sampled := m.Errors[node][state]; sampled {
				doubt = "± " + figure(standardError)
			}
			p.row(label, state, bar(marginal.values[state]), rounded(marginal.values[state]), doubt)
			label = ""
		}
		if mean, has := m.Means[node]; has {
			p.row("", "(mean)", figure(mean))
		}
	}
	if len(m.Unidentified) > 0 {
		p.linef("Data without the latent nodes cannot determine the answer for %s.", model.QuoteList(m.Unidentified))
	}
}

var numberColumn = regexp.MustCompile(`^(P|mean|lower|upper)\(`)

// showPredictions lays out CSV as it arrives, a block of rows at a time.
func showPredictions(out io.Writer, answers io.Reader) error {
	const blockRows = 1000
	reader, p := csv.NewReader(answers), newPage(out)
	header, err := reader.Read()
	if err != nil {
		return err
	}
	p.row(header...)
	for row := 1; ; row++ {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return p.Flush()
		} else if err != nil {
			return err
		}
		for i, cell := range cells {
			if number, ok := model.ParseNumber(cell); ok && numberColumn.MatchString(header[i]) {
				cells[i] = rounded(number)
			}
		}
		p.row(cells...)
		if row%blockRows == 0 {
			p.row()
			p.row(header...)
		}
	}
}
