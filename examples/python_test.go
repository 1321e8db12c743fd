package examples

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
)

func TestPythonPackage(t *testing.T) {
	t.Parallel()
	python := servertest.Python(t, "pandas", "pyarrow", "tqdm", "urllib3", "sklearn", "pytest")
	env := []string{servertest.PathWithBinary(t)}
	t.Log(run(t, "../clients/python", env, python, "-m", "pytest", "-q", "-p", "no:cacheprovider"))
}

func TestPythonExample(t *testing.T) {
	t.Parallel()
	python := servertest.Python(t, "pandas", "pyarrow", "tqdm", "urllib3")
	command := []string{servertest.Tool(t, "env"), "PYTHONPATH=../clients/python/src", python, "churn.py"}
	checkExample(t, ".", command, "id,P(Left=true) 101,0.641 102,0.016 103,0.409")
}

func TestTheLinesOfR(t *testing.T) {
	t.Parallel()
	rscript := servertest.Tool(t, "Rscript")
	if exec.Command(rscript, "-e", "library(httr)").Run() != nil {
		servertest.Tool(t, "R with httr") // no such program: this skips or fails the test
	}
	block := regexp.MustCompile("(?ms)^```r\n(.*?)^```\n\n```text\n(.*?)^```").
		FindStringSubmatch(read(t, "../docs/coming-from.md"))
	if block == nil {
		t.Fatal("the page has no block of R with its output")
	}
	script := filepath.Join(t.TempDir(), "lines.R")
	write(t, script, block[1])
	checkExample(t, "..", []string{rscript, script}, block[2])
}
