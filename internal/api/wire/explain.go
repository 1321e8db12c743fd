package wire

// ExplainRequest asks why a node's marginal is what it is.
type ExplainRequest struct {
	Target *OneNode `json:"target" validate:"required"`
	Given
}

// ExplainAnswer answers an ExplainRequest.
type ExplainAnswer struct {
	Stamp
	Marginal    ByName[float64]         `json:"marginal"`
	Entropy     float64                 `json:"entropy"`
	Conflict    float64                 `json:"conflict"`
	Without     ByName[ByName[float64]] `json:"without"`
	Information ByName[float64]         `json:"information"`
}

// SensitivityRequest asks which cells and tables the probability of a state hangs on.
type SensitivityRequest struct {
	Target *OneNode `json:"target" validate:"required"`
	State  *Label   `json:"state" validate:"required"`
	Top    *Count   `json:"top" validate:"omitnil,gte=0"`
	Given
}

// SensitivityAnswer answers a SensitivityRequest.
type SensitivityAnswer struct {
	Stamp
	Probability float64         `json:"probability"`
	Parameters  []Parameter     `json:"parameters"`
	Variance    ByName[float64] `json:"variance"`
}

// Parameter is a cell of a table, and how an answer moves with it.
type Parameter struct {
	Node       string  `json:"node"`
	Row        int     `json:"row"`
	State      string  `json:"state"`
	Value      float64 `json:"value"`
	Derivative float64 `json:"derivative"`
	At0        Number  `json:"at_0"`
	At1        Number  `json:"at_1"`
}
