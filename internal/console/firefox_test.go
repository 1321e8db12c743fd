package console_test

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// firefox is a browser that is driven by the W3C WebDriver protocol.
type firefox struct {
	t       *testing.T
	address string // of geckodriver, and once there is one of the session
}

func newFirefox(t *testing.T) *firefox {
	t.Helper()
	binary, address := servertest.Tool(t, "firefox-esr", "firefox"), testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	driver := exec.Command(servertest.Tool(t, "geckodriver"), "--port", port, "--websocket-port", "0")
	driver.Env = append(driver.Environ(), "HOME="+t.TempDir())
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = driver.Process.Kill() // fails only if it has exited
		_ = driver.Wait()
	})
	f := &firefox{t: t, address: "http://" + address}
	f.retry(func() error { _, err := f.call(http.MethodGet, "/status", ""); return err })
	value, err := f.call(http.MethodPost, "/session", `{"capabilities": {"alwaysMatch": {"moz:firefoxOptions":
		{"binary": `+jsonOf(binary)+`, "args": ["-headless", "-width", "1400", "-height", "1000"]}}}}`)
	var session struct {
		ID string `json:"sessionId"`
	}
	if err != nil || json.Unmarshal(value, &session) != nil {
		t.Fatalf("Firefox did not start: %v", err)
	}
	f.address += "/session/" + session.ID
	t.Cleanup(func() {
		if _, err := f.call(http.MethodDelete, "", ""); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *firefox) call(method, path, body string) (jsontext.Value, error) {
	request, err := http.NewRequest(method, f.address+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer map[string]jsontext.Value
	err = json.UnmarshalRead(response.Body, &answer)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %.300s", method, path, answer["value"])
	}
	return answer["value"], err
}

func (f *firefox) retry(attempt func() error) {
	f.t.Helper()
	deadline := time.Now().Add(patience)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			f.t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// callOn sends a command to the element that a selector finds.
func (f *firefox) callOn(selector, method, command, body string) (jsontext.Value, error) {
	value, err := f.call(http.MethodPost, "/element", `{"using": "css selector", "value": `+jsonOf(selector)+`}`)
	if err != nil {
		return nil, err
	}
	var element map[string]string
	if err := json.Unmarshal(value, &element); err != nil {
		return nil, err
	}
	return f.call(method, "/element/"+element["element-6066-11e4-a52e-4f735466cecf"]+command, body)
}

func (f *firefox) act(selector, command, body string) {
	f.t.Helper()
	f.retry(func() error { _, err := f.callOn(selector, http.MethodPost, command, body); return err })
}

func (f *firefox) click(selector string) { f.act(selector, "/click", "{}") }

func (f *firefox) upload(form, name, content string) {
	f.act(form+" [type=file]", "/value", `{"text": `+jsonOf(writeFile(f.t, name, content))+`}`)
}

func (f *firefox) expect(selector, text string) {
	f.t.Helper()
	f.retry(func() error {
		got, err := f.callOn(selector, http.MethodGet, "/property/textContent", "")
		if err == nil && !strings.Contains(string(got), text) {
			return fmt.Errorf("%s holds %s, want %q", selector, got, text)
		}
		return err
	})
}

func TestImportEvidenceAndUploadInFirefox(t *testing.T) {
	f := newFirefox(t)
	server := servertest.Start(t, servertest.Options{DB: "memory"})
	if _, err := f.call(http.MethodPost, "/url", `{"url": `+jsonOf(server.URL)+`}`); err != nil {
		t.Fatal(err)
	}
	f.upload("#import", "oven.bif", ovenFile)
	f.expect(state("Heat", "high")+" .value", "40.0%")
	f.click(state("Cake", "burnt") + " .value")
	f.expect(state("Heat", "high")+" .value", "80.0%") // 0.4 × 0.3 against 0.6 × 0.05

	f.click(`aside a[href*="panel=data"]`)
	f.click("#strength button")
	f.expect("#status", "version 2")
	f.upload("#learn", "bakes.csv", "Heat,Cake\nhigh,burnt\nhigh,burnt\nlow,good\n")
	f.expect("#learn .receipt", "Learned 3 rows")
	answer := servertest.JSON[queryAnswer](server, "POST", "/v1/models/oven/query", `{"evidence": {"Cake": "burnt"}}`)
	f.expect(state("Heat", "high")+" .value", fmt.Sprintf("%.1f%%", 100*answer.Marginals["Heat"]["high"]))
	f.expect(state("Heat", "high")+" .interval", "")
}
