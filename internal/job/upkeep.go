package job

import (
	"context"
	"slices"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
)

// heartbeat is how often progress is written, leases are renewed and requests to cancel are noticed.
const heartbeat = 500 * time.Millisecond

// keepInStep keeps this server's jobs and the journal in agreement. What fails is tried again at the next beat.
func (r *Runner) keepInStep() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-r.lifetime.Done():
			r.saveEnded()
			return
		}
		if r.journal.Shared() {
			if err := r.beat(); err != nil {
				r.logger.Debug("jobs could not be renewed", "error", err)
				continue
			}
		}
		r.saveEnded()
	}
}

// beat tells other replicas of this one's jobs, and does what they have asked or decided.
func (r *Runner) beat() error {
	ids, reports := r.news()
	asked, err := r.journal.RenewJobs(r.lifetime, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		own := r.own(id)
		if cancel, alive := asked[id]; own != nil && cancel {
			own.cancel(errCancelled)
		} else if own != nil && !alive {
			own.cancel(errOrphaned)
		}
	}
	for _, job := range reports {
		if err := r.journal.ReportJob(r.lifetime, job.record()); err != nil {
			return err
		}
	}
	return r.journal.FailOrphans(r.lifetime, encodeError(errOrphaned))
}

// news returns the jobs that the journal takes to be under way, and those with new progress.
func (r *Runner) news() (ids []string, reports []Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, own := range r.runs {
		if own.hasStarted() {
			ids = append(ids, id)
		}
		if own.reported {
			reports, own.reported = append(reports, own.job), false
		}
	}
	return ids, reports
}

func (r *Runner) save(ended Job) bool {
	err := r.journal.EndJob(context.Background(), ended.record())
	r.logFailure(err)
	return err == nil
}

// logFailure is for a failure of the database, or nil, that no client is told of.
func (r *Runner) logFailure(err error) {
	if err != nil {
		_ = r.journal.Unavailable(err)
	}
}

// saveEnded writes the ends that the journal has missed.
func (r *Runner) saveEnded() {
	r.mu.Lock()
	unsaved := slices.Clone(r.ended)
	r.mu.Unlock()
	for _, own := range unsaved {
		if !r.save(own.job) {
			return
		}
		r.mu.Lock()
		if len(r.ended) > 0 && r.ended[0] == own {
			r.dropOldest()
		}
		r.mu.Unlock()
	}
}

// keptBytes bounds the ended jobs in memory. Beyond it the oldest go before their time.
const keptBytes = 64 << 20

func (own *run) size() int {
	const overhead = 2048
	return overhead + len(own.job.Result)
}

func (own *run) expired() bool {
	return own.job.State.Ended() && time.Since(own.endedAt) > journal.Retention
}

// keep holds an ended job in memory, for want of a journal that has it. The caller holds r.mu.
func (r *Runner) keep(own *run) {
	r.ended, r.endedBytes = append(r.ended, own), r.endedBytes+own.size()
	for len(r.ended) > 1 && (r.endedBytes > keptBytes || r.ended[0].expired()) {
		r.dropOldest()
	}
}

func (r *Runner) dropOldest() {
	oldest := r.ended[0]
	delete(r.runs, oldest.job.ID)
	r.ended[0] = nil
	r.ended, r.endedBytes = r.ended[1:], r.endedBytes-oldest.size()
}

// fleetingTime is how long a job may take and still not be stored.
const fleetingTime = time.Second

// keepFleeting holds as many fleeting jobs as a list can show. The caller holds r.mu.
func (r *Runner) keepFleeting(id string) {
	r.fleeting = append(r.fleeting, id)
	if len(r.fleeting) > MostListed {
		delete(r.runs, r.fleeting[0])
		r.fleeting = r.fleeting[1:]
	}
}
