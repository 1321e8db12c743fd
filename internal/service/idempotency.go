package service

import (
	"context"
	"fmt"
	"strconv"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/store"
)

// Key makes a request safe to repeat.
type Key struct {
	Value string
	// Fingerprint tells a repeat from another use of the key. It is called once
	// the use case has read all that it needs of the request, and perhaps again.
	Fingerprint func() ([]byte, error)
}

// stored returns the store's empty key for nil.
func (k *Key) stored() (store.Key, error) {
	if k == nil {
		return store.Key{}, nil
	}
	fingerprint, err := k.Fingerprint()
	return store.Key{Value: k.Value, Fingerprint: fingerprint}, err
}

var errInProgress = model.Errorf(model.InProgress,
	"a request with this Idempotency-Key is still running; repeat this one later to get its receipt")

// Idempotently returns the receipt of the request that has used a key, or else
// calls change, which must pass the key on in its Terms. Among replicas the store
// settles who is first; this keeps repeats on one from doing the work twice.
func (s *Service) Idempotently(
	ctx context.Context, key *Key, change func() (wire.Receipt, error),
) (wire.Receipt, error) {
	if _, taken := s.claimed.LoadOrStore(key.Value, nil); taken {
		return wire.Receipt{}, errInProgress
	}
	fingerprint, stored, used, err := s.store.Recall(ctx, key.Value)
	if err == nil && !used { // release 0.1.0 stored a key with its quotes
		fingerprint, stored, used, err = s.store.Recall(ctx, strconv.Quote(key.Value))
	}
	if err == nil && !used {
		defer s.claimed.Delete(key.Value)
		return s.firstHere(ctx, key, change)
	}
	s.claimed.Delete(key.Value)
	if err != nil {
		return wire.Receipt{}, err
	}
	return key.repeat(fingerprint, stored)
}

// firstHere calls change. That may fail just because another replica has meanwhile
// made it under the same key, as a deletion does, and then it is a repeat after all.
func (s *Service) firstHere(ctx context.Context, key *Key, change func() (wire.Receipt, error)) (wire.Receipt, error) {
	receipt, failure := change()
	if failure == nil || !s.journal.Shared() || model.CodeOf(failure) == model.Unavailable {
		return receipt, failure
	}
	if fingerprint, stored, used, err := s.store.Recall(ctx, key.Value); err == nil && used {
		return key.repeat(fingerprint, stored)
	}
	return receipt, failure
}

// repeat returns the receipt that was stored under the key, if it is that of the same request.
func (k *Key) repeat(fingerprint, stored []byte) (wire.Receipt, error) {
	repeat, err := k.stored()
	if err != nil {
		return wire.Receipt{}, err
	}
	if err := repeat.CheckRepeats(fingerprint); err != nil {
		return wire.Receipt{}, err
	}
	return wire.OpenReceipt(stored)
}

// remember stores the receipt of what was done outside a commit. That cannot
// be undone, so a failure here does not fail the request.
func (s *Service) remember(ctx context.Context, key *Key, receipt wire.Receipt) wire.Receipt {
	if key == nil {
		return receipt
	}
	stored, err := key.stored()
	if err == nil {
		err = s.store.Remember(context.WithoutCancel(ctx), stored, receipt.Stored())
	}
	if err != nil {
		s.logger.Warn("the receipt of an idempotency key was not stored", "error", err)
	}
	return receipt
}

// startOnce returns the job that the same request has started on any replica,
// or calls start if there is none or it has failed. The job is noted apart from
// the key itself, since a request whose job fails does not use that up.
func (s *Service) startOnce(ctx context.Context, key *Key, start func() (job.Job, error)) (job.Job, error) {
	if key == nil {
		return start()
	}
	note, err := key.stored()
	if err != nil {
		return job.Job{}, err
	}
	note.Value = fmt.Sprintf("job\n%x\n%s", note.Fingerprint, note.Value) // no client's key has a line break
	_, id, found, err := s.store.Recall(ctx, note.Value)
	if err != nil {
		return job.Job{}, err
	}
	if found {
		earlier, err := s.jobs.Get(ctx, string(id))
		if model.CodeOf(err) != model.NotFound && earlier.State != job.Failed {
			return earlier, err
		}
	}
	started, err := start()
	if err == nil {
		// The job runs either way, and the request's receipt is a second chance to store its key.
		_ = s.store.Remember(context.WithoutCancel(ctx), note, []byte(started.ID))
	}
	return started, err
}
