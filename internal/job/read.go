package job

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/bayesd/bayesd/internal/model"
)

// own returns nil unless the job is in this server's memory.
func (r *Runner) own(id string) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if own := r.runs[id]; own != nil && !own.expired() {
		return own
	}
	return nil
}

var idPattern = regexp.MustCompile(`^[A-Z2-7]{1,64}$`)

// Get returns a job of any replica.
func (r *Runner) Get(ctx context.Context, id string) (Job, error) {
	if own := r.own(id); own != nil {
		return r.snapshot(own), nil
	}
	if r.journal.Durable() && idPattern.MatchString(id) {
		record, found, err := r.journal.Job(context.WithoutCancel(ctx), id)
		if err != nil {
			return Job{}, r.journal.Unavailable(err)
		}
		if found {
			return fromRecord(record)
		}
	}
	return Job{}, model.Errorf(model.NotFound, "there is no job %s; jobs are kept for 24 hours after their end",
		model.Quote(id))
}

// Wait returns a job when it has ended, or as it stands when ctx does.
func (r *Runner) Wait(ctx context.Context, id string) (Job, error) {
	if own := r.own(id); own != nil {
		select {
		case <-own.done:
		case <-ctx.Done():
		}
		return r.snapshot(own), nil
	}
	for {
		job, err := r.Get(ctx, id)
		if err != nil || job.State.Ended() || !pause(ctx) {
			return job, err
		}
	}
}

// Cancel asks a job to stop, waits briefly for that, and returns the job. One
// that has ended, or that succeeds all the same, keeps its outcome.
func (r *Runner) Cancel(ctx context.Context, id string) (Job, error) {
	if own := r.own(id); own != nil {
		own.cancel(errCancelled)
	} else if job, err := r.Get(ctx, id); err != nil || job.State.Ended() {
		return job, err
	} else if err := r.journal.CancelJob(ctx, id); err != nil {
		return Job{}, r.journal.Unavailable(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return r.Wait(ctx, id)
}

// MostListed is the greatest number of jobs that List returns.
const MostListed = 1000

// List returns the newest jobs of all replicas, newest first and without their results.
func (r *Runner) List(ctx context.Context) ([]Job, error) {
	byID := map[string]Job{}
	r.mu.Lock()
	for id, own := range r.runs {
		if job := own.job; own.hasStarted() && !own.expired() {
			job.Result = nil
			byID[id] = job
		}
	}
	r.mu.Unlock()
	if r.journal.Durable() {
		records, err := r.journal.Jobs(ctx, MostListed)
		if err != nil {
			return nil, r.journal.Unavailable(err)
		}
		for _, record := range records {
			if _, isOwn := byID[record.ID]; !isOwn {
				if byID[record.ID], err = fromRecord(record); err != nil {
					return nil, err
				}
			}
		}
	}
	jobs := slices.SortedFunc(maps.Values(byID), func(a, b Job) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return jobs[:min(len(jobs), MostListed)], nil
}
