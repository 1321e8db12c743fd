// Package examples holds example clients, and tests that run them and the commands in the documentation.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestCurl(t *testing.T) {
	t.Parallel()
	servertest.Tool(t, "curl")
	checkExample(t, ".", []string{servertest.Tool(t, "sh"), "die.sh"}, `
		{"version":2,"pending_rows":0,"rows":10,"incomplete_rows":0,"log_loss":1.792,"ignored_columns":[],"skipped_lines":[]}
		{"version":2,"pending_rows":0,"method":"exact",
		 "marginals":{"Face":{"1":0.1250,"2":0.1875,"3":0.1250,"4":0.1250,"5":0.0625,"6":0.3750}}}`)
}

// The interval is that of Beta(8, 2).
func TestGeneratedTypeScriptClient(t *testing.T) {
	t.Parallel()
	npm, root := servertest.Tool(t, "npm"), t.TempDir()
	directory := filepath.Join(root, "examples", "typescript")
	write(t, filepath.Join(root, "api", "openapi.yaml"), read(t, "../api/openapi.yaml"))
	for _, name := range []string{"coin.ts", "package.json", "package-lock.json", "tsconfig.json"} {
		write(t, filepath.Join(directory, name), read(t, filepath.Join("typescript", name)))
	}
	install := exec.CommandContext(t.Context(), npm, "ci", "--prefer-offline", "--fetch-retries=0", "--no-audit",
		"--no-fund")
	install.Dir = directory
	if output, err := install.CombinedOutput(); err != nil {
		t.Logf("npm ci: %v\n%s", err, output)
		servertest.Tool(t, "npm with access to its registry") // no such program: this skips or fails the test
	}
	checkExample(t, directory, []string{npm, "start", "--silent"}, `{"heads":0.800,"interval":[0.518,0.972]}`)
}

func TestGeneratedGoClient(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	directory := filepath.Join(root, "examples", "go")
	write(t, filepath.Join(root, "api", "openapi.yaml"), read(t, "../api/openapi.yaml"))
	for _, name := range []string{"coin.go", "go.mod", "go.sum"} {
		write(t, filepath.Join(directory, name), read(t, filepath.Join("go", name)))
	}
	run(t, directory, nil, "go", "generate")
	if strings.Contains(read(t, filepath.Join(directory, "bayesd", "client.go")), "float32") {
		t.Error("a number in the description lacks format: double")
	}
	checkExample(t, directory, []string{"go", "run", "."}, "heads: 0.800, a float64")
}

// checkExample runs an example against a server that asks for a token.
func checkExample(t *testing.T, directory string, command []string, want string) {
	t.Helper()
	const token = "a-token-for-the-examples"
	server := servertest.Start(t, servertest.Options{Token: token})
	env := []string{"BAYESD_URL=" + server.URL, "BAYESD_TOKEN=" + token, "no_proxy=127.0.0.1"}
	if got := run(t, directory, env, command[0], command[1:]...); !sameOutput(want, got) {
		t.Errorf("the example prints\n%s\nwant\n%s", got, want)
	}
	if left := servertest.JSON[map[string][]struct{}](server, "GET", "/v1/models", "")["models"]; len(left) > 0 {
		t.Errorf("the example leaves %d models behind", len(left))
	}
}

// run returns what a program prints, and fails the test if the program fails.
func run(t *testing.T, directory string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = directory, append(os.Environ(), env...), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", program, err, output, &stderr)
	}
	return string(output)
}
