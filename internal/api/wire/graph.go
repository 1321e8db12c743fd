package wire

// GraphParams asks about a model's arrows.
type GraphParams struct {
	Blanket []string `query:"blanket"`
	From    []string `query:"from"`
	To      []string `query:"to"`
	Given   []string `query:"given"`

	Information bool `query:"information"`
}

// GraphAnswer answers GraphParams.
type GraphAnswer struct {
	Stamp
	Edges     []Edge              `json:"edges"`
	Blankets  map[string][]string `json:"blankets,omitempty"`
	Separated *bool               `json:"separated,omitzero"`
}

// Edge is an arrow. It is compelled if it points the same way in every equivalent graph.
type Edge struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Previous  bool   `json:"previous,omitzero"` // it comes from the step before
	Compelled bool   `json:"compelled"`
	// The mutual information of its ends given the child's other parents, if that is asked for and waits on no decision.
	Information *float64 `json:"information,omitzero"`
}
