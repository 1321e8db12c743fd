package model

// Evidence is what a question says about some nodes.
type Evidence struct {
	Observed    []Assignment // at most one per node
	Likelihoods []Likelihood // "one of these states" is a likelihood of ones and zeros; several on a node multiply
	Do          []Assignment // of nodes with no other evidence
}

// Assignment gives a node one state, which is not Missing.
type Assignment struct {
	Node  int
	State State
}

// Likelihood weighs each state of a node by a finite number ≥ 0.
type Likelihood struct {
	Node    int
	Weights []float64
}
