"""Every Prometheus metric. No label ever holds a bot, a game or a tournament."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from arena.rules.record import FORFEITS

disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5)

GAMES = Counter("arena_games_total", "Games stored, walkovers included.")
INTERRUPTED = Counter("arena_games_interrupted_total", "Games that the arena stopped.")
MOVES = Counter("arena_moves_total", "Legal actions played.")
FORFEITED = Counter("arena_forfeits_total", "Seats that forfeited.", ["reason"])
MOVE_SECONDS = Histogram(
    "arena_move_seconds",
    "Time charged for a turn.",
    buckets=(0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)
RUNNING = Gauge("arena_games_running", "Games being played or stored.")
PENDING = Gauge("arena_games_pending", "Games waiting to start.")
CONNECTED = Gauge("arena_bots_connected", "Bots with at least one stream.")
ACTIVE = Gauge("arena_active", "1 while this server holds the lease.")
LAG_SECONDS = Histogram(
    "arena_referee_lag_seconds", "How late the referee's heartbeat ran.", buckets=_QUICK
)
COMMIT_SECONDS = Histogram(
    "arena_commit_seconds", "Time from a game's end until it is stored.", buckets=_QUICK
)
REDIS_ERRORS = Counter("arena_redis_errors_total", "Redis commands that failed.")
RPCS = Counter("arena_rpcs_total", "Calls that have ended.", ["method", "code"])
RPC_SECONDS = Histogram("arena_rpc_seconds", "Duration of calls.", ["method"], buckets=_QUICK)

for _reason in FORFEITS:
    FORFEITED.labels(_reason)
