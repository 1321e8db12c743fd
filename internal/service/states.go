package service

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// countWithNewStates is count for rows whose unknown labels are to become states. If there are
// any, it reads the rows twice more: for all such labels, then against a model that has them.
func (s *Service) countWithNewStates(
	ctx context.Context, seen *Snapshot, rows Rows, params *wire.BatchParams,
) (*countedRows, error) {
	rows, discard, err := rereadable(ctx, rows)
	if err != nil {
		return nil, err
	}
	defer discard()
	counted, err := s.count(ctx, seen, rows, params)
	if err == nil || model.CodeOf(err) != model.UnknownState {
		return counted, err
	}
	labels, err := s.findLabels(ctx, seen.Network.Step(), rows, &params.RowParams)
	if err != nil {
		return nil, err
	}
	grown, err := edit.WithStates(seen.Model, labels, s.Limits.Model())
	if err != nil {
		return nil, err
	}
	return s.count(ctx, learn.NewPosterior(grown), rows, params)
}

// rereadable reads a body to its end, and keeps it in memory or, if it is long, in a file.
func rereadable(ctx context.Context, rows Rows) (_ Rows, discard func(), _ error) {
	const inMemory = 256 << 10
	body, err := rows.Open()
	if err != nil {
		return Rows{}, nil, err
	}
	budget.Idle(ctx)
	start, err := io.ReadAll(io.LimitReader(body, inMemory))
	if err != nil {
		return Rows{}, nil, err
	}
	if len(start) < inMemory {
		rows.Open = func() (io.Reader, error) { return bytes.NewReader(start), nil }
		return rows, func() {}, nil
	}
	file, err := table.Spill(ctx, io.MultiReader(bytes.NewReader(start), body))
	if err != nil {
		return Rows{}, nil, err
	}
	rows.Open = func() (io.Reader, error) { return io.NewSectionReader(file, 0, file.Size()), nil }
	return rows, func() { _ = file.Close() }, nil // it was only read
}

// findLabels returns each node's unknown labels in natural order. Of spellings
// that a state would match alike, such as "Tram" and "tram", it takes the first.
func (s *Service) findLabels(
	ctx context.Context, network *model.Network, rows Rows, params *wire.RowParams,
) (map[int][]string, error) {
	source, err := s.open(rows, &params.ColumnParams)
	if err != nil {
		return nil, err
	}
	var lock sync.Mutex
	found := map[int]map[string]string{} // by node and folded label
	note := func(node int, label string) (isNew bool, err error) {
		key := model.Folded(label)
		lock.Lock()
		defer lock.Unlock()
		if found[node] == nil {
			found[node] = map[string]string{}
		}
		first, known := found[node][key]
		if !known || discover.NaturalOrder(label, first) < 0 {
			found[node][key] = label
		}
		if network.Arity(node)+len(found[node]) > model.MaxStates {
			return false, model.NodeErrorf(model.TooLarge, network.Nodes[node].Name,
				"the rows' new labels would take it past the limit of %d states", model.MaxStates)
		}
		return !known, nil
	}
	options := params.Options()
	options.Unknown = func(node int, label string) error {
		isNew, err := note(node, label)
		if isNew {
			const overhead = 200 // in the maps here and in the network
			return hold(ctx, 4*int64(len(label))+overhead)
		}
		return err
	}
	if _, err := dataset.Read(ctx, source, network, options, func(*model.Block) error { return nil }); err != nil {
		return nil, err
	}
	labels := map[int][]string{}
	for node, spellings := range found {
		labels[node] = slices.SortedFunc(maps.Values(spellings), discover.NaturalOrder)
	}
	return labels, nil
}
