// Package metrics counts what a service does, for Prometheus.
package metrics

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

// Collector is a prometheus.Collector of everything but HTTP. The series of
// models are made from the store at each scrape, so a deleted model has none.
type Collector struct {
	Sources

	fits, commits              *prometheus.CounterVec
	fitSeconds, commitSeconds  prometheus.Histogram
	changes, bytes             prometheus.Counter
	commitsDone, commitsFailed prometheus.Counter

	mutex   sync.Mutex
	tallies map[string]tally // of the models that this replica has given rows
}

// Sources are the parts of a service whose figures are read at each scrape.
type Sources struct {
	Store     *store.Store
	Jobs      *job.Runner
	Engine    *infer.Engine
	Pool      *budget.Pool
	PoolBytes int64
}

type tally struct {
	rows int64
	learn.Score
}

// New returns a Collector, whose Sources must be set before it takes rows or a scrape.
func New() *Collector {
	m := &Collector{
		tallies: map[string]tally{},
		fits: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bayesd_fits_total",
			Help: "Runs of EM. A void one was overtaken by a retraction or a reshaping.",
		}, []string{"outcome"}),
		fitSeconds: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "bayesd_fit_duration_seconds",
			Help:    "Time of a run of EM.",
			Buckets: prometheus.ExponentialBuckets(0.004, 4, 11),
		}),
		commits: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bayesd_journal_commits_total",
			Help: "Transactions of the journal.",
		}, []string{"outcome"}),
		commitSeconds: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "bayesd_journal_commit_duration_seconds",
			Help:    "Time of a transaction of the journal.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}),
		changes: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "bayesd_journal_changes_total",
			Help: "Changes that this server has committed.",
		}),
		bytes: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "bayesd_journal_written_bytes_total",
			Help: "Size of the changes that this server has committed.",
		}),
	}
	m.commitsDone, m.commitsFailed = m.commits.WithLabelValues("ok"), m.commits.WithLabelValues("failed")
	for _, outcome := range []string{"done", "failed", "cancelled", "void"} {
		m.fits.WithLabelValues(outcome)
	}
	return m
}

// Committed counts a transaction of the journal.
func (m *Collector) Committed(changes, bytes int, took time.Duration, err error) {
	m.commitSeconds.Observe(took.Seconds())
	if err != nil {
		m.commitsFailed.Inc()
		return
	}
	m.commitsDone.Inc()
	m.changes.Add(float64(changes))
	m.bytes.Add(float64(bytes))
}

// Fitted counts a run of EM.
func (m *Collector) Fitted(took time.Duration, err error) {
	outcome := "failed"
	switch {
	case err == nil:
		outcome = "done"
	case errors.Is(err, edit.ErrFitVoid):
		outcome = "void"
	case errors.Is(err, context.Canceled):
		outcome = "cancelled"
	}
	m.fits.WithLabelValues(outcome).Inc()
	m.fitSeconds.Observe(took.Seconds())
}

// Ingested counts a batch that a model has learned.
func (m *Collector) Ingested(name string, rows int64, score learn.Score) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, err := m.Store.Get(name); err != nil {
		return // deleted since the commit
	}
	sum := m.tallies[name]
	sum.rows += rows
	sum.LogLoss += score.LogLoss
	sum.Scored += score.Scored
	sum.Impossible += score.Impossible
	m.tallies[name] = sum
}

// Forget drops the counts of a deleted model.
func (m *Collector) Forget(name string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.tallies, name)
}

