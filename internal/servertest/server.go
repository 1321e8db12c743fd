package servertest

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
)

// patience bounds the wait for a server to start or to stop.
const patience = 60 * time.Second

// Options says how to run a server.
type Options struct {
	DB    string   // the value of --db; "" is a SQLite file that lasts as long as the test
	Args  []string // further flags
	Env   []string // "NAME=value"; the server sees no other BAYESD_ variable
	Token string   // set as BAYESD_TOKEN, and sent with requests
	Under []string // a command that executes the server in its own process, such as strace -D
}

// Server is a bayesd process on a loopback port. It is killed when its test ends.
type Server struct {
	URL string // "http://127.0.0.1:PORT"; a restart changes it

	t       testing.TB
	options Options
	logPath string
	client  *http.Client
	command *exec.Cmd
	exited  chan struct{}
}

// Start runs a server and waits until it is ready.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	directory := t.TempDir()
	if options.DB == "" {
		options.DB = filepath.Join(directory, "bayesd.db")
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	s := &Server{t: t, options: options, logPath: filepath.Join(directory, "log"), client: client}
	s.spawn()
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
	s.awaitReady()
	return s
}

// Stop sends SIGTERM unless the server has exited, and returns its exit code.
func (s *Server) Stop() int {
	s.t.Helper()
	_ = s.command.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatalf("the server still runs %v after SIGTERM", patience)
	}
	return s.command.ProcessState.ExitCode()
}

// Kill ends the server at once, as a crash would.
func (s *Server) Kill() {
	_ = s.command.Process.Kill() // fails only if it has exited
	<-s.exited
}

// Restart stops the server if it runs, and starts it on the same database and a new port.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.spawn()
	s.awaitReady()
}

// Process returns the process of the present run.
func (s *Server) Process() *os.Process { return s.command.Process }

// Log returns all that the server has printed, over all its runs.
func (s *Server) Log() string {
	s.t.Helper()
	log, err := os.ReadFile(s.logPath)
	if err != nil {
		s.t.Error(err)
	}
	return string(log)
}

func (s *Server) spawn() {
	s.t.Helper()
	binary := Binary(s.t)
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()

	address := testkit.FreeAddress(s.t)
	words := slices.Concat(s.options.Under, []string{binary, "--listen", address, "--db", s.options.DB}, s.options.Args)
	command := exec.Command(words[0], words[1:]...)
	command.Env, command.Stdout, command.Stderr = s.environment(), log, log
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // Stop reports the exit code
		close(exited)
	}()
	s.URL, s.command, s.exited = "http://"+address, command, exited
}

func (s *Server) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "BAYESD_") })
	if s.options.Token != "" {
		env = append(env, "BAYESD_TOKEN="+s.options.Token)
	}
	return append(env, s.options.Env...)
}

func (s *Server) awaitReady() {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		reply, err := s.Try(Request{Method: http.MethodGet, Path: "/readyz"})
		if err == nil && reply.Status == http.StatusOK {
			return
		}
		select {
		case <-s.exited:
			s.t.Fatalf("the server ended while starting: %v", s.command.ProcessState)
		case <-deadline:
			s.t.Fatalf("the server was not ready within %v", patience)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
