"""The metrics of runners and trials."""

from prometheus_client import Counter, Gauge

RUNNERS = Gauge("arena_runners_connected", "Runners that can run bots.")
RUNNER_CORES = Gauge("arena_runner_cores", "Jobs that the runners can do at once.")
RUNNER_JOBS = Gauge("arena_runner_jobs", "Games and trials on runners now.")
RUNNER_FAILURES = Counter("arena_runner_failures_total", "Jobs that a runner could not do.")
HOSTED = Gauge("arena_bots_hosted", "Bots with a current submitted version.")
TRIALS_PENDING = Gauge("arena_trials_pending", "Submissions without a verdict.")
TRIALS = Counter("arena_trials_total", "Trials that have ended.", ["verdict"])

for _verdict in ("passed", "failed"):
    TRIALS.labels(_verdict)
