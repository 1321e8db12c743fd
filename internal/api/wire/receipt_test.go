package wire

import (
	"testing"
)

func TestAReceiptOfTheFirstReleaseOpens(t *testing.T) {
	r, err := OpenReceipt([]byte(`{"format":1,"reply":{"status":201,"stamp":{"version":3,"pending_rows":2},` +
		`"location":"/x","ignored":["id"],"body":{"a":1}}}`))
	if err != nil || r.Status != 201 || r.Stamp != (Stamp{3, 2, nil}) {
		t.Fatalf("got %+v, %v", r, err)
	}
	if r.Location != "/x" || r.Ignored[0] != "id" || string(r.Body) != `{"a":1}` || !r.Repeated {
		t.Errorf("got %+v", r)
	}
}
