// Package pgtest runs a throwaway PostgreSQL for tests.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
	"github.com/jackc/pgx/v5"
)

// Server is a PostgreSQL on a loopback port, which lives until its test ends.
type Server struct {
	URL      string // of its first database
	Address  string // host:port
	Password string

	bin, dir string
	account  account
	process  *exec.Cmd
	exited   chan struct{}
}

// Start makes and starts a server. Without PostgreSQL's programs it skips the
// test, or fails it if BAYESD_TEST_REQUIRE_TOOLS is 1.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{bin: findPrograms(t), Password: rand.Text()}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") // unlike t.TempDir, within reach of another user
	testkit.Must(t, err)
	t.Cleanup(func() {
		s.Stop(t)
		testkit.Must(t, os.RemoveAll(s.dir))
	})
	s.account, err = unprivileged(s.dir)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.Password), 0o644))
	initdb := s.command("initdb", "-D", "data", "-U", "bayesd", "-A", "scram-sha-256", "--pwfile", "password", "-E",
		"UTF8", "--locale", "C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	s.Address = testkit.FreeAddress(t)
	s.URL = s.url("postgres")
	s.Resume(t)
	return s
}

func findPrograms(t testing.TB) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	return filepath.Dir(find(t, "PostgreSQL", append([]string{"initdb"}, debian...)...))
}

// find returns the first of some programs that is installed.
func find(t testing.TB, product string, candidates ...string) string {
	t.Helper()
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			path, err = filepath.EvalSymlinks(path)
			testkit.Must(t, err)
			return path
		}
	}
	absent := fmt.Sprintf("%s is not installed: none of %q was found", product, candidates)
	if os.Getenv("BAYESD_TEST_REQUIRE_TOOLS") == "1" {
		t.Fatal(absent)
	}
	t.Skip(absent)
	return ""
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://bayesd:%s@%s/%s?sslmode=disable", s.Password, s.Address, database)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.bin, program), args...)
	command.Dir = s.dir
	s.account.runs(command)
	return command
}

// NewDatabase returns the URL of a new, empty database.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	testkit.Must(t, s.exec("CREATE DATABASE "+name))
	return s.url(name)
}

func (s *Server) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Stop ends the server as a crash would, if it runs.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if s.process == nil {
		return
	}
	if output, err := s.command("pg_ctl", "stop", "-D", "data", "-m", "immediate",
		"--no-wait").CombinedOutput(); err != nil {
		t.Errorf("pg_ctl: %v\n%s", err, output)
		_ = s.process.Process.Kill()
	}
	<-s.exited
	s.process = nil
}

// Resume starts a stopped server on its old port, and waits until it answers.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	host, port, err := net.SplitHostPort(s.Address)
	testkit.Must(t, err)
	log, err := os.Create(filepath.Join(s.dir, "log"))
	testkit.Must(t, err)
	defer log.Close()
	// Without fsync a commit still survives the end of the process, which is all that a test can cause.
	_, benchmark := t.(*testing.B)
	process := s.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-c",
		fmt.Sprint("fsync=", benchmark), "-c", "shared_buffers=32MB")
	process.Stdout, process.Stderr = log, log
	testkit.Must(t, process.Start())
	exited := make(chan struct{})
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // the log says why
		close(exited)
	}()
	for deadline := time.After(time.Minute); s.exec("SELECT 1") != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
			s.process = nil
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("PostgreSQL did not start:\n%s", output)
	}
}

// Restart is Stop, then Resume.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Resume(t)
}
