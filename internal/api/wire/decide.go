package wire

// DecideRequest asks how to take a model's open decisions.
type DecideRequest struct {
	Given
	ValueOf  NodeList `json:"value_of"`
	Interval *float64 `json:"interval" validate:"omitnil,gt=0,lt=1"`
	Seed     uint64   `json:"seed"`
}

// DecideAnswer answers a DecideRequest. All from Decision on is about the first open decision.
type DecideAnswer struct {
	Stamp
	ExpectedUtility float64        `json:"expected_utility"`
	Policies        ByName[Policy] `json:"policies"`
	Marginals       ByState        `json:"marginals"`

	Decision           string             `json:"decision,omitzero"`
	Options            ByName[float64]    `json:"options,omitzero"`
	ValueOfInformation ByName[float64]    `json:"value_of_information,omitzero"`
	Intervals          ByName[[2]float64] `json:"intervals,omitzero"`
	IntervalMethod     string             `json:"interval_method,omitzero"`
	ProbabilityBest    ByName[float64]    `json:"probability_best,omitzero"`
	ExpectedLoss       ByName[float64]    `json:"expected_loss,omitzero"`
}

// Policy is a decision's state for each configuration of some nodes, the last changing fastest.
type Policy struct {
	Given   []string `json:"given"`
	Choices []string `json:"choices"`
}
