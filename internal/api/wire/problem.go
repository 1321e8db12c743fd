package wire

import (
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// Problem is a failure as RFC 9457 has it.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	model.Error
}

// NewProblem returns the Problem of a failure.
func NewProblem(failure *model.Error, status int) Problem {
	code := string(failure.Code)
	return Problem{"urn:bayesd:problem:" + code, strings.ReplaceAll(code, "_", " "), status, *failure}
}
