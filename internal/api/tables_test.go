package api

import (
	"fmt"
	"net/http"
	"reflect"
	"testing"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
)

// withWide creates a model in which the node C has size³ cells, and gives it rows.
func (s *site) withWide(size, rows int) *site {
	states := make([]string, size)
	for i := range states {
		states[i] = fmt.Sprint("s", i)
	}
	s.ok("POST /v1/models", fmt.Sprintf(`{"name":"wide","nodes":[{"name":"A","states":%[1]s},
		{"name":"C","states":%[1]s,"parents":["A","B"]},{"name":"B","states":%[1]s}]}`, wire.Encode(states)))
	drawn := s.ok("POST /v1/models/wide/simulate", fmt.Sprintf(`{"rows":%d,"seed":1}`, rows), "Accept", mediaCSV)
	s.ok("POST /v1/models/wide/samples", string(drawn.body))
	return s
}

func TestTablesOfManyPiecesAreWhole(t *testing.T) {
	s := newSite(t).withWide(27, 2000)
	answer := decoded[struct {
		Tables map[string]struct {
			Counts        model.Table `json:"counts"`
			Probabilities model.Table `json:"probabilities"`
		} `json:"tables"`
	}](s.ok("GET /v1/models/wide/tables", ""))
	p, _ := s.service.Snapshot(t.Context(), "wide", 0)
	for node, data := range codec.Backup(p.Model).Data.Nodes {
		got := answer.Tables[data.Name]
		if !reflect.DeepEqual(got.Counts, data.Counts) ||
			!reflect.DeepEqual(got.Probabilities, model.TableOf(p.Table(node), 27)) {
			t.Errorf("the table of %s differs", data.Name)
		}
	}
}

func BenchmarkTables(b *testing.B) {
	benchmarkRequest(b, newSite(b).withWide(80, 200000), http.MethodGet, "/v1/models/wide/tables", "")
}
