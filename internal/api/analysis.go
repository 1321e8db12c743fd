package api

import "github.com/bayesd/bayesd/internal/api/wire"

func explain(c *call) (reply, error) {
	p, request, err := readQuestion[wire.ExplainRequest](c)
	if err != nil {
		return reply{}, err
	}
	return asJSON(c.service.Explain(c.ctx, p, request))
}

func sensitivity(c *call) (reply, error) {
	p, request, err := readQuestion[wire.SensitivityRequest](c)
	if err != nil {
		return reply{}, err
	}
	return asJSON(c.service.Sensitivity(c.ctx, p, request))
}

func decide(c *call) (reply, error) {
	p, request, err := readQuestion[wire.DecideRequest](c)
	if err != nil {
		return reply{}, err
	}
	return asJSON(c.service.Decide(c.ctx, p, request))
}
