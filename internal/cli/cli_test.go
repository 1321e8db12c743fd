package cli

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/api"
	"github.com/bayesd/bayesd/internal/service"
	"github.com/bayesd/bayesd/internal/testkit"
)

// In lawn, P(Rain=yes | Wet=yes) = 0.18 / 0.26 = 0.692.
const lawn = `{"strength": 10, "nodes": [{"name": "Rain", "states": ["yes", "no"], "table": [[0.2, 0.8]]},
	{"name": "Wet", "states": ["no", "yes"], "parents": ["Rain"], "table": [[0.1, 0.9], [0.9, 0.1]]}]}`

// workIn moves to a new directory that holds lawn.json and the given files.
func workIn(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	testkit.Must(t, os.WriteFile("lawn.json", []byte(lawn), 0o600))
	for name, content := range files {
		testkit.Must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

// expect runs a command whose output is a pipe. That and its errors must hold want, apart from the width of spaces.
func expect(t *testing.T, command, stdin string, status int, want string) {
	t.Helper()
	var out strings.Builder
	got := Run(t.Context(), strings.Fields(command), Streams{In: strings.NewReader(stdin), Out: &out, Err: &out})
	if got != status || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("%s exits with %d and prints\n%s\nwant %d and %s", command, got, &out, status, want)
	}
}

// serve starts a server with a token, and returns the flags that reach it.
func serve(t *testing.T) string {
	var limits service.Limits
	testkit.Must(t, kong.ApplyDefaults(&limits))
	logger := slog.New(slog.DiscardHandler)
	svc, err := service.Open(t.Context(), "memory", limits, logger)
	testkit.Must(t, err)
	handler := api.New(svc, api.Options{Token: "secret", Console: http.NotFoundHandler(), Logger: logger})
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.Close()
		testkit.Must(t, svc.Close())
	})
	return " --token secret --url " + server.URL
}

func TestCommandsAnswerAlikeOnFilesAndOnAServer(t *testing.T) {
	workIn(t, map[string]string{"rows.tsv": "id\tRain\tWet\n7\tyes\tyes\n8\tno\tyes\n"})
	remote := serve(t)
	expect(t, "import lawn.json"+remote, "", 0, "lawn")
	expect(t, "import lawn.json"+remote, "", 1, "take its place with --replace")
	expect(t, "query lawn"+remote+" --token wrong", "", 1, "BAYESD_TOKEN")
	expect(t, "query lawn.json"+remote, "", 1, `no model "lawn.json"`)
	for model, where := range map[string]string{"lawn.json": "", "lawn": remote} {
		for command, want := range map[string]string{
			"query MODEL --given Wet=yes --target Rain":                     `"Rain":{"yes":0.6923076923`,
			"query MODEL --given Wet=yes --format table":                    "Rain yes ██████████████······ 0.692 no",
			"query MODEL --given Wet=yes --given Wet=no --format table":     "0.200",
			"query MODEL --do Wet=yes --format table":                       "0.200",
			"predict MODEL rows.tsv --target Rain --keep id":                "error 7,yes,0.6923076923",
			"predict MODEL rows.tsv --target Rain --keep id --format table": "8 yes 0.692 0.308",
			"evaluate MODEL rows.tsv --target Rain":                         `"accuracy":0.5,`,
			"evaluate MODEL rows.tsv --target Rain --format table":          "no yes AUC no 0 1 0.500 yes 0 1 0.500",
			"convert MODEL - --format dot":                                  `"Rain" -> "Wet"`,
		} {
			expect(t, strings.Replace(command, "MODEL", model, 1)+where, "", 0, want)
		}
		expect(t, "update "+model+" - -o more.json --format table"+where, "Rain,Wet\n"+strings.Repeat("yes,\n", 10), 0,
			"Added 10 rows, 10 of them with gaps")
		expect(t, "query more.json --target Rain --format table", "", 0, "0.600")
	}
}

func TestCompleteRowsRefreshTheFitInAFile(t *testing.T) {
	workIn(t, nil)
	expect(t, "update lawn.json - -o lawn.json", "Rain,Wet\n"+strings.Repeat("yes,\n", 1000), 0, `"rows":1000`)
	expect(t, "update lawn.json - -o lawn.json", "Rain,Wet\n"+strings.Repeat("yes,no\n", 10), 0, `"rows":10`)
	// Rows without Wet say nothing of it, so its table is (1 + 10, 9) / 20.
	expect(t, "query lawn.json --given Rain=yes --target Wet --format table", "", 0, "0.550")
}

func TestLearnReportsColumnsAndWritesTheModel(t *testing.T) {
	workIn(t, nil)
	rows := "cause,day,\"ef\x1bfect\"\n" + strings.Repeat("a,2024-01-31,x\nb,2024-02-01,y\n", 30)
	for _, where := range []string{"", serve(t) + " --replace"} {
		expect(t, "learn - --target cause -o é.json --format table"+where, rows, 0,
			`cause 2 states 0.693 ef\x1bfect 2 states 0.693 cause`)
		expect(t, "learn - --target cause --ignore day"+where, rows, 0, `"accuracy":1,`)
	}
	expect(t, "convert é.json model.xdsl", "", 0, "")
	expect(t, "query model.xdsl --target cause --format table", "", 0, "cause a ██████████·········· 0.500")
	expect(t, "learn - --no-header --folds 0 --target V1", rows, 0, `"rows":61`)
}

