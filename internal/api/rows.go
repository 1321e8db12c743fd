package api

import "github.com/bayesd/bayesd/internal/api/wire"

func predict(c *call, params *wire.PredictParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Predict(c.ctx, p, c.rows(), params, formatOf[c.media]))
}

func impute(c *call, params *wire.ResultParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Impute(c.ctx, p, c.rows(), params, formatOf[c.media]))
}

func score(c *call, params *wire.ScoreParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Score(c.ctx, p, c.rows(), params, formatOf[c.media]))
}

func evaluate(c *call, params *wire.EvaluateParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	answer, err := c.service.Evaluate(c.ctx, p, c.rows(), params)
	if err != nil {
		return reply{}, err
	}
	r, err := asJSON(answer, nil)
	r.Ignored = answer.IgnoredColumns
	return r, err
}
