// Package deploy tests the Compose file and Prometheus's configuration with the real tools.
package deploy

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}

func TestAlertRules(t *testing.T) {
	command := exec.Command(servertest.Tool(t, "promtool"), "test", "rules", "alerts_test.yml")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// startBusyServer returns a server whose metrics have every series that a model can have.
func startBusyServer(t *testing.T, readToken string) *servertest.Server {
	s := servertest.Start(t, servertest.Options{Token: rand.Text(), Env: []string{"BAYESD_READ_TOKEN=" + readToken}})
	s.Do(servertest.Request{Method: http.MethodPost, Path: "/v1/models",
		Body: `{"name": "m", "nodes": [{"name": "X", "states": ["a", "b"]}, {"name": "Y", "states": ["a", "b"]}]}`})
	s.Do(servertest.Request{Method: http.MethodPost, Path: "/v1/models/m/samples", Body: "X,Y\na,a\nb,\n",
		ContentType: "text/csv", Header: http.Header{"Prefer": {"wait=60"}}})
	return s
}

func TestTheRulesAndTheManualNameRealMetrics(t *testing.T) {
	scrape := servertest.Request{Method: http.MethodGet, Path: "/metrics"}
	metrics := string(startBusyServer(t, rand.Text()).Do(scrape).Body)
	for _, found := range regexp.MustCompile(`[^:](bayesd_\w+)`).FindAllStringSubmatch(read(t, "alerts.yml"), -1) {
		if !strings.Contains(metrics, "# TYPE "+found[1]+" ") {
			t.Errorf("the rules use %s, which the server lacks", found[1])
		}
	}
	manual := read(t, "../docs/operations.md")
	for _, found := range regexp.MustCompile(`# TYPE (bayesd_\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !regexp.MustCompile("`" + found[1] + "[`{]").MatchString(manual) {
			t.Errorf("docs/operations.md lacks %s", found[1])
		}
	}
}

// startPrometheus runs a committed configuration in which only addresses and paths are replaced.
func startPrometheus(t *testing.T, program, config, token string, targets []string) (address string) {
	directory := t.TempDir()
	secret := filepath.Join(directory, "token")
	replacements := []string{"/run/secrets/bayesd_token", secret}
	for _, target := range targets {
		replacements = append(replacements, target, strings.TrimPrefix(startBusyServer(t, token).URL, "http://"))
	}
	for name, content := range map[string]string{
		"token": token, "alerts.yml": read(t, "alerts.yml"),
		"prometheus.yml": strings.NewReplacer(replacements...).Replace(read(t, config)),
	} {
		testkit.Must(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
	}
	address = testkit.FreeAddress(t)
	command := exec.CommandContext(t.Context(), program, "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address="+address)
	var log strings.Builder
	command.Dir, command.Stderr = directory, &log
	testkit.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Wait() // the test's context has killed it
		if t.Failed() {
			t.Log(log.String())
		}
	})
	return address
}

// holds reports whether Prometheus is up and finds some series for an expression.
func holds(address, expression string) bool {
	response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(expression))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var answer struct{ Data struct{ Result []struct{} } }
	err = json.UnmarshalRead(response.Body, &answer, json.MatchCaseInsensitiveNames(true))
	return err == nil && len(answer.Data.Result) > 0
}

func TestPrometheusScrapesTheServers(t *testing.T) {
	program := servertest.Tool(t, "prometheus")
	single := startPrometheus(t, program, "prometheus.yml", rand.Text(), []string{"bayesd:8080"})
	replicas := startPrometheus(t, program, "prometheus-replicas.yml", rand.Text(),
		[]string{"replica-1:8080", "replica-2:8080"})
	const rows = `sum(bayesd_rows_ingested_total{job="bayesd",model="m"})`
	deadline := time.Now().Add(2 * time.Minute)
	for ; !holds(single, rows+" == 2") || !holds(replicas, rows+" == 4"); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Prometheus has not seen each server's two rows")
		}
	}
}

type project struct {
	Services map[string]struct {
		Environment map[string]string `json:"environment"`
		Ports       []struct {
			HostIP string `json:"host_ip"`
		} `json:"ports"`
	} `json:"services"`
	Secrets map[string]struct {
		Environment string `json:"environment"`
	} `json:"secrets"`
}

// composeConfig resolves docker-compose.yml with no variable of the user's but those given.
func composeConfig(t *testing.T, variables ...string) (resolved project, _ error) {
	words := []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		words = []string{servertest.Tool(t, "docker-compose")}
	}
	words = append(words, "--env-file", os.DevNull, "--file", "../docker-compose.yml", "--profile", "replicas")
	words = append(words, "config", "--format", "json")
	command := exec.Command(words[0], words[1:]...)
	unset := []string{"BAYESD_TOKEN=", "BAYESD_READ_TOKEN=", "POSTGRES_PASSWORD="}
	command.Env = slices.Concat(os.Environ(), unset, variables)
	output, err := command.Output()
	if err != nil {
		return resolved, err
	}
	return resolved, json.Unmarshal(output, &resolved)
}

func TestComposeHasNoDefaultSecretAndNoPublicPort(t *testing.T) {
	if _, err := composeConfig(t); err == nil {
		t.Error("the file resolves without a token")
	}
	resolved, err := composeConfig(t, "BAYESD_TOKEN=full")
	testkit.Must(t, err)
	if password, set := resolved.Services["postgres"].Environment["POSTGRES_PASSWORD"]; !set || password != "" {
		t.Errorf("PostgreSQL's password is %q, want it empty", password)
	}
	for name, service := range resolved.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, port.HostIP)
			}
		}
	}
}

func TestComposeGivesPrometheusTheLesserToken(t *testing.T) {
	for readToken, want := range map[string]string{"": "BAYESD_TOKEN", "read": "BAYESD_READ_TOKEN"} {
		resolved, err := composeConfig(t, "BAYESD_TOKEN=full", "BAYESD_READ_TOKEN="+readToken)
		testkit.Must(t, err)
		if got := resolved.Secrets["bayesd_token"].Environment; got != want {
			t.Errorf("Prometheus is given %s, want %s", got, want)
		}
	}
}
