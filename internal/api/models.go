package api

import (
	"mime"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/service"
)

func listModels(c *call) (reply, error) { return asJSON(c.service.Models(), nil) }

func createModel(c *call, params *wire.CreateParams) (reply, error) {
	_, media, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")) // only its charset matters
	file := service.File{Read: c.document, Charset: media["charset"]}
	return asReceipt(c.service.Create(c.ctx, c.terms, params, file))
}

func getModel(c *call) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return reply{Receipt: wire.Receipt{Model: new(c.service.Describe(p))}}, nil
}

func patchModel(c *call) (reply, error) {
	p, request, err := readChange[wire.Patch](c, c.document)
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Patch(c.ctx, c.terms, p, request))
}

func deleteModel(c *call) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Delete(c.ctx, c.terms, p))
}

func copyModel(c *call, params *wire.ReplaceParams) (reply, error) {
	p, request, err := readChange[wire.CopyRequest](c, c.small)
	if err != nil {
		return reply{}, err
	}
	return asReceipt(c.service.Copy(c.ctx, c.terms, p, request, params))
}

func exportModel(c *call, params *wire.ExportParams) (reply, error) {
	p, err := c.find()
	if err != nil {
		return reply{}, err
	}
	return c.asStream(c.service.Export(c.ctx, p, params))
}
