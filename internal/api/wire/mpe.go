package wire

import (
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

// MPERequest asks for the most probable explanation.
type MPERequest struct {
	Targets NodeList `json:"targets"`
	Given
}

// MPEAnswer answers an MPERequest.
type MPEAnswer struct {
	Stamp
	States         States `json:"states"`
	LogProbability Number `json:"log_probability"`
}

// States is a state of each of some nodes, of which there is at least one.
type States struct {
	Network *model.Network
	Nodes   []int
	States  []model.State // by position in Nodes
}

// MarshalJSON writes {"Rain":"true","Hose":"off"}, in the order of Nodes.
func (s States) MarshalJSON() ([]byte, error) {
	var text []byte
	labels := output.JSONLabels(s.Network)
	for i, node := range s.Nodes {
		text = appendKey(text, i, labels.Nodes[node])
		text = append(text, labels.States[node][s.States[i]]...)
	}
	return append(text, '}'), nil
}
