package output

import "github.com/bayesd/bayesd/internal/dataset/table"

// appendJSON appends an object such as
//
//	{"keep":{"id":7},"log_likelihood":-1.5,"unknown":["Sex"]}
func (w *resultWriter) appendJSON(dst []byte, row int, unknown []table.Place) []byte {
	dst = append(dst, '{')
	if len(w.Keep) > 0 {
		dst = w.appendKept(dst, row)
		dst = append(dst, ',')
	}
	switch failed := w.answers.Failed[row]; {
	case failed != "":
		dst = append(dst, `"error":`...)
		dst = appendJSONString(dst, string(failed))
	case w.Question == Impute:
		dst = append(dst, `"states":{`...)
		dst = w.cells.appendRow(dst, &w.rows.Block, row)
		dst = closeWith(dst, '}')
	case w.Question == Score:
		dst = append(dst, `"log_likelihood":`...)
		dst = AppendNumber(dst, w.answers.LogLikelihoods[row])
	default:
		dst = w.appendMarginals(dst, row)
	}
	if len(unknown) > 0 {
		dst = append(dst, `,"unknown":[`...)
		for _, cell := range unknown {
			dst = append(dst, w.labels.Nodes[cell.Node]...)
			dst = append(dst, ',')
		}
		dst = closeWith(dst, ']')
	}
	return append(dst, '}')
}

// appendKept appends "keep":{"id":7,"name":"x"}.
func (w *resultWriter) appendKept(dst []byte, row int) []byte {
	dst = append(dst, `"keep":{`...)
	for i, name := range w.Keep {
		dst = appendJSONString(dst, name)
		dst = append(dst, ':')
		switch kind, text := w.rows.Kept[i].Cell(row); kind {
		case table.Null:
			dst = append(dst, "null"...)
		case table.Text:
			dst = appendJSONString(dst, text)
		default:
			dst = append(dst, text...)
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}

// appendMarginals appends "marginals":{"A":{"a":0.25,"b":0.75}}.
func (w *resultWriter) appendMarginals(dst []byte, row int) []byte {
	dst = append(dst, `"marginals":{`...)
	for i, target := range w.Targets {
		dst = append(dst, w.labels.Nodes[target]...)
		dst = append(dst, ':', '{')
		for state, p := range w.marginal(i, row) {
			dst = append(dst, w.labels.States[target][state]...)
			dst = append(dst, ':')
			dst = AppendNumber(dst, p)
			dst = append(dst, ',')
		}
		dst = closeWith(dst, '}')
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}
