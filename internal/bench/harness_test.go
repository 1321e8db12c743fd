package bench

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestMain(m *testing.M) { servertest.Main(m) }

var (
	seed      = flag.Int("seed", 1, "of the generated networks and rows")
	smallFile = flag.String("small", "", "a BIF `file` to use in place of the generated small network")
	largeFile = flag.String("large", "", "a BIF `file` to use in place of the generated large network")
)

// network is a definition with its true tables.
type network struct {
	nettest.Net
	definition model.Definition
}

func small(b *testing.B) network {
	return networkFrom(b, *smallFile, nettest.Shape{Nodes: 40, FewestStates: 2, MostStates: 4, MostParents: 3, Window: 6})
}

func large(b *testing.B) network {
	shape := nettest.Shape{Nodes: 1000, FewestStates: 2, MostStates: 7, MostParents: 3, Window: 6}
	return networkFrom(b, *largeFile, shape)
}

func networkFrom(b *testing.B, file string, shape nettest.Shape) network {
	definition := shape.Definition(nettest.Random(*seed))
	if file != "" {
		text, err := os.ReadFile(file)
		testkit.Must(b, err)
		definition, err = netfile.Read("bif", text, netfile.Options{Limits: model.NoLimits})
		testkit.Must(b, err)
	}
	return network{nettest.NetOf(definition), definition}
}

func encode[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// blank is the network's graph as a definition, without tables.
func (n network) blank() []byte { return encode(n.Definition()) }

// evidence observes a fifth of the nodes, differently for each number.
func (n network) evidence(number int) (target string, evidence map[string]string) {
	random := nettest.Random(number)
	row, order := n.Sample(random, 1, 0)[0], random.Perm(len(n.Nodes))
	evidence = map[string]string{}
	for _, node := range order[1 : 1+len(order)/5] {
		evidence[n.Nodes[node].Name] = n.Nodes[node].States[row[node]]
	}
	return n.Nodes[order[0]].Name, evidence
}

// call is one request. Unlike servertest's, its answer is counted and not kept.
type call struct {
	method, path        string
	body                []byte
	contentType, accept string
	encoding            string
}

func post(path string, body []byte) call {
	return call{method: http.MethodPost, path: path, body: body}
}
func get(path string) call    { return call{method: http.MethodGet, path: path} }
func remove(path string) call { return call{method: http.MethodDelete, path: path} }

func patch[T any](path string, body T) call {
	return call{method: http.MethodPatch, path: path, body: encode(body)}
}

func (c call) accepting(media string) call {
	c.accept = media
	return c
}

func postCSV(path string, body []byte) call {
	return call{method: http.MethodPost, path: path, body: body, contentType: "text/csv"}
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100, DisableCompression: true}}

// try sends the call, and copies the answer to w.
func (c call) try(base string, body io.Reader, w io.Writer) error {
	request, err := http.NewRequest(c.method, base+c.path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Prefer", "wait=600")
	headers := map[string]string{"Content-Type": c.contentType, "Accept": c.accept, "Content-Encoding": c.encoding}
	for name, value := range headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %d %s", c.method, c.path, response.StatusCode, problem)
	}
	_, err = io.Copy(w, response.Body)
	return err
}

// drain counts bytes, and reads them in large pieces.
type drain struct {
	bytes  int
	buffer [256 << 10]byte
}

func (d *drain) Write(p []byte) (int, error) { d.bytes += len(p); return len(p), nil }

func (d *drain) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{d}, struct{ io.Reader }{r}, d.buffer[:])
}

var answers drain

// send returns the size of the answer. It is not safe for concurrent use.
func (c call) send(tb testing.TB, base string) int {
	tb.Helper()
	answers.bytes = 0
	testkit.Must(tb, c.try(base, bytes.NewReader(c.body), &answers))
	return answers.bytes
}

func (c call) fetch(tb testing.TB, base string) []byte {
	tb.Helper()
	var answer bytes.Buffer
	testkit.Must(tb, c.try(base, bytes.NewReader(c.body), &answer))
	return answer.Bytes()
}

// floor returns the time that a server which does nothing takes to read and write so many bytes.
func floor(tb testing.TB, body []byte, answerBytes int) time.Duration {
	var bodies drain
	idle := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = bodies.ReadFrom(r.Body)
		w.Header().Set("Content-Length", strconv.Itoa(answerBytes))
		for left := answerBytes; left > 0; left -= len(bodies.buffer) {
			_, _ = w.Write(bodies.buffer[:min(left, len(bodies.buffer))])
		}
	}))
	defer idle.Close()
	return meanTime(func() { post("/", body).send(tb, idle.URL) })
}

// meanTime repeats an action for a twentieth of a second, after one run that is not timed.
func meanTime(action func()) time.Duration {
	action()
	rounds, began := 0, time.Now()
	for ; rounds < 3 || time.Since(began) < 50*time.Millisecond; rounds++ {
		action()
	}
	return time.Since(began) / time.Duration(rounds)
}
