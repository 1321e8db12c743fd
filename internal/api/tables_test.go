package api

import (
	"fmt"
	"math"
	"net/http"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
)

func TestAppendRowsReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, rows := rapid.IntRange(1, 3).Draw(t, "width"), rapid.IntRange(1, 6).Draw(t, "rows")
		cells := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 1.0 / 3, math.NaN()}), width*rows, width*rows).Draw(t, "cells")
		var got [][]*float64
		if err := json.Unmarshal(append(appendRows([]byte("["), cells, width), ']'), &got); err != nil || len(got) != rows {
			t.Fatalf("got %v, %v", got, err)
		}
		for i, want := range cells {
			row := got[i/width]
			if null := row == nil || row[i%width] == nil; null != math.IsNaN(want) || !null && *row[i%width] != want {
				t.Fatalf("cell %d differs in %s", i, appendRows(nil, cells, width))
			}
		}
	})
}

// withWide creates a model in which the node C has size³ cells, and gives it rows.
func (s *site) withWide(size, rows int) *site {
	states := make([]string, size)
	for i := range states {
		states[i] = fmt.Sprint("s", i)
	}
	s.ok("POST /v1/models", fmt.Sprintf(`{"name":"wide","nodes":[{"name":"A","states":%[1]s},{"name":"C","states":%[1]s,"parents":["A","B"]},
		{"name":"B","states":%[1]s}]}`, encode(states)))
	s.ok("POST /v1/models/wide/samples", string(s.ok("POST /v1/models/wide/simulate", fmt.Sprintf(`{"rows":%d,"seed":1}`, rows), "Accept", mediaCSV).body))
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
	p, _ := s.Store.Get("wide")
	for node, data := range codec.Backup(p.Model).Data.Nodes {
		got := answer.Tables[data.Name]
		if !reflect.DeepEqual(got.Counts, data.Counts) || !reflect.DeepEqual(got.Probabilities, model.TableOf(p.Table(node), 27)) {
			t.Errorf("the table of %s differs", data.Name)
		}
	}
}

func TestDrawsOfManyPiecesAreWhole(t *testing.T) {
	s := newSite(t).withWide(20, 100)
	answer := decoded[struct {
		Draws []map[string]model.Table `json:"draws"`
	}](s.ok("POST /v1/models/wide/draws", `{"count":3,"seed":5}`))
	p, _ := s.Store.Get("wide")
	drawer, err := uncertainty.NewSampler(t.Context(), s.Engine, p, 5)
	if err != nil || len(answer.Draws) != 3 {
		t.Fatalf("%d draws, %v", len(answer.Draws), err)
	}
	for index, draw := range answer.Draws {
		for node, name := range p.Network.NodeNames() {
			want := make([]float64, p.Network.TableSize(node))
			if drawer.Draw(index, node, want); !reflect.DeepEqual(draw[name], model.TableOf(want, 20)) {
				t.Errorf("draw %d of %s differs", index, name)
			}
		}
	}
}

func BenchmarkTables(b *testing.B) {
	benchmarkRequest(b, newSite(b).withWide(80, 200000), http.MethodGet, "/v1/models/wide/tables", "")
}
