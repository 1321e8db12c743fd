package faults

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func startReplicas(t *testing.T, args ...string) (database *pgtest.Server, a, b *servertest.Server) {
	t.Helper()
	database = pgtest.Start(t)
	options := servertest.Options{DB: database.URL, Args: args}
	return database, servertest.Start(t, options), servertest.Start(t, options)
}

func TestReadsGoOnWhilePostgreSQLRestartsUnderLoad(t *testing.T) {
	t.Parallel()
	database, a, b := startReplicas(t)
	l := startLoad(t, a, b)
	for range 2 {
		l.awaitProgress()
		database.Stop(t)
		for _, s := range []*servertest.Server{a, b} {
			wantUnavailable(t, s, rows("/samples", "Writer\n0\n"))
			s.Do(servertest.Request{Method: http.MethodPost, Path: modelURL + "/query", Body: "{}"})
			s.Do(get("/readyz"))
			testkit.Eventually(t, "the metrics show the outage", func() bool { return metric(t, s, "bayesd_database_up") == 0 })
		}
		database.Resume(t)
		for _, s := range []*servertest.Server{a, b} {
			testkit.Eventually(t, "the metrics show its end", func() bool { return metric(t, s, "bayesd_database_up") == 1 })
		}
	}
	l.audit()
}

func TestNoSecretIsShown(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	token, readToken, wrong := rand.Text(), rand.Text(), rand.Text()
	s := servertest.Start(t, servertest.Options{DB: database.URL, Token: token,
		Env: []string{"BAYESD_READ_TOKEN=" + readToken, "BAYESD_LOG_LEVEL=debug"}})
	s.Do(create(coin))
	var shown []string
	for _, credentials := range []string{"Bearer " + readToken, "Bearer " + wrong, "Basic " + token, token} {
		reply, err := s.Try(with(rows("/samples", oneRow), "Authorization", credentials))
		testkit.Must(t, err)
		shown = append(shown, string(reply.Body))
	}
	wantRowsOfA(t, s, 0)

	withPassword := func(password string) string { return strings.Replace(database.URL, database.Password, password, 1) }
	shown = append(shown,
		refusal(t, "password authentication failed", "--db", withPassword(wrong)),
		refusal(t, "percent-encode", "--db", withPassword("x@"+wrong)),
		refusal(t, "percent-encode", "--db", withPassword("x/"+wrong)),
		refusal(t, "sslmode", "--db", database.URL+"d"),
		refusal(t, "postgres://", "--db", strings.Replace(database.URL, "postgres:", "postgresql+psycopg:", 1)),
		refusal(t, "read token", "--db", "memory", "--token", token, "--read-token", token))

	database.Stop(t)
	shown = append(shown, string(wantUnavailable(t, s, rows("/samples", oneRow)).Body),
		string(wantUnavailable(t, s, get("/v1/jobs")).Body),
		refusal(t, "connecting to PostgreSQL", "--db", database.URL))
	for _, path := range []string{"/metrics", "/readyz", "/v1/limits"} {
		shown = append(shown, string(s.Do(get(path)).Body))
	}
	s.Stop()
	for _, text := range append(shown, s.Log()) {
		for _, secret := range []string{token, readToken, wrong, database.Password} {
			if strings.Contains(text, secret) {
				t.Errorf("a secret is in: %s", text)
			}
		}
	}
}
