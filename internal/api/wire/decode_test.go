package wire

import (
	"context"
	"errors"
	"testing"
)

func TestReadingADefinitionEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var document Model
	err := Decode(ctx, []byte(`{"nodes": [{"name": "A"}, {"name": "B"}]}`), &document, 10)
	if !errors.Is(err, context.Canceled) || len(document.Nodes) > 1 {
		t.Errorf("got %v, and the nodes %v", err, document.Nodes)
	}
}
