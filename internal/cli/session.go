package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

// session is one command's connection to a service. A command is about one model.
type session struct {
	ctx     context.Context
	streams Streams
	flags   []*kong.Flag
	token   string

	base      string
	transport http.RoundTripper
	local     *service.Service // nil with --url
	model     string
	version   int64 // of the model, as last seen; every replica must answer from this one or later
	readStdin bool
}

func (s *session) connect(address string, limits service.Limits) (err error) {
	if address != "" {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return errors.New("--url must begin with http:// or https://, as in http://localhost:8080")
		}
		s.base, s.transport = strings.TrimRight(address, "/"), http.DefaultTransport
		return nil
	}
	if err := limits.Check(); err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(s.streams.Err, &slog.HandlerOptions{Level: slog.LevelError}))
	s.local, err = service.Open(s.ctx, "memory", limits, logger)
	if err != nil {
		return err
	}
	handler := api.New(s.local, api.Options{Console: http.NotFoundHandler(), Logger: logger})
	s.base, s.transport, s.token = "http://localhost", inProcess{handler}, ""
	return nil
}

func (s *session) close() error {
	if s.local == nil {
		return nil
	}
	return s.local.Close()
}

// route returns the path of one of the model's routes.
func (s *session) route(name string) string {
	return "/v1/models/" + url.PathEscape(s.model) + "/" + name
}

type request struct {
	method, path   string // POST by default
	params         url.Values
	body           input
	accept, prefer string
}

// send copies a successful answer to out as it arrives.
func (s *session) send(r request, out io.Writer) error {
	if r.body.ReadCloser != nil {
		defer r.body.Close()
	}
	address := s.base + r.path + "?" + r.params.Encode()
	sent, err := http.NewRequestWithContext(s.ctx, cmp.Or(r.method, http.MethodPost), address, r.body.ReadCloser)
	if err != nil {
		return err
	}
	for name, value := range map[string]string{
		"Content-Type": r.body.media, "Content-Encoding": r.body.encoding, "Accept": r.accept, "Prefer": r.prefer,
	} {
		if value != "" {
			sent.Header.Set(name, value)
		}
	}
	sent.Header.Set("Bayesd-Min-Version", strconv.FormatInt(s.version, 10))
	if s.token != "" {
		sent.Header.Set("Authorization", "Bearer "+s.token)
	}
	answer, err := s.transport.RoundTrip(sent)
	if err != nil {
		return fmt.Errorf("the server at --url did not answer: %w", err)
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusMultipleChoices {
		var failure model.Error
		if json.UnmarshalRead(answer.Body, &failure) != nil || failure.Detail == "" {
			return fmt.Errorf("something other than bayesd is at --url: it answers %s", answer.Status)
		}
		return s.refusal(&failure, r.body)
	}
	version, _ := strconv.ParseInt(answer.Header.Get("Bayesd-Version"), 10, 64) // 0 without the header
	s.version = max(s.version, version)
	_, err = io.Copy(out, answer.Body)
	return err
}

// fetch returns a whole answer, which it also decodes into a value.
func (s *session) fetch(r request, into any) (jsontext.Value, error) {
	var text strings.Builder
	if err := s.send(r, &text); err != nil {
		return nil, err
	}
	answer := jsontext.Value(text.String())
	return answer, json.Unmarshal(answer, into)
}

// atOnce makes a request answer with its job, whose id must be known before an interrupt can cancel it.
const atOnce = "respond-async"

type job struct {
	ID       string         `json:"id"`
	Kind     string         `json:"kind"`
	State    string         `json:"state"`
	Progress float64        `json:"progress"`
	Result   jsontext.Value `json:"result"`
	Error    *model.Error   `json:"error"`
}

// finish waits for a job, and returns its result. It shows progress on a terminal, and cancels the job on an interrupt.
func (s *session) finish(j job) (jsontext.Value, error) {
	path := "/v1/jobs/" + url.PathEscape(j.ID)
	line := progressLine{out: s.streams.Err, visible: s.streams.ErrTerminal}
	defer line.erase()
	for j.State == "queued" || j.State == "running" {
		if _, err := s.fetch(request{method: http.MethodGet, path: path, prefer: "wait=1"}, &j); err != nil {
			s.cancel(path)
			return nil, err
		}
		line.show(j.Kind, j.Progress)
	}
	switch {
	case j.State == "done":
		return j.Result, s.noteVersion(j.Result)
	case j.State == "failed" && j.Error != nil:
		return nil, s.refusal(j.Error, input{})
	}
	return nil, fmt.Errorf("the job was %s", j.State)
}

func (s *session) cancel(jobPath string) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(s.ctx), 5*time.Second)
	defer stop()
	lasting := *s
	lasting.ctx = ctx
	_ = lasting.send(request{method: http.MethodDelete, path: jobPath}, io.Discard) // the first failure is reported
}

// noteVersion takes in the version that a fit or a search has made.
func (s *session) noteVersion(result jsontext.Value) error {
	var made struct {
		Version int64 `json:"version"`
		Model   struct {
			Version int64 `json:"version"`
		} `json:"model"`
	}
	err := json.Unmarshal(result, &made)
	s.version = max(s.version, made.Version, made.Model.Version)
	return err
}
