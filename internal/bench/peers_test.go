package bench

import (
	"os"
	"os/exec"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
)

func TestTheComparisonWithPeers(t *testing.T) {
	t.Parallel()
	python := servertest.Python(t, "pandas", "pyarrow", "sklearn", "pytest")
	command := exec.Command(python, "-m", "pytest", "-q", "-p", "no:cacheprovider")
	command.Dir, command.Env = "../../bench", append(os.Environ(), servertest.PathWithBinary(t))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}
