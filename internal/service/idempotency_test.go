package service

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/pgtest"
)

func keyed(value string) Terms {
	return Terms{Key: &Key{value, func() ([]byte, error) { return []byte("request"), nil }}}
}

func TestAKeyThatWasStoredWithItsQuotesIsFound(t *testing.T) {
	f := open(t, "memory").create("m")
	first, err := f.Forget(t.Context(), keyed(`"k1"`), f.get("m"))
	f.must(err)
	again, err := f.Idempotently(t.Context(), keyed("k1").Key, func() (wire.Receipt, error) {
		return wire.Receipt{}, errors.New("the change was made again")
	})
	if err != nil || !again.Repeated || again.Stamp != first.Stamp {
		t.Errorf("got %+v, %v", again, err)
	}
}

func TestADeletionThatAnotherReplicaCommitsMeanwhileIsARepeat(t *testing.T) {
	url, terms := pgtest.Start(t).URL, keyed("k")
	a, b := open(t, url).create("m"), open(t, url)
	again, err := b.Idempotently(t.Context(), terms.Key, func() (wire.Receipt, error) {
		_, err := a.Delete(t.Context(), terms, a.get("m"))
		a.must(err)
		_, err = b.store.Newest(t.Context(), "m")
		return wire.Receipt{}, err
	})
	if err != nil || !again.Repeated {
		t.Errorf("got %+v, %v", again, err)
	}
}

func TestARepeatOfAnUnansweredRequestJoinsItsJob(t *testing.T) {
	f := open(t, "memory").create("m")
	// unanswered leaves a job as a server does that dies before it answers.
	unanswered := func(terms Terms, outcome error) string {
		run := func(context.Context, job.Reporter) (jsontext.Value, error) { return jsontext.Value("{}"), outcome }
		started, err := f.startOnce(t.Context(), terms.Key, func() (job.Job, error) {
			return f.jobs.Start(t.Context(), job.Task{Kind: "fit", Run: run})
		})
		f.must(err)
		return f.await(t.Context(), started, time.Minute).ID
	}
	fit := func(terms Terms) job.Job { return f.jobOf(f.Fit(t.Context(), terms, f.get("m"), &wire.FitRequest{})) }

	if id := unanswered(keyed("a"), nil); fit(keyed("a")).ID != id {
		t.Error("a second fit was started")
	}
	id := unanswered(keyed("b"), nil)
	search := f.jobOf(f.FindStructure(t.Context(), keyed("b"), csv(completeRows), &wire.StructureParams{Name: "m"}))
	if search.ID != id {
		t.Error("a second search was started")
	}
	id = unanswered(keyed("c"), model.Errorf(model.Unavailable, "the server died"))
	if again := fit(keyed("c")); again.ID == id || again.State != job.Done {
		t.Errorf("after a failure, got %+v", again)
	}
	if fit(keyed("d")).ID != unanswered(keyed("d"), nil) {
		t.Error("a request did not note its job")
	}
}
