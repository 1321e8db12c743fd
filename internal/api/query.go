package api

import "github.com/bayesd/bayesd/internal/api/wire"

func query(c *call) (reply, error) {
	p, request, err := readQuestion[wire.QueryRequest](c)
	if err != nil {
		return reply{}, err
	}
	return c.asPage(c.service.Query(c.ctx, p, request, &c.room))
}

func mpe(c *call) (reply, error) {
	p, request, err := readQuestion[wire.MPERequest](c)
	if err != nil {
		return reply{}, err
	}
	return asJSON(c.service.MPE(c.ctx, p, request))
}