func TestATerminalGetsTables(t *testing.T) {
	workIn(t, nil)
	for _, command := range []string{"query lawn.json --given Wet=yes", "predict lawn.json - --target Rain"} {
		var out strings.Builder
		Run(t.Context(), strings.Fields(command), Streams{In: strings.NewReader("Wet\nyes\n"), Out: &out, OutTerminal: true})
		if !strings.Contains(out.String(), " 0.692 ") {
			t.Errorf("%s prints\n%s", command, &out)
		}
	}
}

func TestErrorsNameFlagsAndLeaveUsersTextAlone(t *testing.T) {
	workIn(t, map[string]string{"old.bif": "network a {}\nvariable \xe9 { type discrete [2] {a, b}; }"})
	for _, c := range []struct{ command, stdin, want string }{
		{"learn -", "a,b\nYes,1\nYES,2\n", "pass --case=fold"},
		{"learn -", "a,b\n\xe9,1\nx,2\n", "give --charset="},
		{"learn -", "PAR1\x15", "--rows-format=parquet"},
		{"learn - --max-parents=-1", "", "--max-parents is -1"},
		{"learn - --target c", "weight,case=x\na,b\nc,d\n", `the --target, but is not there`},
		{"learn - --target c", "weight,case=x\na,b\nc,d\n", `the columns are "weight", "case=x"`},
		{"predict lawn.json - --target Rain", "weight\n1\n", `the column "weight" names no node`},
		{"predict lawn.json - --target Rain", "id\n1\n", "pass it as --ignore"},
		{"predict - -", lawn, "only one file"},
		{"query old.bif --tables ignore", "", "give --model-charset="},
		{"query lawn.json --samples 5", "", "--samples applies only with --method=sampling"},
		{"query lawn.json --given Wet", "", "--given takes NODE=STATE"},
		{"query lawn.json --max-nodes 1", "", "--max-nodes"},
		{"query lawn.json --url localhost", "", "--url must begin"},
		{"query lawn.txt", "", "--model-format"},
		{"update lawn.json -", "", "--output"},
		{"evaluate lawn.json -", "", "--target"},
	} {
		expect(t, c.command, c.stdin, 1, c.want)
	}
	t.Setenv("BAYESD_MAX_NODES", "1")
	expect(t, "query lawn.json", "", 1, "--max-nodes")
}

func TestAFileIsWrittenWholeOrNotAtAll(t *testing.T) {
	workIn(t, map[string]string{"out.csv": "before"})
	testkit.Must(t, os.Symlink("out.csv", "link.csv"))
	rows := "Wet\n" + strings.Repeat("yes\n", 20_000)
	expect(t, "predict lawn.json - --target Rain -o link.csv", rows+"damp\n", 1, "row 20001")
	if content, _ := os.ReadFile("out.csv"); string(content) != "before" {
		t.Errorf("a failure leaves %.50q", content)
	}
	expect(t, "predict lawn.json - --target Rain -o link.csv", rows, 0, "")
	content, _ := os.ReadFile("out.csv")
	info, _ := os.Stat("out.csv")
	files, _ := os.ReadDir(".")
	if lines := strings.Count(string(content), "\n"); lines != 20_001 || info.Mode() != 0o600 || len(files) != 3 {
		t.Errorf("got %d lines of mode %v, and the files %v", lines, info.Mode(), files)
	}
}

func TestAnInterruptCancelsTheJob(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cancelled := false
	s := &session{ctx: ctx, base: "http://localhost"}
	var progress strings.Builder
	s.streams = Streams{Err: &progress, ErrTerminal: true}
	polls := 0
	s.transport = inProcess{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		polls++
		switch {
		case r.Method == http.MethodDelete:
			cancelled = r.URL.Path == "/v1/jobs/j"
		case polls == 1:
			_, _ = io.WriteString(w, `{"state": "running", "progress": 0.4}`)
		default:
			interrupt()
			<-t.Context().Done()
		}
	})}
	if _, err := s.finish(job{ID: "j", State: "queued"}); err == nil || !cancelled {
		t.Errorf("got %v, and cancelled is %v", err, cancelled)
	}
	if !strings.Contains(progress.String(), "40%") {
		t.Errorf("the progress is %q", &progress)
	}
}

func TestAnAnswerThatBreaksOffIsAnError(t *testing.T) {
	s := &session{ctx: t.Context(), base: "http://localhost"}
	s.transport = inProcess{http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "a,b\n")
		panic(http.ErrAbortHandler)
	})}
	if err := s.send(request{}, io.Discard); err == nil {
		t.Error("it looks complete")
	}
}
