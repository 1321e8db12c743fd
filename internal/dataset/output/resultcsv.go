package output

import (
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// csvColumns names the cells of a result that has not failed.
func (r Results) csvColumns() (columns []string, err error) {
	switch r.Question {
	case Impute:
		return r.Network.NodeNames(), nil
	case Score:
		return []string{"log_likelihood"}, nil
	}
	size := 0
	for _, target := range r.Targets {
		node := &r.Network.Nodes[target]
		size += len(node.Name) * len(node.States)
		if size > maxLabelBytes {
			return nil, labelsTooLong()
		}
		columns = append(columns, node.Name)
		for _, state := range node.States {
			columns = append(columns, "P("+node.Name+"="+state+")")
		}
		if len(node.Values) > 0 {
			columns = append(columns, "mean("+node.Name+")")
		}
		if r.Intervals {
			for _, state := range node.States {
				columns = append(columns, "lower("+node.Name+"="+state+")", "upper("+node.Name+"="+state+")")
			}
		}
	}
	return columns, nil
}

// csvHeader returns the kept columns, those of the results, "error" and perhaps "unknown".
// A name that is taken gets a prefix, so that no reader loses a column.
func (r Results) csvHeader(results []string) []string {
	header := slices.Concat(r.Keep, results, []string{"error"})
	if r.Unknown {
		header = append(header, "unknown")
	}
	taken := make(map[string]bool, len(header))
	for _, name := range results {
		taken[name] = true
	}
	rename := func(names []string, prefix string) {
		for i := range names {
			for taken[names[i]] {
				names[i] = prefix + names[i]
			}
			taken[names[i]] = true
		}
	}
	rename(header[len(r.Keep)+len(results):], "row.")
	rename(header[:len(r.Keep)], "keep.")
	return header
}

// appendCSV appends a line without its end, such as
//
//	7,yes,0.25,0.75,,Sex;Age
func (w *resultWriter) appendCSV(dst []byte, row int, unknown []table.Place) []byte {
	for i := range w.rows.Kept {
		_, text := w.rows.Kept[i].Cell(row)
		dst = appendCSVCell(dst, string(text))
		dst = append(dst, ',')
	}
	switch failed := w.answers.Failed[row]; {
	case failed != "":
		dst = append(dst, w.blanks...)
		dst = append(dst, failed...)
	case w.Question == Impute:
		dst = w.speller.appendRow(dst, row)
	case w.Question == Score:
		dst = w.numbers.append(dst, w.answers.LogLikelihoods[row])
		dst = append(dst, ',')
	default:
		dst = w.appendPredictions(dst, row)
	}
	if !w.Unknown {
		return dst
	}
	names := make([]string, len(unknown))
	for i, cell := range unknown {
		names[i] = w.Network.Nodes[cell.Node].Name
	}
	dst = append(dst, ',')
	return appendCSVCell(dst, strings.Join(names, ";"))
}

func (w *resultWriter) appendPredictions(dst []byte, row int) []byte {
	for i, target := range w.Targets {
		marginal := w.byState(w.answers.Marginals, i, row)
		dst = append(dst, w.cells.of(target)[model.MostProbable(marginal)]...)
		for _, p := range marginal {
			dst = w.appendListed(dst, p)
		}
		if node := &w.Network.Nodes[target]; len(node.Values) > 0 {
			dst = w.appendListed(dst, node.Mean(marginal))
		}
		if w.Intervals {
			upper := w.byState(w.answers.Upper, i, row)
			for state, lower := range w.byState(w.answers.Lower, i, row) {
				dst = w.appendListed(dst, lower)
				dst = w.appendListed(dst, upper[state])
			}
		}
	}
	return dst
}

// appendListed appends a number and a comma.
func (w *resultWriter) appendListed(dst []byte, number float64) []byte {
	return append(w.numbers.append(dst, number), ',')
}
