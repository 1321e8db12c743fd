package job

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/budget"
)

// Account is a job's account in the budget. The request that starts the job may
// open it early, so that what it reads for the job stays reserved.
type Account struct {
	Context context.Context // of that request, with this account

	account *budget.Account
	started bool // a job has it, and closes it at its end
}

// OpenAccount returns an account for a Task. The caller must defer its Abandon.
func (r *Runner) OpenAccount(ctx context.Context, class budget.Class) *Account {
	ctx, account := r.pool.Open(ctx, class)
	return &Account{Context: ctx, account: account}
}

// Abandon closes the account, unless a job has it.
func (a *Account) Abandon() {
	if !a.started {
		a.account.Close()
	}
}

// Explain replaces the error of work that the budget has stopped by the reason.
func (a *Account) Explain(err error) error {
	if errors.Is(err, context.Canceled) && a.Context.Err() != nil {
		return context.Cause(a.Context)
	}
	return err
}

// during returns a context with the account, which ends when another does.
func (a *Account) during(lifetime context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(a.Context))
	stop := context.AfterFunc(lifetime, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// RunInRequest does a task within the request that opened its account. The job is
// stored nowhere, takes no place among the others, and ends with that request.
func RunInRequest(task Task) (Job, error) {
	job := New(task.Kind, task.Model)
	result, err := task.Run(task.Account.Context, IgnoreProgress)
	job.State, job.Progress, job.Result = Done, 1, result
	return job, task.Account.Explain(err)
}

// IgnoreProgress is the Reporter of work that nobody watches.
func IgnoreProgress(float64, jsontext.Value) {}
