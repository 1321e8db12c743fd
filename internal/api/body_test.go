package api

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

func gzipped(text string, level int) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, level)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// upload is a request whose body the test sends by hand.
type upload struct {
	net.Conn
	t testing.TB
}

func (s *site) dial() upload {
	s.t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = connection.Close() })
	_ = connection.SetDeadline(time.Now().Add(time.Minute))
	return upload{connection, s.t}
}

func (s *site) beginUpload(path string, length int, headers ...string) upload {
	s.t.Helper()
	head := append([]string{"POST " + path + " HTTP/1.1", "Host: localhost", "Content-Type: text/csv",
		fmt.Sprint("Content-Length: ", length)}, headers...)
	return s.dial().send(strings.Join(head, "\r\n") + "\r\n\r\n")
}

func (u upload) send(text string) upload {
	u.t.Helper()
	if _, err := io.WriteString(u, text); err != nil {
		u.t.Fatal(err)
	}
	return u
}

func (u upload) answer() response {
	u.t.Helper()
	answer, err := http.ReadResponse(bufio.NewReader(u), nil)
	if err != nil {
		u.t.Fatal(err)
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		u.t.Fatal(err)
	}
	return response{u.t, "an upload", answer.StatusCode, answer.Header, body}
}

func TestLimitsApplyToDecompressedBytes(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) {
		l.UploadBytes, l.DocumentBytes, l.RequestBytes = 6005, 1000,
			100
	}).withModels()
	for _, c := range []struct{ line, fits, flag string }{
		{"POST " + coin + "/samples", flips(1000), "--max-upload-bytes"},
		{"PATCH " + coin, fmt.Sprintf("%-1000s", `{"strength":1}`), "--max-document-bytes"},
		{"POST " + coin + "/query", fmt.Sprintf("%-100s", "{}"), "--max-request-bytes"},
	} {
		s.ok(c.line, c.fits)
		s.ok(c.line, gzipped(c.fits, gzip.BestSpeed), "Content-Encoding", "gzip")
		s.do(c.line, c.fits+"\n").refused(model.TooLarge, c.flag)
		s.do(c.line, gzipped(c.fits+"\n", gzip.BestSpeed), "Content-Encoding", "gzip").refused(model.TooLarge, c.flag)
	}
	s.do("POST "+coin+"/samples", flips(1), "Content-Encoding", "br").refused(model.UnsupportedMediaType)
	s.do("POST "+coin+"/query", "{}", "Content-Encoding", "gzip").refused(model.Malformed)
	s.expectRows(coin, 2000)
}

func TestARefusedBodyIsReadToItsEnd(t *testing.T) {
	s, body := newSite(t, tokens("full", "")).withModels("Authorization", "Bearer full"), "Coin\nedge\n"+flips(3<<20)
	s.beginUpload(coin+"/samples", len(body)).send(body).answer().refused(model.Unauthorized)
	s.beginUpload("/nowhere", len(body)).send(body).answer().refused(model.NotFound)
	s.beginUpload(coin+"/query", len(body), "Authorization: Bearer full").send(body).answer().refused(model.TooLarge)
	s.beginUpload(coin+"/samples", len(body), "Authorization: Bearer full").send(body).answer().refused(model.UnknownState)
}

func TestABodyThatIsNotOnItsWayIsNotAwaited(t *testing.T) {
	s := newSite(t).withModels()
	s.beginUpload("/v1/models/absent/samples", 1000, "Expect: 100-continue").answer().refused(model.NotFound)
	s.beginUpload(coin+"/samples", 1<<50).answer().refused(model.TooLarge)
}

func TestAClientThatLeavesInMidBodyChangesNothing(t *testing.T) {
	s, part := newSite(t).withModels(), flips(100000)
	u := s.beginUpload(coin+"/samples", 2*len(part), "Idempotency-Key: k").send(part)
	_ = u.Conn.(*net.TCPConn).CloseWrite()
	u.answer().refused(model.Malformed, "broke off")
	s.expectRows(coin, 0)
	s.ok("POST "+coin+"/samples", flips(1), "Idempotency-Key", "k")
}

func TestAStalledUploadIsDroppedAndASlowOneIsNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(l *service.Limits, _ *Options) { l.StallSeconds = 2 }).withModels()
	stalled := s.beginUpload(coin+"/samples", 1000).send(flips(3))
	slow := s.beginUpload(coin+"/samples", len(flips(25))).send("Coin\n")
	for range 25 {
		time.Sleep(100 * time.Millisecond)
		slow.send("heads\n")
	}
	slow.answer().holds(`"rows":25`)
	stalled.answer().refused(model.Malformed, "stalled")
	s.expectRows(coin, 25)
}

func TestLargeTransfersAreBusyWhileSmallOnesGoOn(t *testing.T) {
	s, large := newSite(t, func(l *service.Limits, _ *Options) { l.Transfers = 1 }).withModels(), flips(smallBody)
	holder := s.beginUpload(coin+"/samples", len(large), "Expect: 100-continue")
	if got := holder.answer().status; got != http.StatusContinue { // sent at the first read, so it has the transfer
		t.Fatalf("got %d", got)
	}
	refusal := s.do("POST "+coin+"/samples", large)
	if refusal.refused(model.Busy); refusal.header.Get("Retry-After") == "" {
		t.Error("busy lacks Retry-After")
	}
	s.do("POST "+coin+"/simulate", `{"rows":100000}`).refused(model.Busy)
	s.ok("POST "+coin+"/samples", flips(1))
	s.ok("POST "+coin+"/query", "")
	s.ok("POST "+coin+"/simulate", `{"rows":10}`)
	holder.send(large).answer().holds(fmt.Sprint(`"rows":`, smallBody))
	s.ok("POST "+coin+"/samples", large)
}
