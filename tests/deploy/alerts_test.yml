# For `promtool test rules`. A check without exp_alerts expects none.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 15s

tests:
  - name: a takeover is quiet, and two servers that stand by are not
    interval: 15s
    input_series:
      - {series: 'arena_active{instance="a"}', values: 1x7 0x40}
      - {series: 'arena_active{instance="b"}', values: 0x8 1x14 0x24}
    alert_rule_test:
      - {alertname: ArenaNoActiveServer, eval_time: 2m}
      - {alertname: ArenaNoActiveServer, eval_time: 5m}
      - alertname: ArenaNoActiveServer
        eval_time: 7m
        exp_alerts: &no-server
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No server is active. Check the servers' logs and Redis.

  - name: the only server can no longer be scraped
    interval: 1m
    input_series:
      - {series: 'arena_active{instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: ArenaNoActiveServer, eval_time: 3m, exp_alerts: *no-server}

  - name: a burst of Redis errors is quiet, and a stream of them is not
    interval: 15s
    input_series:
      - {series: 'arena_redis_errors_total{instance="burst"}', values: 0x4 50x30}
      - {series: 'arena_redis_errors_total{instance="stream"}', values: 0x4 1+1x30}
    alert_rule_test:
      - {alertname: ArenaRedisErrors, eval_time: 1m30s}
      - alertname: ArenaRedisErrors
        eval_time: 3m30s
        exp_alerts:
          - exp_labels: {severity: critical, instance: stream}
            exp_annotations:
              summary: Redis commands keep failing on stream. Its log says why.

  - name: many late heartbeats are lag, and so are a few long stalls
    interval: 1m
    input_series:
      - {series: 'arena_referee_lag_seconds_bucket{instance="well", le="0.05"}', values: 0+9990x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="well", le="0.1"}', values: 0+10000x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="well", le="+Inf"}', values: 0+10000x10}
      - {series: 'arena_referee_lag_seconds_sum{instance="well"}', values: 0+10x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="late", le="0.05"}', values: 0+7800x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="late", le="0.1"}', values: 0+8000x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="late", le="+Inf"}', values: 0+8000x10}
      - {series: 'arena_referee_lag_seconds_sum{instance="late"}', values: 0+20x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="stuck", le="0.05"}', values: 0+3990x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="stuck", le="+Inf"}', values: 0+4000x10}
      - {series: 'arena_referee_lag_seconds_sum{instance="stuck"}', values: 0+40x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="idle", le="0.05"}', values: 0x10}
      - {series: 'arena_referee_lag_seconds_bucket{instance="idle", le="+Inf"}', values: 0x10}
      - {series: 'arena_referee_lag_seconds_sum{instance="idle"}', values: 0x10}
    alert_rule_test:
      - {alertname: ArenaRefereeLag, eval_time: 4m}
      - alertname: ArenaRefereeLag
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, instance: late}
            exp_annotations:
              summary: The referee on late lags. Give it a core of its own.
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations:
              summary: The referee on stuck lags. Give it a core of its own.

  - name: slow games and walkovers are progress, and an empty arena is not stalled
    interval: 1m
    input_series:
      # 20 minutes each of moves alone, of walkovers alone, of nothing, and of nothing to play.
      - {series: 'arena_games_pending{instance="a"}', values: 40x60 0x20}
      - {series: 'arena_moves_total{instance="a"}', values: 0+1x20 20x60}
      - {series: 'arena_games_total{instance="a"}', values: 0x20 1+1x19 20x40}
      - {series: 'arena_games_pending{instance="standby"}', values: 0x80}
      - {series: 'arena_moves_total{instance="standby"}', values: 0x80}
      - {series: 'arena_games_total{instance="standby"}', values: 0x80}
    alert_rule_test:
      - {alertname: ArenaTournamentStalled, eval_time: 20m}
      - {alertname: ArenaTournamentStalled, eval_time: 40m}
      - {alertname: ArenaTournamentStalled, eval_time: 50m}
      - alertname: ArenaTournamentStalled
        eval_time: 57m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 40 games wait and nothing is played. See `arena tournament list`.
      - {alertname: ArenaTournamentStalled, eval_time: 80m}

  - name: a runner is missed only by a trial or a hosted bot
    interval: 1m
    input_series:
      # 5 minutes each with nothing submitted, a trial, a runner, and a hosted bot.
      - {series: 'arena_runners_connected{instance="a"}', values: 0x9 1x4 0x4}
      - {series: 'arena_trials_pending{instance="a"}', values: 0x4 1x4 0x9}
      - {series: 'arena_bots_hosted{instance="a"}', values: 0x9 1x9}
      - {series: 'arena_runners_connected{instance="standby"}', values: 0x19}
    alert_rule_test:
      - {alertname: ArenaNoRunner, eval_time: 4m}
      - alertname: ArenaNoRunner
        eval_time: 9m
        exp_alerts: &no-runner
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Submitted bots have no runner. See `arena runners`.
      - {alertname: ArenaNoRunner, eval_time: 14m}
      - {alertname: ArenaNoRunner, eval_time: 16m}
      - {alertname: ArenaNoRunner, eval_time: 19m, exp_alerts: *no-runner}

  - name: one tournament stands still or has a held game, while others play
    interval: 1m
    input_series:
      - {series: 'arena_tournament_stall_seconds{instance="a"}', values: 0+60x20 0x10}
      - {series: 'arena_games_held{instance="a"}', values: 0x4 1x4 0x20}
      - {series: 'arena_games_total{instance="a"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: ArenaTournamentWaiting, eval_time: 14m}
      - alertname: ArenaTournamentWaiting
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A tournament has stood still for 15 minutes. `arena tournament list` says why.
      - {alertname: ArenaTournamentWaiting, eval_time: 25m}
      - {alertname: ArenaGamesHeld, eval_time: 4m}
      - alertname: ArenaGamesHeld
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Games are held for the organiser. `arena tournament list` says why.
      - {alertname: ArenaGamesHeld, eval_time: 12m}

  - name: the results worker ends once, which is no alarm, and later keeps ending
    interval: 1m
    input_series:
      - {series: 'arena_results_lag_seconds{instance="a"}', values: 1x9 0+60x5 1x15}
      - {series: 'arena_results_worker_failures_total{instance="a"}', values: 0x2 1x6 1+12x5 61x15}
    alert_rule_test:
      - {alertname: ArenaResultsBehind, eval_time: 9m}
      - alertname: ArenaResultsBehind
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Standings and ratings are behind, so no tournament can end. See `arena doctor`.
      - {alertname: ArenaResultsBehind, eval_time: 18m}
      - {alertname: ArenaResultsWorkerFailing, eval_time: 6m}
      - alertname: ArenaResultsWorkerFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The results worker keeps ending. The server's log says why.
      - {alertname: ArenaResultsWorkerFailing, eval_time: 25m}
