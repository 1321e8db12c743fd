package run

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/plan"
)

// Neighbours stands for the steps before and after a plan's. Its arrays are laid out as EachMarginal's are.
type Neighbours interface {
	// Incoming writes the factor over the shape's Incoming: numbers of at most 1, or their logarithms.
	Incoming(factor []float64, batch []Row, inLogs bool)
	// OutgoingMass writes the marginal of the shape's Outgoing, which for each row sums to its weight.
	OutgoingMass(mass []float64, batch []Row)
}

// Outgoing returns what collecting has left over the shape's Outgoing, which LogZ is no part of.
// It is nil if that is empty.
func (r *Runner) Outgoing() (factor []float64, inLogs bool) {
	last := len(r.plan.Buckets) - 1
	if last < 0 || !r.plan.Buckets[last].Outlet {
		return nil, false
	}
	return r.Message(&r.plan.Buckets[last])
}

// Message returns what collecting has sent from a bucket that is not neutral.
func (r *Runner) Message(b *plan.Bucket) (message []float64, inLogs bool) {
	return r.region(b.Message, b.Width), r.inLogs
}

// IncomingMass returns the marginal of the shape's Incoming, or nil if that is empty.
func (r *Runner) IncomingMass() []float64 { return r.sumsOfKind(plan.Incoming) }

func (r *Runner) sumsOfKind(kind plan.Kind) []float64 {
	at := slices.IndexFunc(r.plan.Operands, func(o plan.Operand) bool { return o.Kind == kind })
	if at < 0 {
		return nil
	}
	return r.sumsOf(at)
}

// checkOutlet sets LogZ to NaN for each row in whose message any cell may have underflowed.
func (r *Runner) checkOutlet(message []float64) {
	for at, x := range message {
		if x < SmallestSafe {
			r.LogZ[at%len(r.Batch)] = math.NaN()
		}
	}
}
