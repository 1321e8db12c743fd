package api

import (
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
	"github.com/bayesd/bayesd/internal/structure"
)

type structureParams struct {
	columnParams
	Name              string   `query:"name"`
	Algorithm         string   `query:"algorithm"`
	Score             string   `query:"score"`
	ESS               *float64 `query:"ess" validate:"omitnil,gt=0"`
	MaxParents        *int     `query:"max_parents" validate:"omitnil,gte=0"`
	Order             []string `query:"order"`
	Class             string   `query:"class"`
	Seed              uint64   `query:"seed"`
	Require           []string `query:"require"`
	Forbid            []string `query:"forbid"`
	EdgeProbabilities bool     `query:"edge_probabilities"`
	Bin               []string `query:"bin"`
	Case              string   `query:"case" validate:"omitempty,oneof=fold keep"`
}

func findStructure(c *call, params *structureParams) (reply, error) {
	if params.Name != "" && c.claim == nil { // with a key, the model may be the work of this request's own job
		if err := c.CheckVacant(params.Name); err != nil {
			return reply{}, err
		}
	}
	bins, err := parseBins(params.Bin)
	if err != nil {
		return reply{}, err
	}
	source, err := c.rows(params.Sheet)
	if err != nil {
		return reply{}, err
	}
	search := service.Search{Name: params.Name}
	search.Nodes, search.Rows, search.Summary, err = discover.Read(c.ctx, source, discover.Options{
		Weight: params.Weight, Ignore: params.Ignore, Bins: bins, Case: params.Case,
		Limits: c.Limits.Model(), MaxCells: int64(c.Limits.StructureCells),
	})
	if err != nil {
		return reply{}, err
	}
	if search.Options, err = params.options(search.Nodes); err != nil {
		return reply{}, err
	}
	return c.runJob(search.Summary.IgnoredColumns, func() (job.Job, error) { return c.StartSearch(c.ctx, search) })
}

func parseBins(texts []string) (map[string]int, error) {
	bins := map[string]int{}
	for _, text := range texts {
		colon := strings.LastIndexByte(text, ':')
		count, err := strconv.Atoi(text[colon+1:])
		if colon < 1 || err != nil || count < 2 {
			return nil, model.Errorf(model.Invalid, `"bin" is %s, but must be a column and a number of bins from 2 on, as in "Age:4"`, model.Quote(text))
		}
		if bins[text[:colon]] != 0 {
			return nil, model.Errorf(model.Invalid, `"bin" names the column %s twice; name it once`, model.Quote(text[:colon]))
		}
		bins[text[:colon]] = count
	}
	return bins, nil
}

func (p *structureParams) options(nodes *model.Network) (options structure.Options, err error) {
	options = structure.Options{
		Algorithm: p.Algorithm, Score: p.Score, ESS: valueOr(p.ESS, 1), MaxParents: valueOr(p.MaxParents, -1),
		Class: -1, Seed: p.Seed, EdgeProbabilities: p.EdgeProbabilities,
	}
	if p.Class != "" {
		if options.Class, err = nodes.NodeNamed(p.Class); err != nil {
			return options, err
		}
	}
	if options.Order, err = nodesNamed(nodes, "order", p.Order); err != nil {
		return options, err
	}
	if options.Require, err = parseEdges(nodes, "require", p.Require); err != nil {
		return options, err
	}
	options.Forbid, err = parseEdges(nodes, "forbid", p.Forbid)
	return options, err
}

func parseEdges(nodes *model.Network, param string, texts []string) ([]graph.Edge, error) {
	var edges []graph.Edge
	for _, text := range texts {
		edge, err := parseEdge(nodes, param, text)
		if err != nil {
			return nil, err
		}
		edges = append(edges, edge)
	}
	return edges, nil
}

// parseEdge reads "A->B". A name may hold an arrow too, so the first few are each tried as the separator.
func parseEdge(nodes *model.Network, param, text string) (edge graph.Edge, err error) {
	const arrow, mostArrows = "->", 8
	err = model.Errorf(model.Invalid, `%q is %s, but must be an arrow between two columns, as in "A->B"`, param, model.Quote(text))
	parts := strings.SplitN(text, arrow, mostArrows+1)
	for at := 1; at < len(parts); at++ {
		if edge.From, err = nodes.NodeNamed(strings.Join(parts[:at], arrow)); err != nil {
			continue
		}
		if edge.To, err = nodes.NodeNamed(strings.Join(parts[at:], arrow)); err == nil {
			break
		}
	}
	return edge, err
}
