package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
)

// ThroughPgBouncer starts a PgBouncer with its default settings, which pool by
// session, and returns the URL by which it leads to a database of the server.
func (s *Server) ThroughPgBouncer(t testing.TB, url string) string {
	t.Helper()
	program := find(t, "PgBouncer", "pgbouncer", "/usr/sbin/pgbouncer")
	address := testkit.FreeAddress(t)
	_, port, _ := strings.Cut(address, ":")
	_, serverPort, _ := strings.Cut(s.Address, ":")
	settings := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
`, serverPort, port)
	testkit.Must(t, os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), []byte(settings), 0o644))
	users := fmt.Appendf(nil, "\"bayesd\" %q\n", s.Password)
	testkit.Must(t, os.WriteFile(filepath.Join(s.dir, "users.txt"), users, 0o644))
	process := exec.Command(program, "pgbouncer.ini")
	process.Dir = s.dir
	s.account.runs(process)
	testkit.Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill() // it may have failed by itself
		_ = process.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			testkit.Must(t, conn.Close())
			return strings.Replace(url, s.Address, address, 1)
		}
	}
	t.Fatal("PgBouncer did not start")
	return ""
}
