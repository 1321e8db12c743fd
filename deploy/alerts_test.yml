# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: drift
    interval: 1m
    input_series:
      # After three hours a row of "shifted" costs 3 instead of 2, and comes through another replica.
      - {series: 'bayesd_scored_rows_total{job="bayesd",instance="a",model="shifted"}', values: 0+100x180 18000x60}
      - {series: 'bayesd_log_loss_total{job="bayesd",instance="a",model="shifted"}', values: 0+200x180 36000x60}
      - {series: 'bayesd_scored_rows_total{job="bayesd",instance="b",model="shifted"}', values: 0x180 100+100x60}
      - {series: 'bayesd_log_loss_total{job="bayesd",instance="b",model="shifted"}', values: 0x180 300+300x60}
      # A restart, and then ten times the rows at the same cost.
      - {series: 'bayesd_scored_rows_total{job="bayesd",instance="a",model="steady"}', values: 0+100x180 0+1000x60}
      - {series: 'bayesd_log_loss_total{job="bayesd",instance="a",model="steady"}', values: 0+200x180 0+2000x60}
      # Too few rows to judge by.
      - {series: 'bayesd_scored_rows_total{job="bayesd",instance="a",model="quiet"}', values: 0+100x120 12001+1x120}
      - {series: 'bayesd_log_loss_total{job="bayesd",instance="a",model="quiet"}', values: 0+200x120 24009+9x120}
    alert_rule_test:
      - {eval_time: 3h, alertname: BayesdModelDrift}
      - eval_time: 4h
        alertname: BayesdModelDrift
        exp_alerts:
          - exp_labels: {job: bayesd, model: shifted, severity: warning}
            exp_annotations: {summary: New rows fit the model shifted worse than those of the day before.}

  - name: impossible rows
    interval: 1m
    input_series:
      - {series: 'bayesd_impossible_rows_total{job="bayesd",instance="a",model="m"}', values: 0x10 3x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: BayesdImpossibleRows}
      - eval_time: 12m
        alertname: BayesdImpossibleRows
        exp_alerts:
          - exp_labels: {job: bayesd, model: m, severity: warning}
            exp_annotations: {summary: The model m was given rows that it held to be impossible.}
      - {eval_time: 30m, alertname: BayesdImpossibleRows}

  - name: impossible rows before a model's first scrape
    interval: 1m
    input_series:
      - {series: 'bayesd_impossible_rows_total{job="bayesd",instance="a",model="new"}', values: _x20 3x30}
      - {series: 'bayesd_impossible_rows_total{job="bayesd",instance="a",model="sound"}', values: _x20 0x30}
    alert_rule_test:
      - eval_time: 21m
        alertname: BayesdImpossibleRows
        exp_alerts:
          - exp_labels: {job: bayesd, model: new, severity: warning}
            exp_annotations: {summary: The model new was given rows that it held to be impossible.}
      - {eval_time: 40m, alertname: BayesdImpossibleRows}

  - name: stale fits
    interval: 1m
    input_series:
      - {series: 'bayesd_fit_stale{job="bayesd",instance="a",model="stuck"}', values: 1x40}
      - {series: 'bayesd_fit_stale{job="bayesd",instance="b",model="stuck"}', values: 1x40}
      - {series: 'bayesd_fit_version{job="bayesd",instance="a",model="stuck"}', values: 7x40}
      - {series: 'bayesd_pending_rows{job="bayesd",instance="a",model="unfitted"}', values: 50x40}
      - {series: 'bayesd_fit_stale{job="bayesd",instance="a",model="streaming"}', values: 1x40}
      - {series: 'bayesd_fit_version{job="bayesd",instance="a",model="streaming"}', values: 7+60x40}
      - {series: 'bayesd_fit_stale{job="bayesd",instance="a",model="fresh"}', values: 0x40}
      - {series: 'bayesd_pending_rows{job="bayesd",instance="a",model="fresh"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: BayesdFitStale}
      - eval_time: 35m
        alertname: BayesdFitStale
        exp_alerts:
          - exp_labels: {job: bayesd, model: stuck, severity: warning}
            exp_annotations: {summary: The model stuck has waited 30 minutes for a fit.}
          - exp_labels: {job: bayesd, model: unfitted, severity: warning}
            exp_annotations: {summary: The model unfitted has waited 30 minutes for a fit.}

  - name: failing commits
    interval: 15s
    input_series:
      - {series: 'bayesd_journal_commits_total{job="bayesd",instance="full",outcome="failed"}', values: 0+1x60}
      - {series: 'bayesd_journal_commits_total{job="bayesd",instance="blip",outcome="failed"}', values: 0 20x60}
      - {series: 'bayesd_journal_commits_total{job="bayesd",instance="blip",outcome="ok"}', values: 0+100x60}
    alert_rule_test:
      - {eval_time: 3m, alertname: BayesdCommitsFailing}
      - eval_time: 7m
        alertname: BayesdCommitsFailing
        exp_alerts:
          - exp_labels: {job: bayesd, instance: full, severity: critical}
            exp_annotations: {summary: Commits have kept failing on full for 5 minutes.}

  - name: outages
    interval: 1m
    input_series:
      - {series: 'up{job="bayesd",instance="a"}', values: 1 0x5}
      - {series: 'up{job="other",instance="c"}', values: 0x6}
      - {series: 'bayesd_database_up{job="bayesd",instance="b"}', values: 1 0x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: BayesdDown}
      - {eval_time: 1m, alertname: BayesdDatabaseDown}
      - eval_time: 4m
        alertname: BayesdDown
        exp_alerts:
          - exp_labels: {job: bayesd, instance: a, severity: critical}
            exp_annotations: {summary: a cannot be scraped.}
      - eval_time: 4m
        alertname: BayesdDatabaseDown
        exp_alerts:
          - exp_labels: {job: bayesd, instance: b, severity: critical}
            exp_annotations: {summary: "b cannot reach its database, and serves only reads."}
