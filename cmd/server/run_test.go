package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
)

// tlsFlags writes the certificate that net/http/httptest uses, and returns a client that trusts it.
func tlsFlags(t *testing.T) ([]string, *http.Client) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "both.pem")
	both := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	both = append(both, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	trusting := donor.Client().Transport.(*http.Transport).TLSClientConfig
	transport := &http.Transport{TLSClientConfig: trusting, ExpectContinueTimeout: time.Minute}
	return []string{"--tls-cert", path, "--tls-key", path}, &http.Client{Transport: transport}
}

func TestShutdownLetsAnUploadOverTLSFinish(t *testing.T) {
	flags, client := tlsFlags(t)
	address := testkit.FreeAddress(t)
	settings, err := parse(append(flags, "--listen", address, "--db", "memory", "--demo")...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- run(ctx, settings, slog.New(slog.DiscardHandler)) }()
	awaitReadiness := func(want bool) {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			answer, err := client.Get("https://" + address + "/readyz")
			if ready := err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK; ready == want {
				return
			}
		}
		t.Errorf("readiness never became %v", want)
	}
	awaitReadiness(true)

	body, rows := io.Pipe()
	trace := &httptrace.ClientTrace{Got100Continue: func() {
		go func() {
			stop()
			awaitReadiness(false)
			_, err := io.WriteString(rows, "Face\n6\n")
			rows.CloseWithError(err)
		}()
	}}
	traced := httptrace.WithClientTrace(t.Context(), trace)
	request, _ := http.NewRequestWithContext(traced, http.MethodPost, "https://"+address+"/v1/models/die/samples", body)
	request.Header = http.Header{"Content-Type": {"text/csv"}, "Expect": {"100-continue"}}
	answer, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if receipt, _ := io.ReadAll(answer.Body); !strings.Contains(string(receipt), `"rows":1`) {
		t.Errorf("got %d %s", answer.StatusCode, receipt)
	}
	client.CloseIdleConnections()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
