package budget

import "testing"

func TestCoverHoldsTheLargestSize(t *testing.T) {
	pool := NewPool(Limits{Bytes: 1000})
	ctx, account := pool.Open(t.Context(), Request)
	defer account.Close()
	var memory Reservation
	for _, step := range []struct{ size, held int64 }{{300, 300}, {100, 300}, {2000, 300}, {900, 900}} {
		err := memory.Cover(ctx, FreeBytes+step.size)
		held := pool.Stats().ReservedBytes
		if held != step.held || (err != nil) != (step.size > held) {
			t.Errorf("covering %d holds %d, with the error %v", step.size, held, err)
		}
	}
}
