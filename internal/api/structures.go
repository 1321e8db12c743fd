package api

import "github.com/bayesd/bayesd/internal/api/wire"

func findStructure(c *call, params *wire.StructureParams) (reply, error) {
	return asReceipt(c.service.FindStructure(c.ctx, c.terms, c.rows(), params))
}
