package output

import "github.com/bayesd/bayesd/internal/dataset/table"

// appendJSON appends an object such as
//
//	{"keep":{"id":7},"log_likelihood":-1.5,"unknown":["Sex"]}
func (w *resultWriter) appendJSON(dst []byte, row int, unknown []table.Place) []byte {
	dst = append(dst, '{')
	if w.Flat {
		dst = w.appendKept(dst, row)
	} else if len(w.Keep) > 0 {
		dst = append(dst, `"keep":{`...)
		dst = w.appendKept(dst, row)
		dst = closeWith(dst, '}')
		dst = append(dst, ',')
	}
	switch failed := w.answers.Failed[row]; {
	case failed != "":
		dst = append(dst, `"error":`...)
		dst = appendJSONString(dst, string(failed))
	case w.Question == Impute:
		dst = append(dst, `"states":{`...)
		dst = w.speller.appendRow(dst, row)
		dst = closeWith(dst, '}')
	case w.Question == Score:
		dst = append(dst, `"log_likelihood":`...)
		dst = w.numbers.append(dst, w.answers.LogLikelihoods[row])
	default:
		dst = w.appendMarginals(dst, row)
		dst = w.appendMeans(dst, row)
		if w.Intervals {
			dst = w.appendIntervals(dst, row)
		}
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

// appendKept appends a member and a comma for each kept cell, such as "id":7,
func (w *resultWriter) appendKept(dst []byte, row int) []byte {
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
	return dst
}

// appendMarginals appends "marginals":{"A":{"a":0.25,"b":0.75}}.
func (w *resultWriter) appendMarginals(dst []byte, row int) []byte {
	dst = append(dst, `"marginals":{`...)
	for i, target := range w.Targets {
		dst = append(dst, w.labels.Nodes[target]...)
		dst = append(dst, ':', '{')
		for state, p := range w.byState(w.answers.Marginals, i, row) {
			dst = append(dst, w.labels.States[target][state]...)
			dst = append(dst, ':')
			dst = w.numbers.append(dst, p)
			dst = append(dst, ',')
		}
		dst = closeWith(dst, '}')
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}

// appendMeans appends ,"means":{"A":12.5} if any target has values.
func (w *resultWriter) appendMeans(dst []byte, row int) []byte {
	start := len(dst)
	for i, target := range w.Targets {
		node := &w.Network.Nodes[target]
		if len(node.Values) == 0 {
			continue
		}
		if len(dst) == start {
			dst = append(dst, `,"means":{`...)
		}
		dst = append(dst, w.labels.Nodes[target]...)
		dst = append(dst, ':')
		dst = w.appendListed(dst, node.Mean(w.byState(w.answers.Marginals, i, row)))
	}
	if len(dst) == start {
		return dst
	}
	return closeWith(dst, '}')
}

// appendIntervals appends ,"intervals":{"A":{"a":[0.2,0.3],"b":[0.7,0.8]}}.
func (w *resultWriter) appendIntervals(dst []byte, row int) []byte {
	dst = append(dst, `,"intervals":{`...)
	for i, target := range w.Targets {
		dst = append(dst, w.labels.Nodes[target]...)
		dst = append(dst, ':', '{')
		upper := w.byState(w.answers.Upper, i, row)
		for state, lower := range w.byState(w.answers.Lower, i, row) {
			dst = append(dst, w.labels.States[target][state]...)
			dst = append(dst, ':', '[')
			dst = w.appendListed(dst, lower)
			dst = w.numbers.append(dst, upper[state])
			dst = append(dst, ']', ',')
		}
		dst = closeWith(dst, '}')
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}
