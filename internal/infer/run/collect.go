package run

import (
	"math"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/model"
)

// collect sends every message. It sets LogZ, to NaN where plain arithmetic may have underflowed.
func (r *Runner) collect(batch []Row, inLogs bool) error {
	r.Batch, r.inLogs = batch, inLogs
	r.LogZ = model.Resized(r.LogZ, len(batch))
	clear(r.LogZ)
	r.load()
	for i := range r.plan.Buckets {
		b := &r.plan.Buckets[i]
		if b.Neutral {
			continue
		}
		var err error
		if int(b.Tile) == b.Size() {
			r.fold(b, r.region(b.Message, b.Width), r.productIn(r.placeFor(b, 0, &r.own), b, 0, &r.own), true)
			err = r.own.spend(b.Size() * len(batch))
		} else {
			err = r.share(b, int(b.Width/b.Tile), r.send)
		}
		if err != nil {
			return err
		}
		if b.IsRoot() {
			r.addRoot(r.region(b.Message, 1))
		} else if b.Outlet && !inLogs {
			r.checkOutlet(r.region(b.Message, b.Width))
		}
	}
	return nil
}

// send computes some tiles of the message of a bucket that has several.
func (r *Runner) send(b *plan.Bucket, from, to int, w *worker) error {
	perState := int(b.Width / b.Tile)
	for part := from; part < to; part++ {
		message := r.region(b.Message+int32(part)*b.Tile, b.Tile)
		first := true
		for state := range int(b.Arity) {
			if index := state*perState + part; !r.zeroFactors(b, index, 1) {
				r.fold(b, message, r.productIn(r.placeFor(b, index, w), b, index, w), first)
				first = false
			}
			if err := w.spend(len(message)); err != nil {
				return err
			}
		}
		if first {
			clear(message)
		}
	}
	return nil
}

// zeroFactors reports whether so many factors are one and the same 0 all over a
// tile, as the messages of sparse tables often are.
func (r *Runner) zeroFactors(b *plan.Bucket, index, count int) bool {
	if r.inLogs || int(b.Tile) == b.Size() {
		return false
	}
	for i := b.Operands.From; i < b.Operands.To && count > 0; i++ {
		o := &r.plan.Operands[i]
		if !o.Factor || !o.Across || o.Inner.Len() != 1 {
			continue
		}
		if r.sources[i][r.plan.Span(o.Outer)[index]+r.plan.Span(o.Inner)[0]] == 0 {
			count--
		}
	}
	return count == 0
}

// fold sums, or takes the maximum of, consecutive pieces of a tile into message.
func (r *Runner) fold(b *plan.Bucket, message, tile []float64, first bool) {
	if !b.Maximises && !r.inLogs {
		if first {
			kernel.SumRows(message, tile)
		} else {
			kernel.Add.Along(tile, message, kernel.SameOffset[:1], 0, len(message))
		}
		return
	}
	if first {
		copy(message, tile)
		tile = tile[len(message):]
	}
	for ; len(tile) > 0; tile = tile[len(message):] {
		switch row := tile[:len(message)]; {
		case !r.inLogs: // numbers ≥ 0 are in the order of their bits, which are compared sooner
			for i, x := range row {
				larger := max(int64(math.Float64bits(message[i])), int64(math.Float64bits(x))) // signed, for −0
				message[i] = math.Float64frombits(uint64(larger))
			}
		case b.Maximises:
			for i, x := range row {
				message[i] = max(message[i], x)
			}
		default:
			kernel.AddLogs.Along(row, message, kernel.SameOffset[:1], 0, len(message))
		}
	}
}

// addRoot takes the result of one tree into LogZ.
func (r *Runner) addRoot(results []float64) {
	for i, z := range results {
		switch {
		case r.inLogs:
			r.LogZ[i] += z
		case z >= SmallestSafe:
			r.LogZ[i] += math.Log(z)
		default:
			r.LogZ[i] = math.NaN()
		}
	}
}
