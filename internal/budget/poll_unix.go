//go:build unix

package budget

import (
	"os"
	"sync"
)

// bell is a pipe that is opened on first use, and never closed.
var bell struct {
	sync.Mutex
	reader, writer *os.File
}

// pollNetwork has the runtime look for requests that have arrived. It does so only when a
// thread has nothing to run, and otherwise every 10 to 20 ms; Gosched is not enough, since the
// goroutine stays runnable. So this one waits for a pipe, which only such a look finds ready.
// After a failure, requests are merely found later.
func pollNetwork() {
	if !bell.TryLock() {
		return
	}
	defer bell.Unlock()
	if bell.reader == nil {
		bell.reader, bell.writer, _ = os.Pipe()
	}
	raw, err := bell.reader.SyscallConn()
	if err != nil {
		return
	}
	var signal [1]byte
	written := 0
	_ = raw.Read(func(uintptr) (done bool) {
		if written > 0 {
			return true
		}
		written, _ = bell.writer.Write(signal[:])
		return written == 0
	})
	_, _ = bell.reader.Read(signal[:written])
}