// series is one family of metrics whose values are read at each scrape.
type series struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) series {
	return series{prometheus.NewDesc("bayesd_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) series {
	return series{prometheus.NewDesc("bayesd_"+name, help, labels, nil), prometheus.CounterValue}
}

func (s series) of(value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(s.desc, s.kind, value, labels...)
}

var (
	modelCount     = gauge("models", "Models.")
	rowsIngested   = counter("rows_ingested_total", "Rows that this server has learned, unweighted.", "model")
	pendingRows    = gauge("pending_rows", "Incomplete rows that no fit has taken in yet.", "model")
	keptRows       = gauge("kept_rows", "Distinct complete rows that a model with keep_rows holds.", "model")
	keptBytes      = gauge("kept_bytes", "Memory of those rows, as --max-kept-bytes counts it.", "model")
	fitStale       = gauge("fit_stale", "1 if the model has changed since its fit.", "model")
	fitVersion     = gauge("fit_version", "The model's version at its last fit.", "model")
	logLoss        = counter("log_loss_total", "Weighted sum of -log P(row) before each row's batch.", "model")
	scoredRows     = counter("scored_rows_total", "Weight of the rows in bayesd_log_loss_total.", "model")
	impossibleRows = counter("impossible_rows_total", "Weight of the rows that were impossible before their batch.",
		"model")

	databaseUp     = gauge("database_up", "1 while the database answers.")
	journalRecords = gauge("journal_records", "Changes since each model's checkpoint.")
	journalBytes   = gauge("journal_bytes", "Size of the changes since each model's checkpoint.")
	checkpoints    = counter("journal_checkpoints_total", "Checkpoints that this server has written.")
	queuedWrites   = gauge("journal_queued_writes", "Changes waiting for the database.")
	jobCount       = gauge("jobs", "Jobs of this server that have not ended.", "state")
	planHits       = counter("plan_cache_hits_total", "Queries that found their plan in the cache.")
	planMisses     = counter("plan_cache_misses_total", "Queries that had to be planned.")
	planBytes      = gauge("plan_cache_bytes", "Memory of cached plans.")
	queryMemory    = gauge("query_memory_bytes", "Memory that requests and jobs have reserved.")
	cacheMemory    = gauge("cache_memory_bytes", "Memory of caches that give way to reservations.")
	longWork       = gauge("long_computations", "Requests and jobs that take turns on the processors.")
	memoryBudget   = gauge("query_memory_limit_bytes", "The limit on bayesd_query_memory_bytes.")
	waitingQueries = gauge("queries_waiting", "Requests and jobs that wait for memory.")
)

// Describe describes nothing, which makes the collector unchecked: which series exist depends on the models.
func (m *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *Collector) Collect(out chan<- prometheus.Metric) {
	collectors := []prometheus.Collector{m.fits, m.fitSeconds, m.commits, m.commitSeconds, m.changes, m.bytes}
	for _, collector := range collectors {
		collector.Collect(out)
	}
	stored, jobs, engine := m.Store.Stats(), m.Jobs.Stats(), m.Engine.Stats()
	out <- databaseUp.of(oneIf(m.Store.Healthy() == nil))
	out <- journalRecords.of(float64(stored.JournalRecords))
	out <- journalBytes.of(float64(stored.JournalBytes))
	out <- checkpoints.of(float64(stored.Checkpoints))
	out <- queuedWrites.of(float64(stored.Queued))
	out <- jobCount.of(float64(jobs.Queued), "queued")
	out <- jobCount.of(float64(jobs.Running), "running")
	out <- planHits.of(float64(engine.PlanHits))
	out <- planMisses.of(float64(engine.PlanMisses))
	out <- planBytes.of(float64(engine.PlanBytes))
	shared := m.Pool.Stats()
	out <- queryMemory.of(float64(shared.ReservedBytes))
	out <- cacheMemory.of(float64(shared.CachedBytes))
	out <- longWork.of(float64(shared.Dear))
	out <- memoryBudget.of(float64(m.PoolBytes))
	out <- waitingQueries.of(float64(shared.WaitingForMemory))

	models := m.Store.List()
	out <- modelCount.of(float64(len(models)))
	for _, p := range models {
		m.collectModel(out, p.Model)
	}
}

// collectModel gives counters from 0 on, since a rate misses the first rise of a series that begins with it.
func (m *Collector) collectModel(out chan<- prometheus.Metric, of *model.Model) {
	m.mutex.Lock()
	sum := m.tallies[of.Name]
	m.mutex.Unlock()
	out <- rowsIngested.of(float64(sum.rows), of.Name)
	out <- pendingRows.of(float64(of.PendingRows()), of.Name)
	if of.Definition.KeepRows {
		out <- keptRows.of(float64(of.KeptRows()), of.Name)
		out <- keptBytes.of(float64(of.KeptBytes()), of.Name)
	}
	if fit := of.FitStatus(); fit != nil {
		out <- fitStale.of(oneIf(fit.Stale), of.Name)
		out <- fitVersion.of(float64(fit.Version), of.Name)
	}
	out <- logLoss.of(sum.LogLoss, of.Name)
	out <- scoredRows.of(sum.Scored, of.Name)
	out <- impossibleRows.of(sum.Impossible, of.Name)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
