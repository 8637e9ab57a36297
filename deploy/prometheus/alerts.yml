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
