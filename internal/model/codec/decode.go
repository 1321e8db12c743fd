package codec

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Loader decodes models, and lets those with equal definitions share one Spec.
// The zero value is ready, and safe for concurrent use.
type Loader struct {
	specs sync.Map // a definition's JSON → *Spec
}

func (l *Loader) spec(d *decoder, text []byte) *model.Spec {
	key := string(text)
	if spec, found := l.specs.Load(key); found {
		return spec.(*model.Spec)
	}
	spec := d.compile(d.definition(text))
	if spec != nil {
		l.specs.Store(key, spec)
	}
	return spec
}

// Decode reads what Encode wrote, whatever the limits are now. If earlier, which
// may be nil, is a version of the model with the same definition, the two share it.
func (l *Loader) Decode(data []byte, name string, version int64, earlier *model.Model) (*model.Model, error) {
	d := decoder{bytes: data}
	tag := d.integer()
	if tag != tagModel && tag != tagModel2 {
		d.unknown(tag)
	}
	m := &model.Model{Name: name, Version: version}
	for _, n := range []*int64{&m.Born, &m.Last.Defined, &m.Last.Changed, &m.Last.FitWanted, &m.Last.FitVoided,
		&m.Last.Fitted, &m.Pending, &m.Received, &m.Fades.Exponent} {
		*n = d.integer()
	}
	m.Fades.Fraction, m.CompleteWeight, m.IncompleteWeight, m.Faded = d.weight(), d.weight(), d.weight(), d.flag()
	if text := d.text(); earlier != nil && earlier.Last.Defined == m.Last.Defined {
		m.Spec = earlier.Spec
	} else {
		m.Spec = l.spec(&d, text)
	}
	if d.err != nil {
		return nil, d.err
	}
	counts, rows := d.delta(m.Network), d.rows(m.Network)
	var expected model.Delta
	var asFitted model.Rows
	if d.flag() {
		expected, m.Fit = d.delta(m.Network), &model.Fit{}
		m.Fit.Converged, m.Fit.Version = d.flag(), d.integer()
		if tag == tagModel2 {
			asFitted = d.rows(m.Network)
		}
	}
	var lag model.Lag
	if tag == tagModel2 {
		lag = model.Lag{Drift: d.weight(), Counts: d.delta(m.Network)}
		m.Rounding = d.rounding(m.Network)
	}
	if len(d.bytes) > 0 {
		d.fail("%d bytes follow the model", len(d.bytes))
	}
	if d.err != nil {
		return nil, d.err
	}
	m.Counts, m.Incomplete = model.Counts{}.Plus(counts), model.RowSet{}.Plus(rows)
	if m.Fit != nil {
		m.Fit.Expected = model.Counts{}.Plus(expected)
		if tag == tagModel {
			asFitted = guessPending(m)
		}
		m.Fit.Rows = m.Incomplete.With(asFitted)
	}
	if tag == tagModel {
		m.Rounding = assumedRounding(m)
	}
	m.SetLag(lag)
	return m, nil
}

// guessPending is for the first formats, which do not say which rows a fit took in. It takes
// the weight that the fit lacks from the newest rows, and returns those with what is left.
func guessPending(m *model.Model) model.Rows {
	if m.Pending == 0 {
		return model.Rows{}
	}
	fitted := make([]float64, m.Network.TableSize(0))
	m.Fit.Expected.AddTo(fitted, 0)
	lacking := model.Less(m.IncompleteWeight, floats.Sum(fitted))
	rows := m.Incomplete.Rows()
	left := model.Rows{Width: rows.Width}
	for row := rows.Len() - 1; row >= 0 && lacking > 0; row-- {
		left.Append(rows.Row(row), model.Less(rows.Weights[row], lacking))
		lacking = model.Less(lacking, rows.Weights[row])
	}
	return left
}

// Replay applies a run of encoded changes, each of which makes the next version.
func Replay(m *model.Model, data []byte) (*model.Model, error) {
	for d := (decoder{bytes: data}); len(d.bytes) > 0; {
		change := d.change(m.Spec)
		if d.err != nil {
			return nil, d.err
		}
		m = edit.Apply(change, m, m.Name, m.Version+1)
	}
	return m, nil
}

// decoder keeps its first error, after which it reads zeros.
type decoder struct {
	bytes []byte
	err   error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.bytes, d.err = nil, fmt.Errorf(format, args...)
	}
}

func (d *decoder) unknown(tag int64) {
	d.fail("its format %d is unknown to this release; a newer bayesd may have written it", tag)
}

func (d *decoder) change(spec *model.Spec) edit.Change {
	network := spec.Network
	switch tag := d.integer(); tag {
	case tagLearning, tagLearning2:
		change := edit.Learning{Fade: d.fade(), FitLater: d.flag(), Batch: d.batch(network)}
		if tag == tagLearning2 {
			change.Batch.Lightest = d.weight()
		}
		return change
	case tagRetraction:
		return edit.Retraction{Batch: d.batch(network)}
	case tagRedefinition, tagRedefinition2:
		definition := d.definition(d.text())
		if tag == tagRedefinition2 {
			definition.Nodes = d.placeNodes(definition.Nodes, spec.Definition.Nodes)
		}
		next := d.compile(definition)
		if d.err == nil && !slices.EqualFunc(network.Nodes, next.Network.Nodes, canBecome) {
			d.fail("its definition has another graph than the model")
		}
		return edit.Redefinition{Spec: next}
	case tagFitting, tagFitting2:
		change := edit.Fitting{Expected: d.delta(network), Converged: d.flag(), Input: d.integer(), Pending: d.integer()}
		if tag == tagFitting2 {
			change.Before = d.rows(network)
		}
		return change
	default:
		d.unknown(tag)
		return nil
	}
}

