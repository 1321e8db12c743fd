# The servers of one scrape job are taken to share one database.
groups:
  - name: bayesd-models
    rules:
      # Mean -log P(row) of the rows, each scored before it was learned.
      - record: model:bayesd_log_loss:mean1h
        expr: |
          sum by (job, model) (increase(bayesd_log_loss_total[1h]))
            / (sum by (job, model) (increase(bayesd_scored_rows_total[1h])) >= 100)

      # The baseline leaves out the hour that it is compared with.
      - record: model:bayesd_log_loss:baseline
        expr: |
          sum by (job, model) (increase(bayesd_log_loss_total[1d] offset 1h))
            / (sum by (job, model) (increase(bayesd_scored_rows_total[1d] offset 1h)) >= 1000)

      - alert: BayesdModelDrift
        expr: model:bayesd_log_loss:mean1h / model:bayesd_log_loss:baseline > 1.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "New rows fit the model {{ $labels.model }} worse than those of the day before."

      # A row of probability zero has no log-loss, so the rule above cannot see it. A model that is
      # created and fed between two scrapes is never seen at 0, so a new series counts in full.
      - alert: BayesdImpossibleRows
        expr: |
          sum by (job, model) (increase(bayesd_impossible_rows_total[15m])) > 0
            or sum by (job, model) (bayesd_impossible_rows_total unless bayesd_impossible_rows_total offset 15m) > 0
        labels: {severity: warning}
        annotations:
          summary: "The model {{ $labels.model }} was given rows that it held to be impossible."

      # A stream of batches keeps a model stale at every scrape although fits keep up, hence the "unless".
      - alert: BayesdFitStale
        expr: |
          max by (job, model) (bayesd_fit_stale > 0 or bayesd_pending_rows > 0)
            unless max by (job, model) (changes(bayesd_fit_version[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The model {{ $labels.model }} has waited 30 minutes for a fit."

  - name: bayesd-servers
    rules:
      - alert: BayesdDown
        expr: up{job="bayesd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: BayesdDatabaseDown
        expr: bayesd_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, and serves only reads."

      # "for" outlasts the window, so one short outage does not fire it.
      - alert: BayesdCommitsFailing
        expr: sum by (job, instance) (increase(bayesd_journal_commits_total{outcome="failed"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Commits have kept failing on {{ $labels.instance }} for 5 minutes."
