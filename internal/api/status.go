package api

import (
	openapi "github.com/bayesd/bayesd/api"
	"github.com/bayesd/bayesd/internal/api/wire"
)

var healthy = wire.Encode(wire.Status{Status: "ok"})

func health(*call) (reply, error) { return whole(healthy), nil }

func readiness(c *call) (reply, error) { return asJSON(c.service.Readiness()) }

func description(*call) (reply, error) {
	r := whole(openapi.Document)
	r.media = "application/yaml"
	return r, nil
}

func listLimits(c *call) (reply, error) { return asJSON(c.service.Limits.List(), nil) }
