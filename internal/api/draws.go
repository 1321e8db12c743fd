package api

import "github.com/bayesd/bayesd/internal/api/wire"

func simulate(c *call) (reply, error) {
	p, request, err := readQuestion[wire.SimulateRequest](c)
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Simulate(c.ctx, p, request, formatOf[c.media]))
}

func draws(c *call) (reply, error) {
	p, request, err := readNaming[wire.DrawsRequest](c)
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Draws(c.ctx, p, request))
}
