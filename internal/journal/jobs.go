package journal

import (
	"context"
	"database/sql"
	"time"
)

// Job is the stored form of a job. The methods on jobs need a durable journal.
type Job struct {
	ID, Kind, Model, State string
	Progress               float64
	Created                time.Time
	Error, Result          []byte
}

// InsertJob stores a new job of this server.
func (j *Journal) InsertJob(ctx context.Context, job Job) error {
	_, err := j.exec(ctx, `INSERT INTO bayesd_jobs (id, kind, model, state, progress, created, lease)
		VALUES ($1, $2, $3, $4, 0, $5, `+j.lease+`)`, job.ID, job.Kind, job.Model, job.State, job.Created.UnixMicro())
	return err
}

// ClaimJob marks a job as running, unless another that runs has the same non-empty exclusive value.
func (j *Journal) ClaimJob(ctx context.Context, id, exclusive string) (bool, error) {
	changed, err := j.exec(ctx, `UPDATE bayesd_jobs SET state = 'running', holds = NULLIF($2, '')
		WHERE id = $1 AND lease IS NOT NULL
			AND NOT EXISTS (SELECT 1 FROM bayesd_jobs WHERE holds = $2 AND id <> $1)`, id, exclusive)
	return changed > 0, err
}

// ReportJob stores the progress and partial result of a job that has not ended.
func (j *Journal) ReportJob(ctx context.Context, job Job) error {
	_, err := j.exec(ctx, `UPDATE bayesd_jobs SET progress = $2, result = $3
		WHERE id = $1 AND lease IS NOT NULL`, job.ID, job.Progress, job.Result)
	return err
}

// EndJob stores how a job of this server ended, whether or not it was inserted.
func (j *Journal) EndJob(ctx context.Context, job Job) error {
	_, err := j.exec(ctx, `INSERT INTO bayesd_jobs (`+jobColumns+`, result, ended)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, progress = excluded.progress, error = excluded.error,
			result = excluded.result, ended = excluded.ended, lease = NULL, holds = NULL`,
		job.ID, job.Kind, job.Model, job.State, job.Progress, job.Created.UnixMicro(), job.Error, job.Result,
		time.Now().UnixMicro())
	return err
}

// CancelJob asks the server of a job to cancel it.
func (j *Journal) CancelJob(ctx context.Context, id string) error {
	_, err := j.exec(ctx, `UPDATE bayesd_jobs SET cancel = 1 WHERE id = $1 AND lease IS NOT NULL`, id)
	return err
}

var renewLeases = newBulk(`UPDATE bayesd_jobs SET lease = `+postgresLease+`
	WHERE lease IS NOT NULL AND id IN (%s) RETURNING id, cancel`, "?", ",")

// RenewJobs extends the leases of those of the jobs that are not yet taken to have
// ended, and returns for each whether it is to be cancelled. It is for a shared journal.
func (j *Journal) RenewJobs(ctx context.Context, ids []string) (map[string]bool, error) {
	values := make([]any, len(ids))
	for i, id := range ids {
		values[i] = id
	}
	s := j.session(ctx, j.writes)
	defer s.close()
	cancel := map[string]bool{}
	collect := func(rows *sql.Rows) error {
		var id string
		var asked int
		err := rows.Scan(&id, &asked)
		cancel[id] = asked != 0
		return err
	}
	return cancel, renewLeases.query(s, values, collect)
}

// FailOrphans ends with the given error the jobs whose server has died. On SQLite
// those are all that have not ended, so call it only before starting any.
func (j *Journal) FailOrphans(ctx context.Context, failure []byte) error {
	_, err := j.exec(ctx, `UPDATE bayesd_jobs SET state = 'failed', error = $1, result = NULL,
			ended = $2, lease = NULL, holds = NULL
		WHERE lease < `+j.now, failure, time.Now().UnixMicro())
	return err
}

const (
	jobColumns = `id, kind, model, state, progress, created, error`
	jobIsKept  = `(ended IS NULL OR ended > $1)`
)

// Job returns a job that has not expired.
func (j *Journal) Job(ctx context.Context, id string) (job Job, found bool, err error) {
	jobs, err := j.selectJobs(ctx, `SELECT `+jobColumns+`, result FROM bayesd_jobs WHERE `+jobIsKept+` AND id = $2`, id)
	if len(jobs) == 0 {
		return Job{}, false, err
	}
	return jobs[0], true, err
}

// Jobs returns the newest jobs, without their results.
func (j *Journal) Jobs(ctx context.Context, most int) ([]Job, error) {
	return j.selectJobs(ctx, `SELECT `+jobColumns+`, NULL FROM bayesd_jobs WHERE `+jobIsKept+`
		ORDER BY created DESC LIMIT $2`, most)
}

func (j *Journal) selectJobs(ctx context.Context, query string, arg any) (jobs []Job, err error) {
	err = j.query(ctx, func(rows *sql.Rows) error {
		var job Job
		var created int64
		err := rows.Scan(&job.ID, &job.Kind, &job.Model, &job.State, &job.Progress, &created, &job.Error, &job.Result)
		job.Created = time.UnixMicro(created).UTC()
		jobs = append(jobs, job)
		return err
	}, query, time.Now().Add(-Retention).UnixMicro(), arg)
	return jobs, err
}
