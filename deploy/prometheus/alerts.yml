groups:
  - name: fish-arena
    rules:
      - alert: ArenaNoActiveServer
        expr: absent(arena_active == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No server is active. Check the servers' logs and Redis.

      - alert: ArenaRedisErrors
        expr: sum by (instance) (rate(arena_redis_errors_total[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis commands keep failing on {{ $labels.instance }}. Its log says why.

      # A long stall is only one late heartbeat, so it shows in the sum and not in the quantile.
      - alert: ArenaRefereeLag
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(arena_referee_lag_seconds_bucket[2m]))) > 0.05
          or sum by (instance) (rate(arena_referee_lag_seconds_sum[2m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The referee on {{ $labels.instance }} lags. Give it a core of its own.

      - alert: ArenaTournamentStalled
        expr: |
          sum(arena_games_pending) > 0
          and sum(rate(arena_games_total[5m])) == 0
          and sum(rate(arena_moves_total[5m])) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} games wait and nothing is played. See `arena tournament list`."

      - alert: ArenaNoRunner
        expr: sum(arena_runners_connected) == 0 and sum(arena_bots_hosted + arena_trials_pending) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Submitted bots have no runner. See `arena runners`.

      # The gauge is 0 while a game is in play, so one that fails again and again makes it flicker.
      - alert: ArenaTournamentWaiting
        expr: max(max_over_time(arena_tournament_stall_seconds[2m])) > 900
        labels: {severity: warning}
        annotations:
          summary: A tournament has stood still for 15 minutes. `arena tournament list` says why.

      - alert: ArenaGamesHeld
        expr: sum(arena_games_held) > 0
        labels: {severity: warning}
        annotations:
          summary: Games are held for the organiser. `arena tournament list` says why.

      - alert: ArenaResultsBehind
        expr: max(arena_results_lag_seconds) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Standings and ratings are behind, so no tournament can end. See `arena doctor`.

      - alert: ArenaResultsWorkerFailing
        expr: sum(increase(arena_results_worker_failures_total[5m])) > 2.5
        labels: {severity: critical}
        annotations:
          summary: The results worker keeps ending. The server's log says why.
