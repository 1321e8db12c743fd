package api

import "github.com/bayesd/bayesd/internal/api/wire"

func tables(c *call, params *wire.TablesParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	if c.media == mediaCSV {
		return c.asStream(c.service.TableAsCSV(c.ctx, p, params))
	}
	return c.asPage(c.service.Tables(c.ctx, p, params))
}
