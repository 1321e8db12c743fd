package wire

import (
	"bytes"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// encoding lets a name that is not UTF-8 into a message about it.
var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Encode returns the JSON of an answer. That cannot fail, if every float that may not be finite is a Number.
func Encode[T any](answer T) []byte {
	text, err := json.Marshal(answer, encoding)
	if err != nil {
		panic(err)
	}
	return text
}

// openObject returns an object without its closing brace, for more members to follow.
func openObject[T any](answer T) []byte { return bytes.TrimSuffix(Encode(answer), []byte("}")) }

// Write writes the JSON of an answer that may be large.
func Write[T any](w io.Writer, answer T) error { return json.MarshalWrite(w, answer, encoding) }

// Stream is an answer that is computed while it is written.
type Stream struct {
	Media    string   // "" for the format that was asked for
	Filename string   // to save it under, or ""
	Ignored  []string // columns of the request's rows
	Write    func(io.Writer) error
	Close    func() // nil, or to be called at the end, whether or not Write was
}

// Stamp says which version of a model an answer comes from.
type Stamp struct {
	Version     int64            `json:"version"`
	PendingRows int64            `json:"pending_rows"`
	Fit         *model.FitStatus `json:"fit,omitzero"`
}

// StampOf returns the stamp of a model.
func StampOf(m *model.Model) Stamp { return Stamp{m.Version, m.PendingRows(), m.FitStatus()} }

// open begins an object:
//
//	{"version":3,"pending_rows":0,"fit":{"version":3,"converged":true,"stale":false}
func (s Stamp) open(dst []byte) []byte {
	dst = append(dst, `{"version":`...)
	dst = strconv.AppendInt(dst, s.Version, 10)
	dst = append(dst, `,"pending_rows":`...)
	dst = strconv.AppendInt(dst, s.PendingRows, 10)
	if s.Fit == nil {
		return dst
	}
	dst = append(dst, `,"fit":{"version":`...)
	dst = strconv.AppendInt(dst, s.Fit.Version, 10)
	dst = append(dst, `,"converged":`...)
	dst = strconv.AppendBool(dst, s.Fit.Converged)
	dst = append(dst, `,"stale":`...)
	dst = strconv.AppendBool(dst, s.Fit.Stale)
	return append(dst, '}')
}

// Number is a float that JSON shows as null unless it is finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return decimal.Append(nil, float64(n)), nil }

// Numbers converts floats.
func Numbers(floats []float64) []Number {
	list := make([]Number, len(floats))
	for i, x := range floats {
		list[i] = Number(x)
	}
	return list
}

// ByState is a number, or an interval, for each state of some nodes.
type ByState struct {
	Network *model.Network
	Nodes   []int
	Values  [][]float64 // by position in Nodes, then by state
	Upper   [][]float64 // nil, or the upper ends of intervals that begin at Values
}

// MarshalJSON implements json.Marshaler.
func (b ByState) MarshalJSON() ([]byte, error) { return b.appendTo(nil), nil }

// appendTo writes one of
//
//	{"Rain":{"false":0.3,"true":0.7}}
//	{"Rain":{"false":[0.2,0.4],"true":[0.6,0.8]}}
func (b *ByState) appendTo(dst []byte) []byte {
	if len(b.Nodes) == 0 {
		return append(dst, "{}"...)
	}
	keys, opening := stateKeys.Of(b.Network), len(dst)
	for i, node := range b.Nodes {
		first := keys.first[node]
		for state, value := range b.Values[i] {
			dst = keys.append(dst, first+state)
			if b.Upper == nil {
				dst = decimal.Append(dst, value)
			} else {
				dst = appendInterval(dst, value, b.Upper[i][state])
			}
		}
		dst = append(dst, '}')
	}
	dst[opening] = '{'
	return append(dst, '}')
}

func appendInterval(dst []byte, lower, upper float64) []byte {
	dst = append(dst, '[')
	dst = decimal.Append(dst, lower)
	dst = append(dst, ',')
	dst = decimal.Append(dst, upper)
	return append(dst, ']')
}

// appendKey begins an object's member, and with the index 0 the object.
func appendKey(dst []byte, index int, label []byte) []byte {
	dst = append(dst, separator('{', index))
	dst = append(dst, label...)
	return append(dst, ':')
}

// separator returns what comes before an item of an object or list that is not empty.
func separator(opening byte, index int) byte {
	if index == 0 {
		return opening
	}
	return ','
}

// appendNames writes ["Rain","Hose"].
func appendNames(dst []byte, labels *output.Labels, nodes []int) []byte {
	if len(nodes) == 0 {
		return append(dst, "[]"...)
	}
	for i, node := range nodes {
		dst = append(dst, separator('[', i))
		dst = append(dst, labels.Nodes[node]...)
	}
	return append(dst, ']')
}
