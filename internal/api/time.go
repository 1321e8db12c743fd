package api

import "github.com/bayesd/bayesd/internal/api/wire"

func forecast(c *call, params *wire.ForecastParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Forecast(c.ctx, p, c.rows(), params, formatOf[c.media]))
}

func unroll(c *call, params *wire.ReplaceParams) (reply, error) {
	p, request, err := readChange[wire.UnrollRequest](c, c.small)
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Unroll(c.ctx, c.terms, p, request, params))
}
