package api

import "github.com/bayesd/bayesd/internal/api/wire"

func getGraph(c *call, params *wire.GraphParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return asJSON(c.service.Graph(c.ctx, p, params))
}
