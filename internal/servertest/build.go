// Package servertest runs the real bayesd binary for tests. A package that uses
// it calls Main from its TestMain.
package servertest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// buildDirectory holds the binary while Main runs.
var buildDirectory string

// Main runs a package's tests, and then removes the binary that they built.
func Main(m *testing.M) {
	var err error
	if buildDirectory, err = os.MkdirTemp("", "bayesd-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDirectory)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	// The suffix is what Windows needs, and harmless elsewhere.
	binary := filepath.Join(buildDirectory, "bayesd.exe")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "github.com/bayesd/bayesd/cmd/server")
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the server: %w\n%s", err, output)
	}
	return binary, nil
})

// Binary returns the path of the server, which is built once for all of a package's tests.
func Binary(t testing.TB) string {
	t.Helper()
	if buildDirectory == "" {
		t.Fatal("call servertest.Main from this package's TestMain")
	}
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// PathWithBinary returns a setting of PATH under which the server is the program bayesd.
func PathWithBinary(t testing.TB) string {
	t.Helper()
	directory := t.TempDir()
	if err := os.Symlink(Binary(t), filepath.Join(directory, "bayesd")); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + directory + string(os.PathListSeparator) + os.Getenv("PATH")
}

// Tool returns the path of the first of some programs that is on PATH. Without
// one it skips the test, or fails it if BAYESD_TEST_REQUIRE_TOOLS is 1.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("BAYESD_TEST_REQUIRE_TOOLS") == "1" {
		t.Fatalf("BAYESD_TEST_REQUIRE_TOOLS is set, but %s is not on PATH", names[0])
	}
	t.Skipf("skipped: this test needs %s on PATH", names[0])
	return ""
}

// Python returns BAYESD_TEST_PYTHON or else python3, if that has the packages. Otherwise it ends the test as Tool does.
func Python(t testing.TB, packages ...string) string {
	t.Helper()
	const findAll = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	python := cmp.Or(os.Getenv("BAYESD_TEST_PYTHON"), "python3")
	if exec.Command(python, append([]string{"-c", findAll}, packages...)...).Run() != nil {
		Tool(t, "python3 with "+strings.Join(packages, ", ")) // there is no such program
	}
	return python
}