// placeNodes returns a definition's nodes, given the changed ones and those of the version before.
func (d *decoder) placeNodes(changed, before []model.NodeDefinition) []model.NodeDefinition {
	nodes := make([]model.NodeDefinition, d.below(len(before)+len(changed)+1))
	copy(nodes, before)
	for _, node := range changed {
		if place := d.below(len(nodes)); d.err == nil {
			nodes[place] = node
		}
	}
	return nodes
}

// canBecome reports whether a Redefinition can lead from one node to the other.
func canBecome(before, after model.Node) bool {
	isNew := func(parent int) bool { return !slices.Contains(before.Parents, parent) }
	return !slices.ContainsFunc(after.Parents, isNew) && len(before.States) <= len(after.States)
}

func (d *decoder) integer() int64 {
	n, size := binary.Uvarint(d.bytes)
	if size <= 0 {
		d.fail("it is cut off")
		return 0
	}
	d.bytes = d.bytes[size:]
	return int64(n)
}

// below reads an integer that is less than bound.
func (d *decoder) below(bound int) int {
	n := d.integer()
	if n < 0 || n >= int64(bound) {
		d.fail("it has the number %d where one below %d belongs", n, bound)
		return 0
	}
	return int(n)
}

func (d *decoder) flag() bool { return d.below(2) == 1 }

func (d *decoder) weight() float64 {
	x := float64(d.integer() - 1)
	if x == -1 && len(d.bytes) >= 8 {
		x, d.bytes = math.Float64frombits(binary.LittleEndian.Uint64(d.bytes)), d.bytes[8:]
	}
	if !model.IsStorable(x) {
		d.fail("it has the weight %v", x)
		return 0
	}
	return x
}

func (d *decoder) fade() float64 {
	fade := d.weight()
	if fade > 1 {
		d.fail("it has a fade of %v", fade)
	}
	return fade
}

// count reads the length of a list whose items take at least the given number of bytes.
func (d *decoder) count(itemBytes int) int {
	n := d.integer()
	if n < 0 || n > int64(len(d.bytes)/itemBytes) {
		d.fail("it is cut off")
		return 0
	}
	return int(n)
}

func (d *decoder) delta(network *model.Network) model.Delta {
	count := d.count(2)
	delta := model.Delta{Cells: make([]uint32, count), Weights: make([]float64, count)}
	next := 0
	for i := range count {
		cell := next + d.below(network.Cells()-next)
		delta.Cells[i], delta.Weights[i], next = uint32(cell), d.weight(), cell+1
	}
	return delta
}

func (d *decoder) rows(network *model.Network) model.Rows {
	if network.Dynamics == nil {
		return d.rowsOf(len(network.Nodes), network.Arity)
	}
	return d.sequences(stepCells(network), network.Arity)
}

func (d *decoder) sequences(width int, arity func(node int) int) model.Rows {
	var sequences model.Rows
	var cells []model.State
	for range d.count(2) {
		weight, steps := d.weight(), d.count(width)
		if steps < 2 {
			d.fail("it has a sequence without steps")
			break
		}
		cells = model.Resized(cells, steps*width)
		for i := range cells {
			cells[i] = d.state(arity(i % width))
		}
		sequences.Append(cells, weight)
	}
	return sequences
}

func (d *decoder) state(arity int) model.State { return model.State(d.below(arity+1)) - 1 }

func (d *decoder) rowsOf(width int, arity func(node int) int) model.Rows {
	count := d.count(width + 1)
	rows := model.Rows{Width: width, Cells: make([]model.State, count*width), Weights: make([]float64, count)}
	for i := range count {
		rows.Weights[i] = d.weight()
		for node := range width {
			rows.Cells[i*width+node] = d.state(arity(node))
		}
	}
	return rows
}

func (d *decoder) batch(network *model.Network) *model.Batch {
	return &model.Batch{Network: network, Complete: d.delta(network), CompleteWeight: d.weight(),
		Incomplete: d.rows(network), IncompleteRows: d.integer()}
}

func (d *decoder) text() []byte {
	length := d.count(1)
	text := d.bytes[:length]
	d.bytes = d.bytes[length:]
	return text
}

func (d *decoder) definition(text []byte) (definition model.Definition) {
	if err := json.Unmarshal(text, &definition, json.RejectUnknownMembers(true)); err != nil {
		d.fail("its definition cannot be read: %v", err)
	}
	return definition
}

func (d *decoder) compile(definition model.Definition) *model.Spec {
	if d.err != nil {
		return nil
	}
	spec, err := model.Compile(definition, model.NoLimits)
	if err != nil {
		d.fail("its definition cannot be read: %v", err)
	}
	return spec
}
