package api

func listJobs(c *call) (reply, error) { return asJSON(c.service.Jobs(c.ctx)) }

func getJob(c *call) (reply, error) {
	return asJSON(c.service.Job(c.ctx, c.terms, c.request.PathValue("id")))
}

func cancelJob(c *call) (reply, error) {
	return asReceipt(c.service.CancelJob(c.ctx, c.terms, c.request.PathValue("id")))
}
