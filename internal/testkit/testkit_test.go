package testkit

import (
	"net"
	"testing"
)

func TestAFreeAddressIsGivenOnceAndCanBeListenedOn(t *testing.T) {
	given := map[string]bool{}
	for range 400 { // enough for two to be equal, if ports were drawn at random
		address := FreeAddress(t)
		if given[address] {
			t.Fatalf("%s was given twice", address)
		}
		given[address] = true
		listener, err := net.Listen("tcp", address)
		Must(t, err)
		Must(t, listener.Close())
	}
}
