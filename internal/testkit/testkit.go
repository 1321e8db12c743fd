// Package testkit has the assertions and helpers that the tests of several packages share.
package testkit

import (
	"math"
	"net"
	"slices"
	"testing"
	"time"
)

// Close stops the test unless the numbers agree, absolutely up to 1 and relatively above.
func Close(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(x, y float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance*max(1, math.Abs(y)) && !math.IsInf(y, 0)
	}) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually stops the test unless a condition comes to hold within a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// FreeAddress returns a loopback host and port that nothing listens on. A connection to it stays open until the test
// ends: so the system gives the port to nobody else, while a server that names it (with SO_REUSEADDR) can still listen.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	accepted, err := listener.Accept()
	Must(t, err)
	t.Cleanup(func() { _ = accepted.Close() })
	return listener.Addr().String()
}
