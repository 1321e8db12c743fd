package api

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/bayesd/bayesd/internal/testkit"
)

func TestJoinedWritesArriveWholeAndInOrder(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.Must(t, err)
	defer listener.Close()
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	testkit.Must(t, err)
	defer client.Close()
	accepted, err := Listener{listener}.Accept()
	testkit.Must(t, err)
	received := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(client) // a failure shows as missing bytes
		received <- all
	}()
	var want []byte
	for _, sizes := range [][]int{{}, {100}, {httpBuffer, 1}, {httpBuffer, 1 << 20, 7}, {httpBuffer + 1, 5}} {
		testkit.Must(t, accepted.(*connection).join(func() error {
			for i, size := range sizes {
				part := bytes.Repeat([]byte{byte(size + i)}, size)
				want = append(want, part...)
				if n, err := accepted.Write(part); n != size || err != nil {
					t.Errorf("wrote %d of %d bytes: %v", n, size, err)
				}
				clear(part) // as a buffer is reused
			}
			return nil
		}))
	}
	testkit.Must(t, accepted.Close())
	if got := <-received; !bytes.Equal(got, want) {
		t.Errorf("%d bytes arrived, which are not the %d sent", len(got), len(want))
	}
}
