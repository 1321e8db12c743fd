package api

import (
	"io"
	"math/rand/v2"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
)

type simulateRequest struct {
	Rows *whole  `json:"rows" validate:"required,gte=0"`
	Seed *uint64 `json:"seed"`
	Hide float64 `json:"hide" validate:"gte=0,lte=1"`
	given
}

func simulate(c *call) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	request := simulateRequest{given: newGiven(p.Network)}
	if err := readRequest(c, &request); err != nil {
		return reply{}, err
	}
	if err := checkLimit("rows", int64(*request.Rows), c.Limits.SimulatedRows, "--max-simulated-rows"); err != nil {
		return reply{}, err
	}
	simulator, err := p.Simulator(c.ctx, c.Engine, request.evidence(), request.Hide, valueOr(request.Seed, rand.Uint64()))
	if err != nil {
		return reply{}, err
	}
	c.cleanup = simulator.Close
	return reply{media: c.media, stream: func(w io.Writer) error {
		return dataset.WriteRows(c.ctx, w, formatOf[c.media], p.Network, int64(*request.Rows), simulator.Fill)
	}}, nil
}

type drawsRequest struct {
	Count *whole   `json:"count" validate:"omitnil,gte=1"`
	Seed  *uint64  `json:"seed"`
	Nodes nodeList `json:"nodes" validate:"-"`
}

func draws(c *call) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	request := drawsRequest{Nodes: nodeList{network: p.Network, field: "nodes"}}
	if err := readRequest(c, &request); err != nil {
		return reply{}, err
	}
	count := int64(request.Count.or(1))
	if err := checkLimit("count", count, c.Limits.Draws, "--max-draws"); err != nil {
		return reply{}, err
	}
	drawer, err := uncertainty.NewSampler(c.ctx, c.Engine, p, valueOr(request.Seed, rand.Uint64()))
	if err != nil {
		return reply{}, err
	}
	pieces, piece := drawPieces(drawer, p.Network, request.Nodes.orAll(), count)
	return reply{stream: func(w io.Writer) error {
		return enclose(w, append(c.stamp.open(nil), `,"draws":[`...), func() ([]byte, error) {
			return []byte("]}"), dataset.WriteInOrder(c.ctx, w, pieces, piece)
		})
	}}, nil
}

// drawPieces splits all tables of all draws into runs of about pieceCells numbers.
func drawPieces(drawer *uncertainty.Sampler, network *model.Network, nodes []int, count int64) (int64, func(int64, []byte) ([]byte, error)) {
	labels, perDraw := dataset.JSONLabels(network), int64(len(nodes))
	total, perPiece := count*perDraw, max(1, pieceCells*perDraw/int64(cellsOf(network, nodes)))
	return (total + perPiece - 1) / perPiece, func(index int64, dst []byte) ([]byte, error) {
		var table []float64
		for at := index * perPiece; at < min((index+1)*perPiece, total); at++ {
			draw, position := int(at/perDraw), int(at%perDraw)
			if position == 0 && draw > 0 {
				dst = append(dst, ',')
			}
			node := nodes[position]
			table = model.Resized(table, network.TableSize(node))
			drawer.Draw(draw, node, table)
			dst = append(append(append(dst, separator('{', position)), labels.Nodes[node]...), ":["...)
			dst = append(appendRows(dst, table, network.Arity(node)), ']')
			if position == len(nodes)-1 {
				dst = append(dst, '}')
			}
		}
		return dst, nil
	}
}

// enclose writes head, lets middle write, and writes the tail that middle returns.
func enclose(w io.Writer, head []byte, middle func() (tail []byte, err error)) error {
	if _, err := w.Write(head); err != nil {
		return err
	}
	tail, err := middle()
	if err != nil {
		return err
	}
	_, err = w.Write(tail)
	return err
}
