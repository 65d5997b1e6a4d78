# Scrape /metrics on every API process and worker. Each reports the whole store's backlog, hence `max`.
groups:
  - name: fleetlore
    rules:
      - alert: FleetloreDown
        expr: absent(fleetlore_redis_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No fleetlore process is being scraped.

      - alert: FleetloreRedisDown
        expr: fleetlore_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: This process cannot read its Redis. Its log says why.

      - alert: FleetloreRedisFull
        # A series begins with its first refusals, and `increase` does not count those.
        expr: >-
          sum(increase(fleetlore_calls_total{code="out_of_memory"}[5m])) > 0
          or sum(fleetlore_calls_total{code="out_of_memory"}
          unless last_over_time(fleetlore_calls_total{code="out_of_memory"}[1h] offset 5m)) > 0
        labels: {severity: critical}
        annotations:
          summary: Redis refuses writes. Raise maxmemory, or close and forget.

      - alert: FleetloreQueueDown
        expr: fleetlore_queue_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: This process cannot read the queue. Its log says why.

      - alert: FleetloreCallsFailing
        expr: >-
          sum(rate(fleetlore_calls_total{code=~"unavailable|internal|unsupported_format"}[5m]))
          / sum(rate(fleetlore_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail through no fault of the caller.

      - alert: FleetloreNoWorkers
        expr: max(fleetlore_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is alive, so jobs, merges and erasures wait.

      - alert: FleetloreErasureLate
        expr: max(fleetlore_erasure_age_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Erased text is still in Redis. Run fleetlore doctor.

      - alert: FleetloreScrubFailing
        expr: max(fleetlore_scrub_failing) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Erased text is still in the private Redis's files. Make room on its disk.

      - alert: FleetloreJobsLate
        expr: max(fleetlore_job_age_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Writes wait in the queue. Add workers, or read their logs.

      - alert: FleetloreMergingLate
        expr: max(fleetlore_merge_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Journal entries wait to be merged. Add workers.

      - alert: FleetloreCallsSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(fleetlore_call_seconds_bucket{operation!~"batch|forget"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of calls take more than 250 ms.

      - alert: FleetloreSuccessFalling
        # With fewer outcomes than these, chance alone would often make such a fall.
        expr: >-
          sum(increase(fleetlore_success_total[6h])) / (sum(increase(fleetlore_outcomes_total[6h])) >= 200)
          < sum(increase(fleetlore_success_total[7d] offset 6h))
          / (sum(increase(fleetlore_outcomes_total[7d] offset 6h)) >= 200) - 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Runs succeed over 10 points less often than in the week before. Run fleetlore impact --order harm.
