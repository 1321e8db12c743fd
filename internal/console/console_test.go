package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/console"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.Header.Set("If-None-Match", etag)
	recorder := httptest.NewRecorder()
	console.Handler().ServeHTTP(recorder, request)
	return recorder
}

func TestFilesAreServedUnderAStrictPolicy(t *testing.T) {
	for path, mediaType := range map[string]string{
		"/":                    "text/html",
		"/assets/console.js":   "text/javascript",
		"/assets/console.css":  "text/css",
		"/assets/licenses.txt": "text/plain",
	} {
		answer := get(path, "")
		header := answer.Header()
		if answer.Code != http.StatusOK || !strings.HasPrefix(header.Get("Content-Type"), mediaType) {
			t.Errorf("%s: status %d and type %q, want %s", path, answer.Code, header.Get("Content-Type"), mediaType)
		}
		policy := header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: the headers are %v", path, header)
		}
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	etag := get("/assets/console.js", "").Header().Get("ETag")
	if code := get("/assets/console.js", etag).Code; code != http.StatusNotModified {
		t.Errorf("with its own tag: status %d", code)
	}
	if code := get("/assets/console.css", etag).Code; code != http.StatusOK {
		t.Errorf("with another file's tag: status %d", code)
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/absent.js", "/assets/../index.html", "/console.go"} {
		if code := get(path, "").Code; code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, code)
		}
	}
}
