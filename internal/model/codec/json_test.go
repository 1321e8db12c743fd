package codec_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestWriteJSONWritesWhatTheLibraryDoes(t *testing.T) {
	for seed := range 50 {
		shape := nettest.Shape{Nodes: 1 + 4*seed, FewestStates: 1, MostStates: 5, MostParents: 3, Zeros: 0.3}
		document := codec.Document{Name: "0", Definition: shape.Definition(nettest.Random(seed))}
		first := &document.Nodes[0]
		first.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Table: model.Table{{1e21, -2.5}, {}, nil}}}
		counted := codec.NodeData{Counts: first.Table, ExpectedCounts: model.Table{}}
		document.Data = &codec.Data{Nodes: []codec.NodeData{{Name: "10"}, counted}}
		want, err := json.Marshal(&document)
		testkit.Must(t, err)
		var got bytes.Buffer
		testkit.Must(t, codec.WriteJSON(&got, &document))
		if !bytes.Equal(got.Bytes(), want) {
			t.Fatalf("seed %d:\n got %s\nwant %s", seed, &got, want)
		}

		reader, closed := io.Pipe()
		reader.Close()
		if err := codec.WriteJSON(closed, &document); !errors.Is(err, io.ErrClosedPipe) {
			t.Fatalf("seed %d: writing to a closed pipe gave %v", seed, err)
		}
	}
}
