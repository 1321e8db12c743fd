package examples

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
)

var update = flag.Bool("update", false, "rewrite the outputs that pages show, where they differ from the real ones")

// step matches a block of commands, and the block of their output if one follows.
var step = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")

func TestPages(t *testing.T) {
	for path, args := range map[string][]string{
		"../README.md":            readmeArguments(t),
		"../docs/tutorial.md":     nil,
		"../docs/predicting.md":   nil,
		"../docs/command-line.md": nil,
		"../docs/priors.md":       nil,
		"../docs/models.md":       nil,
		"../docs/learning.md":     {"--demo"},
		"../docs/asking.md":       {"--demo"},
		"../docs/deciding.md":     nil,
		"../docs/recipes.md":      nil,
		"../docs/time.md":         nil,
	} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			for _, tool := range []string{"bash", "curl", "jq", "awk"} {
				servertest.Tool(t, tool)
			}
			checkPage(t, path, servertest.Start(t, servertest.Options{Args: args}))
		})
	}
}

// readmeArguments returns the flags with which the README starts the server.
func readmeArguments(t *testing.T) []string {
	command := regexp.MustCompile(`(?m)^go run \./cmd/server(.*)$`).FindStringSubmatch(read(t, "../README.md"))
	if command == nil {
		t.Fatal("the README does not show how to run the server")
	}
	return strings.Fields(command[1])
}

func checkPage(t *testing.T, path string, server *servertest.Server) {
	page := read(t, path)
	steps := step.FindAllStringSubmatch(page, -1)
	if len(steps) == 0 {
		t.Fatal("the page has no sh block")
	}
	outputs, places := runSteps(t, steps, server), step.FindAllStringSubmatchIndex(page, -1)
	for i, s := range slices.Backward(steps) {
		commands, shown, from, to := s[1], s[2], places[i][4], places[i][5]
		switch {
		case sameOutput(shown, outputs[i]):
		case *update && from >= 0:
			page = page[:from] + rounded(strings.TrimSpace(outputs[i])) + "\n" + page[to:]
			write(t, path, page)
		default:
			t.Errorf("%s\nprints\n%s\nbut the page shows\n%s", commands, outputs[i], shown)
		}
	}
}

// runSteps runs a page's commands in one shell, as a reader would, and returns the output of each block.
func runSteps(t *testing.T, steps [][]string, server *servertest.Server) []string {
	// Many commands discard their answer, so the test also fails on an error that the page does not show.
	script := `curl() { command curl --noproxy '*' --write-out '%{stderr}%{http_code} %{url_effective}\n' "$@" 2>> ` +
		`"$statuses"; }` + "\n"
	script += `go() { shift 2; bayesd "$@"; }` + "\n" // go run ./cmd/server, built already
	for _, s := range steps {
		script += strings.ReplaceAll(s[1], "localhost:8080", strings.TrimPrefix(server.URL, "http://")) + `printf '\f'` + "\n"
	}
	directory := t.TempDir()
	for _, name := range []string{"espresso.bif", "customers.csv"} {
		write(t, filepath.Join(directory, "examples", name), read(t, name))
	}
	statuses := filepath.Join(directory, "statuses")
	write(t, statuses, "")
	env := []string{"statuses=" + statuses, "LC_ALL=C", servertest.PathWithBinary(t)}
	output := run(t, directory, env, "bash", "-euo", "pipefail", "-c", script)
	failures := regexp.MustCompile(`(?m)^[^2\n].*$`).FindAllString(read(t, statuses), -1)
	if shown := strings.Count(output, `"code":`); len(failures) != shown {
		t.Errorf("the page shows %d errors, but these requests failed: %q", shown, failures)
	}
	return strings.Split(output, "\f")
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
