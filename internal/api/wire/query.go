package wire

import (
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// QueryRequest asks for the distribution of some nodes. A "-" spares the validator a field without rules.
type QueryRequest struct {
	Targets NodeList `json:"targets" validate:"-"`
	Given
	Joint       bool     `json:"joint" validate:"-"`
	LogEvidence bool     `json:"log_evidence" validate:"-"`
	Interval    *float64 `json:"interval" validate:"omitnil,gt=0,lt=1"`
	Method      string   `json:"method" validate:"omitempty,oneof=exact sampling"`
	Samples     *Count   `json:"samples" validate:"omitnil,gte=1"`
	Seed        *uint64  `json:"seed" validate:"-"`
}

// QueryAnswer answers a QueryRequest. Its tags say what Lay writes, and a test holds the two together.
type QueryAnswer struct {
	Stamp
	Method         string   `json:"method"`
	StandardErrors *ByState `json:"standard_errors,omitzero"`
	Marginals      ByState  `json:"marginals"`
	Means          *Means   `json:"means,omitzero"`
	Joint          *Joint   `json:"joint,omitzero"`
	LogEvidence    *Number  `json:"log_evidence,omitzero"`
	Intervals      *ByState `json:"intervals,omitzero"`
	IntervalMethod string   `json:"interval_method,omitzero"`
	Unidentified   []string `json:"unidentified,omitzero"` // nil unless it applies
}

// Means are the expected values of those nodes that have values, under their marginals.
type Means ByState

// MeansOf returns nil if none of the nodes has values.
func MeansOf(marginals *ByState) *Means {
	for _, node := range marginals.Nodes {
		if len(marginals.Network.Nodes[node].Values) > 0 {
			return (*Means)(marginals)
		}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (m *Means) MarshalJSON() ([]byte, error) { return m.appendTo(nil), nil }

// appendTo writes {"Age":41.5,"Charges":13270.4}.
func (m *Means) appendTo(dst []byte) []byte {
	labels := output.JSONLabels(m.Network)
	written := 0
	for i, target := range m.Nodes {
		if node := &m.Network.Nodes[target]; len(node.Values) > 0 {
			dst = appendKey(dst, written, labels.Nodes[target])
			dst = decimal.Append(dst, node.Mean(m.Values[i]))
			written++
		}
	}
	return append(dst, '}')
}

// Joint is the joint distribution of a query's targets, the last changing fastest.
type Joint struct {
	Nodes         []string  `json:"nodes"`
	Probabilities []float64 `json:"probabilities"`
}

// Lay implements Paged.
func (a *QueryAnswer) Lay(page *Page) {
	page.Text = a.open(page.Text)
	page.addWord(`,"method":`, a.Method)
	if a.StandardErrors != nil {
		page.addByState(`,"standard_errors":`, a.StandardErrors)
	}
	page.addByState(`,"marginals":`, &a.Marginals)
	if a.Means != nil {
		page.add(`,"means":`)
		page.Text = a.Means.appendTo(page.Text)
	}
	if a.Joint != nil {
		page.add(`,"joint":{"nodes":`)
		page.Text = appendNames(page.Text, output.JSONLabels(a.Marginals.Network), a.Marginals.Nodes)
		page.addTable(`,"probabilities":`, a.Joint.Probabilities, 0)
		page.add("}")
	}
	if a.LogEvidence != nil {
		page.addNumber(`,"log_evidence":`, float64(*a.LogEvidence))
	}
	if a.Intervals != nil {
		page.addByState(`,"intervals":`, a.Intervals)
		page.addWord(`,"interval_method":`, a.IntervalMethod)
	}
	if a.Unidentified != nil {
		page.add(`,"unidentified":`)
		page.Text = append(page.Text, Encode(a.Unidentified)...)
	}
	page.add("}")
}
