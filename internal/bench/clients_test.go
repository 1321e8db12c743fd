package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// subcommands returns those that the program's help lists.
func subcommands(tb testing.TB) []string {
	help, err := exec.Command(servertest.Binary(tb), "--help").Output()
	testkit.Must(tb, err)
	listed := regexp.MustCompile(`(?s)The\s+commands\s+(.*?)\s+work\s`).FindSubmatch(help)
	if listed == nil {
		tb.Fatalf("the help lists no commands:\n%s", help)
	}
	return regexp.MustCompile(`,?\s+(and\s+)?`).Split(string(listed[1]), -1)
}

// write puts those of the suite's files that some words name in a new directory.
func (s *suite) write(tb testing.TB, base string, words []string) (directory string, names []string) {
	contents := map[string]func() []byte{
		"model.json": func() []byte { return get(learned+"/export").fetch(tb, base) },
		"model.bif":  func() []byte { return get(learned+"/export?format=bif").fetch(tb, base) },
		"rows.csv":   func() []byte { return s.complete().csv() },
		"gaps.csv":   func() []byte { return s.gappy().csv() },
		"row.csv":    func() []byte { return s.oneRow().csv() },
	}
	directory = tb.TempDir()
	for name, content := range contents {
		if slices.Contains(words, name) {
			testkit.Must(tb, os.WriteFile(filepath.Join(directory, name), content(), 0o600))
			names = append(names, name)
		}
	}
	return directory, names
}

// execute runs a program to its end, and reads its output.
func execute(tb testing.TB, directory, program string, args ...string) {
	var complaint bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = directory, &answers, &complaint
	if err := command.Run(); err != nil {
		tb.Fatalf("%s: %v: %s", command, err, &complaint)
	}
}

func (s *suite) commands() {
	const onServer = "--url"
	command := func(name string, args ...string) {
		s.cases = append(s.cases, benchCase{"cli-" + name, func(tb testing.TB, base string) task {
			words := args
			if args[len(args)-1] == onServer {
				words = append(slices.Clip(args), base)
			}
			directory, files := s.write(tb, base, words)
			return task{
				subject: words[0],
				run:     func(int) { execute(tb, directory, servertest.Binary(tb), words...) },
				floor:   func() time.Duration { return meanTime(func() { execute(tb, directory, "cat", files...) }) },
			}
		}})
	}
	target := "--target=" + s.Nodes[s.hub].Name
	command("learn", "learn", "rows.csv", "-o", "out.json")
	command("update", "update", "model.json", "rows.csv", "-o", "out.json")
	command("update-url", "update", "learned", "rows.csv", onServer)
	command("predict", "predict", "model.json", "gaps.csv", target)
	command("predict-one-row", "predict", "model.json", "row.csv", target)
	command("evaluate", "evaluate", "model.json", "rows.csv", target)
	command("query", "query", "model.bif", target)
	command("query-url", "query", "learned", target, onServer)
	command("convert", "convert", "model.bif", "out.xdsl")
	command("import", "import", "model.bif", "--name", "other", "--replace", onServer)
}

// pythonLoop runs each line of its input, and answers it with an empty one.
const pythonLoop = `
import sys, bayesd, pandas
client = bayesd.Client(sys.argv[1], progress=False)
model, target = client.model("learned"), sys.argv[2]
for line in sys.stdin:
    exec(line)
    print(flush=True)
`

// startPython returns a function that runs a statement, in a process that lasts as long as the case.
func (s *suite) startPython(tb testing.TB, base, directory string) func(statement string) {
	source, err := filepath.Abs("../../clients/python/src")
	testkit.Must(tb, err)
	command := exec.Command(servertest.Python(tb, "pandas", "pyarrow", "tqdm", "urllib3"),
		"-c", pythonLoop, base, s.Nodes[s.hub].Name)
	command.Dir, command.Env, command.Stderr = directory, append(os.Environ(), "PYTHONPATH="+source), os.Stderr
	statements, err := command.StdinPipe()
	testkit.Must(tb, err)
	output, err := command.StdoutPipe()
	testkit.Must(tb, err)
	testkit.Must(tb, command.Start())
	tb.Cleanup(func() {
		statements.Close()
		testkit.Must(tb, command.Wait())
	})
	done := bufio.NewScanner(output)
	return func(statement string) {
		fmt.Fprintln(statements, statement)
		if !done.Scan() {
			tb.Fatalf("Python failed at %s", statement)
		}
	}
}

func (s *suite) python() {
	// A frame is a file, which is also the route's body, and the dtype that it is read as.
	method := func(name, statement, frame string, route call) {
		s.cases = append(s.cases, benchCase{"python-" + name, func(tb testing.TB, base string) task {
			file, dtype, hasRows := strings.Cut(frame, " as ")
			directory, _ := s.write(tb, base, []string{file})
			run := s.startPython(tb, base, directory)
			if hasRows {
				run(fmt.Sprintf("rows = pandas.read_csv(%q, dtype=%q, keep_default_na=False, na_values='')", file, dtype))
				body, err := os.ReadFile(filepath.Join(directory, file))
				testkit.Must(tb, err)
				route = postCSV(route.path, body).accepting(route.accept)
			}
			run(statement) // the first call also imports
			return task{
				run:   func(int) { run(statement) },
				floor: func() time.Duration { return meanTime(func() { route.send(tb, base) }) },
			}
		}})
	}
	asCSV := func(route string, body []byte) call { return post(learned+route, body).accepting("text/csv") }
	method("learn-categories", "model.learn(rows)", "rows.csv as category", post(learned+"/samples", nil))
	method("learn-text", "model.learn(rows)", "rows.csv as str", post(learned+"/samples", nil))
	method("predict", "model.predict(rows, target)", "gaps.csv as category", asCSV("/predict?"+s.target(), nil))
	method("predict-one-row", "model.predict(rows, target)", "row.csv as str", asCSV("/predict?"+s.target(), nil))
	method("impute", "model.impute(rows)", "gaps.csv as category", asCSV("/impute", nil))
	method("simulate", fmt.Sprintf("model.simulate(%d)", s.rows), "", asCSV("/simulate", encode(question{"rows": s.rows})))
	method("query-all", "model.query().marginals", "", post(learned+"/query", []byte("{}")))
	method("tables", "[table.probabilities for table in model.tables().values()]", "", get(learned+"/tables"))
}
