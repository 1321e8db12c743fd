//go:build unix

package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// beginUpload returns once the server reads the body, of which the last row is still to be sent.
func beginUpload(t *testing.T, s *servertest.Server) (finish func() (status int)) {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	testkit.Must(t, conn.SetDeadline(time.Now().Add(patience)))
	answers := bufio.NewReader(conn)
	exchange := func(text string) int {
		_, err := io.WriteString(conn, text)
		testkit.Must(t, err)
		response, err := http.ReadResponse(answers, nil)
		testkit.Must(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	const lastRow = "a\n"
	head := fmt.Sprintf("POST %s/samples HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n"+
		"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n",
		modelURL, len(oneRow+lastRow))
	if status := exchange(head + oneRow); status != http.StatusContinue {
		t.Fatalf("the upload began with %d", status)
	}
	return func() int { return exchange(lastRow) }
}

func TestSIGTERMLetsAnUploadFinish(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{Args: []string{"--shutdown-timeout", patience.String()}})
	s.Do(create(coin))
	finish := beginUpload(t, s)
	testkit.Must(t, s.Process().Signal(syscall.SIGTERM))
	testkit.Eventually(t, "new requests are refused", func() bool { _, err := s.Try(get("/healthz")); return err != nil })
	if status := finish(); status != http.StatusOK {
		t.Errorf("the upload ended with %d", status)
	}
	s.Restart()
	wantRowsOfA(t, s, 2)
}

func TestAnUploadThatOutlastsTheShutdownChangesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{Args: []string{"--shutdown-timeout", "100ms"}})
	s.Do(create(coin))
	beginUpload(t, s)
	if code := s.Stop(); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
	s.Restart()
	wantRowsOfA(t, s, 0)
}
