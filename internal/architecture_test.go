package internal_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/bayesd/bayesd/"

// mostLines bounds a package without its tests.
const mostLines = 2600

// everywhere is what any package may import.
var everywhere = []string{"model", "model/decimal", "budget", "parallel"}

var packageRow = regexp.MustCompile("(?m)^\\| `((?:internal/|cmd/|api)[a-z/]*)` \\|[^|]*\\|([^|]*)\\|$")

func TestImportsAreThoseThatTheArchitectureStates(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string][]string{}
	for _, row := range packageRow.FindAllStringSubmatch(string(page), -1) {
		allowed[row[1]] = strings.Fields(strings.ReplaceAll(row[2], ",", " "))
	}
	for _, name := range packages(t) {
		found, err := build.ImportDir(filepath.Join("..", name), 0)
		if err != nil || len(found.GoFiles) == 0 || strings.Contains(name, "test") || name == "internal/bench" {
			continue // not a package, only tests, or support for them
		}
		if _, listed := allowed[name]; !listed {
			t.Errorf("%s is not in the table of packages", name)
		}
		for _, imported := range found.Imports {
			short, ours := strings.CutPrefix(imported, module)
			short = strings.TrimPrefix(short, "internal/")
			if ours && !slices.Contains(everywhere, short) && !slices.Contains(allowed[name], short) {
				t.Errorf("%s imports %s, but may import only %v", name, short, allowed[name])
			}
		}
		if lines := countLines(t, found); lines > mostLines {
			t.Errorf("%s has %d lines; split it", name, lines)
		}
		delete(allowed, name)
	}
	for name := range allowed {
		t.Errorf("the table lists %s, which does not exist", name)
	}
}

// packages returns every directory that may hold one.
func packages(t *testing.T) []string {
	names := []string{"api"}
	for _, root := range []string{"cmd", "internal"} {
		err := fs.WalkDir(os.DirFS(".."), root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return err
			case entry.Name() == "web" || entry.Name() == "testdata":
				return fs.SkipDir
			}
			names = append(names, name)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return names
}

func countLines(t *testing.T, found *build.Package) (lines int) {
	for _, file := range found.GoFiles {
		text, err := os.ReadFile(filepath.Join(found.Dir, file))
		if err != nil {
			t.Fatal(err)
		}
		lines += strings.Count(string(text), "\n")
	}
	return lines
}
