package service

import (
	"context"
	"io"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/netfile/export"
)

// Export returns a model as a backup or as another program's network file.
func (s *Service) Export(ctx context.Context, p *Snapshot, params *wire.ExportParams) (wire.Stream, error) {
	if err := checkFormat(params.Format, netfile.WriteFormats()); err != nil {
		return wire.Stream{}, err
	}
	if isJSON(params.Format) {
		return backup(ctx, p)
	}
	if err := netfile.CheckWritable(params.Format, p.Network); err != nil {
		return wire.Stream{}, err
	}
	if err := hold(ctx, 2*floatBytes*int64(p.Network.Cells())); err != nil { // the tables, and the rows' totals
		return wire.Stream{}, err
	}
	file, err := networkFile(ctx, p)
	return wire.Stream{
		Media:    netfile.MediaType(params.Format),
		Filename: p.Name + "." + netfile.Extension(params.Format),
		Write:    func(w io.Writer) error { return netfile.Write(yielding{ctx, w}, params.Format, file) },
	}, err
}

func backup(ctx context.Context, p *Snapshot) (wire.Stream, error) {
	const sliceBytes, stateBytes = 24, 2
	var tables int64
	for node := range p.Network.Nodes {
		tables += floatBytes*int64(p.Network.TableSize(node)) + sliceBytes*int64(p.Network.TableRows(node))
	}
	if p.Model.Fit != nil {
		tables *= 2
	}
	// The rows are copied, and then turned into columns.
	rows := stateBytes*int64(p.Incomplete.Cells()+p.Kept.Cells()) + floatBytes*int64(p.Incomplete.Len()+p.Kept.Len())
	if err := hold(ctx, tables+2*rows); err != nil {
		return wire.Stream{}, err
	}
	return wire.Stream{
		Filename: p.Name + ".json",
		Write:    func(w io.Writer) error { return wire.WriteModel(yielding{ctx, w}, new(codec.Backup(p.Model))) },
	}, nil
}

// networkFile returns a model as other tools' files hold it: its predictive tables,
// and for each row that learns the total of its prior and its counts.
func networkFile(ctx context.Context, p *Snapshot) (export.Model, error) {
	file := export.Model{Name: p.Name, Spec: p.Spec}
	if err := p.EstimatePriors(ctx); err != nil {
		return file, err
	}
	for node := range p.Network.Nodes {
		if err := budget.Yield(ctx); err != nil {
			return file, err
		}
		file.Tables = append(file.Tables, p.Table(node))
		file.Experience = append(file.Experience, p.RowTotals(node))
	}
	return file, nil
}

// yielding makes an encoder that knows no context share the processors, and stop with its request.
type yielding struct {
	ctx context.Context
	w   io.Writer
}

func (y yielding) Write(p []byte) (int, error) {
	if err := budget.Yield(y.ctx); err != nil {
		return 0, err
	}
	return y.w.Write(p)
}
