# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy fleet whose callers make mistakes
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x20}
      - {series: 'fleetlore_workers', values: 2+0x20}
      - {series: 'fleetlore_queue_up', values: 1+0x20}
      - {series: 'fleetlore_scrub_failing', values: 0+0x20}
      - {series: 'fleetlore_job_age_seconds', values: 1+0x20}
      - {series: 'fleetlore_merge_age_seconds', values: 1+0x20}
      - {series: 'fleetlore_erasure_age_seconds', values: 1+0x20}
      - {series: 'fleetlore_calls_total{code="ok"}', values: 0+100x20}
      - {series: 'fleetlore_calls_total{code="cap_reached"}', values: 0+50x20}
      - {series: 'fleetlore_calls_total{code="out_of_memory"}', values: 7+0x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="0.25"}', values: 0+100x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="1.0"}', values: 0+100x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: nothing is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FleetloreDown"}', value: 1}

  - name: Redis is down
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 0+0x20}
      - {series: 'fleetlore_calls_total{code="ok"}', values: 0+100x20}
      - {series: 'fleetlore_calls_total{code="unavailable"}', values: 0+5x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FleetloreRedisDown"}', value: 1}
          - {labels: '{alertname="FleetloreCallsFailing"}', value: 1}

  - name: Redis is full and slow
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x20}
      - {series: 'fleetlore_calls_total{code="out_of_memory"}', values: 0+1x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="0.25"}', values: 0+90x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="1.0"}', values: 0+100x20}
      - {series: 'fleetlore_call_seconds_bucket{operation="recall", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FleetloreRedisFull"}', value: 1}
          - {labels: '{alertname="FleetloreCallsSlow"}', value: 1}

  - name: the workers are gone
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x20}
      - {series: 'fleetlore_workers', values: 0+0x20}
      - {series: 'fleetlore_job_age_seconds', values: 0+60x20}
      - {series: 'fleetlore_merge_age_seconds', values: 0+60x20}
      - {series: 'fleetlore_erasure_age_seconds', values: 0+60x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FleetloreNoWorkers"}', value: 1}
          - {labels: '{alertname="FleetloreErasureLate"}', value: 1}
          - {labels: '{alertname="FleetloreMergingLate"}', value: 1}
          - {labels: '{alertname="FleetloreJobsLate"}', value: 1}

  - name: Redis is full for one burst, between two scrapes
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x20}
      - {series: 'fleetlore_calls_total{code="out_of_memory"}', values: _x10 40+0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="FleetloreRedisFull"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: the queue is away and the disk is full
    interval: 1m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x20}
      - {series: 'fleetlore_queue_up', values: 0+0x20}
      - {series: 'fleetlore_scrub_failing', values: 1+0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FleetloreQueueDown"}', value: 1}
          - {labels: '{alertname="FleetloreScrubFailing"}', value: 1}

  - name: success falls from 0.8 to 0.5
    interval: 5m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x240}
      - {series: 'fleetlore_outcomes_total{status="added"}', values: 0+10x240}
      - {series: 'fleetlore_success_total{status="added"}', values: 0+8x167 1344+5x72}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20h
        exp_samples:
          - {labels: '{alertname="FleetloreSuccessFalling"}', value: 1}

  - name: success dips from 0.8 to 0.75
    interval: 5m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x240}
      - {series: 'fleetlore_outcomes_total{status="added"}', values: 0+10x240}
      - {series: 'fleetlore_success_total{status="added"}', values: 0+8x167 1344+7.5x72}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20h
        exp_samples: []

  - name: success falls among too few outcomes to tell
    interval: 5m
    input_series:
      - {series: 'fleetlore_redis_up', values: 1+0x240}
      - {series: 'fleetlore_outcomes_total{status="added"}', values: 0+2x240}
      - {series: 'fleetlore_success_total{status="added"}', values: 0+2x167 336+1x72}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20h
        exp_samples: []
