package faults

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func writePEM(t *testing.T, kind string, der []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file.pem")
	testkit.Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return path
}

func TestWithTLSNothingIsServedWithoutIt(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate of 127.0.0.1, and a client that trusts it
	defer donor.Close()
	der, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	certificate, key := writePEM(t, "CERTIFICATE", donor.Certificate().Raw), writePEM(t, "PRIVATE KEY", der)
	refusal(t, "--tls-key", "--db", "memory", "--tls-cert", certificate)
	refusal(t, "--tls-key", "--db", "memory", "--tls-cert", key, "--tls-key", certificate)

	address := testkit.FreeAddress(t)
	server := exec.CommandContext(t.Context(), servertest.Binary(t), "--listen", address, "--db", "memory")
	server.Env = []string{"BAYESD_TLS_CERT=" + certificate, "BAYESD_TLS_KEY=" + key}
	testkit.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	serves := func(scheme string) bool {
		response, err := donor.Client().Get(scheme + "://" + address + "/v1/models")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	testkit.Eventually(t, "HTTPS is served", func() bool { return serves("https") })
	if serves("http") {
		t.Error("plain HTTP is served")
	}
	outdated := donor.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	outdated.MinVersion, outdated.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if conn, err := tls.Dial("tcp", address, outdated); err == nil {
		_ = conn.Close()
		t.Error("TLS 1.1 is served")
	}
}
