package pgtest

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bayesd/bayesd/internal/testkit"
)

// Fault is what a Proxy does with one message from a client.
type Fault int

// The faults. After any but Pass, the connection carries nothing more.
const (
	Pass        Fault = iota
	LoseRequest       // the connection breaks before the server has the message
	LoseAnswer        // it breaks once the server has answered
	Hang              // it stays open, and silent
)

// Proxy stands between clients and a Server, as a network that can fail.
type Proxy struct {
	server   *Server
	listener net.Listener
	decide   atomic.Pointer[func(message []byte) Fault]
}

// NewProxy returns a proxy that passes everything, until its test ends.
func (s *Server) NewProxy(t testing.TB) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{server: s, listener: listener}
	p.Heal()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p
}

// Through returns the URL that reaches one of the server's databases by way of the proxy.
func (p *Proxy) Through(url string) string {
	return strings.Replace(url, p.server.Address, p.listener.Addr().String(), 1)
}

// Inject lets decide, which is called concurrently, choose the fate of each message.
func (p *Proxy) Inject(decide func(message []byte) Fault) { p.decide.Store(&decide) }

// Heal passes every further message.
func (p *Proxy) Heal() { p.Inject(func([]byte) Fault { return Pass }) }

func (p *Proxy) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.server.Address)
	if err != nil {
		return
	}
	var answers sync.WaitGroup
	defer answers.Wait()
	defer server.Close()
	var deaf atomic.Bool
	answers.Go(func() {
		defer client.Close()
		forward(client, server, func([]byte) bool { return !deaf.Load() })
	})
	forward(server, client, func(message []byte) bool {
		fault := (*p.decide.Load())(message)
		if fault == Hang {
			_, _ = io.Copy(io.Discard, client) // until the client gives up
		}
		deaf.Store(deaf.Load() || fault == LoseAnswer)
		return fault == Pass || fault == LoseAnswer
	})
}

// forward copies until either side closes, or pass refuses what was read.
func forward(to, from net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
