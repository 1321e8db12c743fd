package wire

import (
	"context"
	"io"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

// SimulateRequest asks for rows drawn from the predictive tables.
type SimulateRequest struct {
	Rows      *Count  `json:"rows" validate:"required,gte=0"`
	Sequences *Count  `json:"sequences" validate:"omitnil,gte=0"`
	Seed      *uint64 `json:"seed"`
	Hide      float64 `json:"hide" validate:"gte=0,lte=1"`
	Given
}

// DrawsRequest asks for tables drawn from the posterior.
type DrawsRequest struct {
	Count *Count   `json:"count" validate:"omitnil,gte=1"`
	Seed  *uint64  `json:"seed"`
	Nodes NodeList `json:"nodes"`
}

// DrawsAnswer answers a DrawsRequest. Its tables are drawn while it is written.
type DrawsAnswer struct {
	Stamp
	IntervalMethod string `json:"interval_method"`

	Network *model.Network                         `json:"-"`
	Nodes   []int                                  `json:"-"`
	Count   int                                    `json:"-"`
	Draw    func(index, node int, table []float64) `json:"-"` // called concurrently
}

// Write writes
//
//	{"version":2,"pending_rows":0,"interval_method":"exact","draws":[{"Coin":[[0.6,0.4]]},{"Coin":[[0.7,0.3]]}]}
func (a *DrawsAnswer) Write(ctx context.Context, w io.Writer) error {
	head := append(openObject(a), `,"draws":[`...)
	if _, err := w.Write(head); err != nil {
		return err
	}
	perDraw := int64(len(a.Nodes))
	tables := int64(a.Count) * perDraw
	perPiece := max(1, pieceCells*perDraw/CellsOf(a.Network, a.Nodes))
	pieces := (tables + perPiece - 1) / perPiece
	err := output.WriteInOrder(ctx, w, pieces, func(index int64, dst []byte) ([]byte, error) {
		return a.appendTables(dst, index*perPiece, min((index+1)*perPiece, tables)), nil
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, "]}")
	return err
}

// appendTables writes a run of tables, which are numbered through all draws.
func (a *DrawsAnswer) appendTables(dst []byte, from, to int64) []byte {
	labels, perDraw := output.JSONLabels(a.Network), int64(len(a.Nodes))
	var table []float64
	for at := from; at < to; at++ {
		draw, position := int(at/perDraw), int(at%perDraw)
		if position == 0 && draw > 0 {
			dst = append(dst, ',')
		}
		node := a.Nodes[position]
		table = model.Resized(table, a.Network.TableSize(node))
		a.Draw(draw, node, table)
		dst = appendKey(dst, position, labels.Nodes[node])
		dst = append(dst, '[')
		dst = appendRows(dst, table, a.Network.Arity(node))
		dst = append(dst, ']')
		if position == len(a.Nodes)-1 {
			dst = append(dst, '}')
		}
	}
	return dst
}
