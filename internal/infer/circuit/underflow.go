package circuit

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
)

// Ratios have a mean of 1, so their products do not overflow. But where pseudo-counts are
// small, most products are far below 1. A stage whose message is then too small in some
// draw is run again in logarithms, and scaled so that each draw's largest term is 1.
const (
	smallestSafe = 1e-100
	leastLog     = -700 // of a factor, even one that has underflowed
	cyclesPerLog = 50 * kernel.Draws
)

// nearsUnderflow reports whether all of a message is below smallestSafe in some draw.
func (p *Pass) nearsUnderflow(s *stage) bool {
	message := s.message.of(p.values)
	for draw, x := range kernel.Slot(p.values, s.heaviest) {
		for at := draw; x < smallestSafe; at += kernel.Draws {
			if at >= len(message) {
				return true
			}
			x = message[at]
		}
	}
	return false
}

// eachLogProduct calls visit with the sums of each term and the logarithms of its product.
func (p *Pass) eachLogProduct(
	ctx context.Context, terms kernel.Terms, visit func(sums []int32, logs *[kernel.Draws]float64),
) error {
	var logs [kernel.Draws]float64
	for i, weight := range terms.Weights {
		model.Fill(logs[:], math.Log(weight))
		for _, slot := range terms.Factors[i*terms.Stride:][:terms.FactorCount] {
			for draw, x := range kernel.Slot(p.values, slot) {
				logs[draw] += max(math.Log(x), leastLog)
			}
		}
		visit(terms.Sums[i*terms.Stride:][:terms.SumCount], &logs)
		if err := p.pacer.Spend(ctx, cyclesPerLog*terms.Stride); err != nil {
			return err
		}
	}
	return nil
}

// shiftFor returns the logarithm of each draw's largest term.
func (p *Pass) shiftFor(ctx context.Context, terms kernel.Terms) (*[kernel.Draws]float64, error) {
	var largest [kernel.Draws]float64
	model.Fill(largest[:], math.Inf(-1))
	return &largest, p.eachLogProduct(ctx, terms, func(_ []int32, logs *[kernel.Draws]float64) {
		for draw, x := range logs {
			largest[draw] = max(largest[draw], x)
		}
	})
}

// addProductsInLogs is kernel.AddProducts with each product divided by e^shift.
func (p *Pass) addProductsInLogs(ctx context.Context, terms kernel.Terms, shift *[kernel.Draws]float64) error {
	return p.eachLogProduct(ctx, terms, func(sums []int32, logs *[kernel.Draws]float64) {
		for draw, x := range logs {
			product := math.Exp(x - shift[draw])
			for _, slot := range sums {
				kernel.Slot(p.values, slot)[draw] += product
			}
		}
	})
}
