//go:build unix

package store

import (
	"syscall"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/testkit"
)

// The limit on file sizes holds for the whole process, so this test must not run in parallel with others.
func TestAFullDisk(t *testing.T) {
	s := open(t, sqliteFile(t))
	s.do("m", edit.Create(die(2)))
	var usual syscall.Rlimit
	testkit.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	makeRoom := func() { testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	defer makeRoom()
	testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))

	accepted := int64(0)
	for accepted < 1000 && s.try("m", roll(1, 0)) == nil {
		accepted++
	}
	wantCode(t, s.try("m", roll(1, 0)), model.Unavailable)
	s.holds("m", 1+accepted, float64(accepted), 0)

	makeRoom()
	s.do("m", roll(0, 1))
	s.restart().holds("m", 2+accepted, float64(accepted), 1)
}
