package api

import "github.com/bayesd/bayesd/internal/api/wire"

func addSamples(c *call, params *wire.SamplesParams) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Learn(c.ctx, c.terms, p, c.rows(), params))
}

func retractSamples(c *call, params *wire.BatchParams) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Retract(c.ctx, c.terms, p, c.rows(), params))
}

func forgetSamples(c *call) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Forget(c.ctx, c.terms, p))
}

func fit(c *call) (reply, error) {
	p, request, err := readChange[wire.FitRequest](c, c.document)
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Fit(c.ctx, c.terms, p, request))
}
