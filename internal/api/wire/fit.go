package wire

import "github.com/bayesd/bayesd/internal/model"

// FitRequest says how to run EM.
type FitRequest struct {
	MaxIterations *Count                 `json:"max_iterations" validate:"omitnil,gte=1"`
	Tolerance     *float64               `json:"tolerance" validate:"omitnil,gte=0"`
	Accelerate    *bool                  `json:"accelerate"`
	Start         map[string]model.Table `json:"start"`
	Restarts      *Count                 `json:"restarts" validate:"omitnil,gte=1"`
	Seed          *uint64                `json:"seed"`
}

// FitResult is the result of a fit's job.
type FitResult struct {
	Version            int64    `json:"version"`
	Iterations         int      `json:"iterations"`
	Converged          bool     `json:"converged"`
	LogLikelihoods     []Number `json:"log_likelihood"`
	FinalLogLikelihood Number   `json:"final_log_likelihood"`
}

// FitProgress is the result of a fit's job while it runs.
type FitProgress struct {
	LogLikelihoods []Number `json:"log_likelihood"`
}
