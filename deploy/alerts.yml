# Prometheus alert rules. Every process reports the same gauges, and counts only its own commits.
groups:
  - name: statelayer
    rules:
      - alert: StatelayerBacklogIsOld
        expr: max(statelayer_oldest_pending_run_seconds) > 300
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A run has been due for more than five minutes without starting.
          description: No worker is alive, none knows its action, they are too few, or a limit holds it. `statelayer status` names the subscription.
      # A counter misses the runs of a process that is not scraped, and those that end before its first scrape or after
      # its last. The gauge has them all, from the database, but forgets a run as soon as it is retried.
      - alert: StatelayerRunsFail
        expr: >-
          max(statelayer_recent_runs{status=~"failed|exhausted"}) > 0
          or sum(increase(statelayer_runs_ended_total{status=~"failed|exhausted"}[10m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Runs have failed.
          description: List them with `statelayer runs --status failed`, and `--status exhausted`. Mend the cause, then retry them.
      # Debounced runs are counted as status="debounced", so they never set this off.
      - alert: StatelayerLoopWasSuppressed
        expr: >-
          max(statelayer_recent_runs{status="suppressed"}) > 0
          or sum(increase(statelayer_runs_ended_total{status="suppressed"}[10m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: A chain was stopped by maxTriggerDepth or by the limit on runs from one root.
          description: List them with `statelayer runs --status suppressed`, and trace the events of those that were not debounced.
      - alert: StatelayerProjectionIsBehind
        expr: max by (projection) (statelayer_projection_lag_seconds) > 300
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The projection {{ $labels.projection }} lacks events that are more than five minutes old.
          description: It has stopped, is being rebuilt, or no worker has its version. `statelayer projections` says how far it is.
      - alert: StatelayerProjectionHasStopped
        expr: max by (projection) (statelayer_projection_stopped) == 1
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: The projection {{ $labels.projection }} keeps failing at one event.
          description: "`statelayer projections` shows its error. Mend the handler, and it goes on from that event."
      - alert: StatelayerSealIsOld
        expr: max(statelayer_unsealed_seconds) > 300
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Events have gone unsealed for more than five minutes.
          description: No worker has the key, or the log no longer extends its last seal. `statelayer seal sign` says which.
      - alert: StatelayerDatabaseIsDown
        expr: min(statelayer_database_up) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A statelayer process cannot reach its database.
          description: The database is down, hangs, or refuses the process. The process's log says which.
      # A process that starts while its database is down exits, so that outage shows here and not above.
      # A target is ours if its job is named so, or if it has given our metrics in the last day.
      - alert: StatelayerProcessIsDown
        expr: >-
          (up{job=~"statelayer.*"} or (up and on (job, instance) last_over_time(statelayer_commits_total[1d])))
          unless on (job, instance) statelayer_database_up
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The process at {{ $labels.instance }} does not report.
          description: It has stopped, cannot start, or a handler blocks its event loop. Read its log.
      # Service discovery forgets a worker that has stopped, which leaves no target to be down. The database knows.
      - alert: StatelayerHasNoWorker
        expr: max(statelayer_workers) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No worker is alive.
          description: No workflow, schedule or projection runs until one is started.
      - alert: StatelayerMetricsAreMissing
        expr: absent(statelayer_database_up)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No statelayer process reports, so the other alerts are blind.
          description: Every process is gone, or Prometheus does not find them. Look at its targets.
