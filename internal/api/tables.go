package api

import "github.com/bayesd/bayesd/internal/api/wire"

func tables(c *call, params *wire.TablesParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return c.asPage(c.service.Tables(c.ctx, p, params))
}
