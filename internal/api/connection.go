package api

import (
	"context"
	"net"
)

// Listener gives connections on which an answer goes out in one system call. net/http sends the first
// 4 KiB of a longer one apart, which wakes the client twice. The server also needs ConnContext.
type Listener struct{ *net.TCPListener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	accepted, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &connection{TCPConn: accepted}, nil
}

type connectionKey struct{}

// ConnContext is for http.Server. It lets a request find its connection.
func ConnContext(ctx context.Context, accepted net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, accepted)
}

// connection can join two writes.
type connection struct {
	*net.TCPConn
	joining bool
	held    []byte
}

// join calls send, and holds its first write back for the second.
func (c *connection) join(send func() error) error {
	c.joining = true
	err := send()
	if err == nil && len(c.held) > 0 {
		_, err = c.Write(nil)
	}
	c.joining, c.held = false, c.held[:0]
	return err
}

func (c *connection) Write(p []byte) (int, error) {
	if !c.joining {
		return c.TCPConn.Write(p)
	}
	if len(c.held) == 0 && len(p) <= httpBuffer {
		c.held = append(c.held, p...)
		return len(p), nil
	}
	both, held := net.Buffers{c.held, p}, len(c.held)
	c.joining, c.held = false, c.held[:0]
	written, err := both.WriteTo(c.TCPConn)
	return max(int(written)-held, 0), err
}

// httpBuffer is the size of net/http's buffer for a connection.
const httpBuffer = 4 << 10
