package deploy

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const (
	siteHost   = "models.example"
	siteOrigin = "http://" + siteHost
	coin       = `{"name": "coin", "nodes": [{"name": "Side", "states": ["heads", "tails"]}]}`
)

// site is nginx before a server, reached on loopback under the name siteHost.
type site struct {
	t   *testing.T
	url string
}

// startSite runs the committed configuration, with more directives in its location.
func startSite(t *testing.T, directives string, flags ...string) site {
	program := servertest.Tool(t, "nginx", "/usr/sbin/nginx")
	server := servertest.Start(t, servertest.Options{DB: "memory", Args: flags})
	location := strings.NewReplacer("http://127.0.0.1:8080", server.URL, "proxy_redirect", directives+" proxy_redirect").
		Replace(read(t, "nginx.conf"))
	directory, address := t.TempDir(), testkit.FreeAddress(t)
	config := `daemon off; master_process off; pid pid; error_log stderr; events {}
		http {
			access_log off; client_body_temp_path t1; proxy_temp_path t2;
			fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;
			server { listen ` + address + ";\n" + location + "} }"
	testkit.Must(t, os.WriteFile(filepath.Join(directory, "nginx.conf"), []byte(config), 0o600))
	command := exec.CommandContext(t.Context(), program, "-p", directory, "-c", "nginx.conf", "-e", "stderr")
	command.Stderr = t.Output()
	testkit.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
	testkit.Eventually(t, "nginx", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return site{t, "http://" + address + "/bayesd"}
}

// expect sends what a browser does over plain HTTP: an Origin, and no Sec-Fetch-Site.
func (s site) expect(status int, origin, line, body string, headers ...string) servertest.Reply {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	testkit.Must(s.t, err)
	request.Host = siteHost
	request.Header.Set("Origin", origin)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	testkit.Must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s from %s gave %d %s (%v), want %d", line, origin, response.StatusCode, answer, err, status)
	}
	return servertest.Reply{Status: status, Header: response.Header, Body: answer}
}

func TestBehindNginxTheDefaultsAreClosedAndNameTheirFlag(t *testing.T) {
	for flag, directives := range map[string]string{"--allow-origin": "", "--no-auth": "proxy_set_header Host $host;"} {
		refusal := startSite(t, directives).expect(http.StatusForbidden, siteOrigin, "POST /v1/models", coin)
		if !strings.Contains(string(refusal.Body), flag) {
			t.Errorf("%s does not name %s", refusal.Body, flag)
		}
	}
}

func TestBehindNginxUnderAPrefix(t *testing.T) {
	for _, s := range []site{
		startSite(t, "", "--allow-origin", siteOrigin),
		startSite(t, "proxy_set_header Host $host;", "--no-auth"),
	} {
		s.expect(http.StatusOK, siteOrigin, "GET /", "")
		s.expect(http.StatusOK, siteOrigin, "GET /assets/console.js", "")
		s.expect(http.StatusForbidden, "http://other.example", "POST /v1/models", coin)
		created := s.expect(http.StatusCreated, siteOrigin, "POST /v1/models", coin)
		if location := created.Header.Get("Location"); !strings.HasSuffix(location, "/bayesd/v1/models/coin") {
			t.Errorf("the model is said to be at %s", location)
		}
		rows := "Side\n" + strings.Repeat("heads\n", 500_000)
		receipt := s.expect(http.StatusOK, siteOrigin, "POST /v1/models/coin/samples", rows, "Content-Type", "text/csv")
		if !strings.Contains(string(receipt.Body), `"rows":500000`) {
			t.Errorf("got %s", receipt.Body)
		}
	}
}

func TestOnlyAllowedOriginsMayReadAnswers(t *testing.T) {
	const app = "https://app.example"
	s := startSite(t, "", "--allow-origin", siteOrigin, "--allow-origin", app, "--token", "secret")
	for origin, want := range map[string]string{app: app, "https://other.example": "", "null": ""} {
		preflight := s.expect(http.StatusNoContent, origin, "OPTIONS /v1/models/coin", "",
			"Access-Control-Request-Method", "PATCH", "Access-Control-Request-Headers", "authorization,idempotency-key")
		refusal := s.expect(http.StatusUnauthorized, origin, "GET /v1/models", "")
		for _, reply := range []servertest.Reply{preflight, refusal} {
			if got := reply.Header.Get("Access-Control-Allow-Origin"); got != want {
				t.Errorf("%s was told %q in a %d", origin, got, reply.Status)
			}
		}
	}
	created := s.expect(http.StatusCreated, app, "POST /v1/models", coin,
		"Authorization", "Bearer secret", "Sec-Fetch-Site", "cross-site")
	if created.Header.Get("Access-Control-Expose-Headers") != "*" {
		t.Errorf("the page cannot read the headers %v", created.Header)
	}
}
