"""Prometheus metrics. No label holds more than a projection's id, so the series are few and none reveals user data."""

import time
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from statelayer.errors import Unavailable
from statelayer.model.events import StoredEvent
from statelayer.model.replies import UNFINISHED
from statelayer.model.runs import RunRecord
from statelayer.model.times import SECOND
from statelayer.operations.embedded import Embedded

FRESH_SECONDS = 1
# A debounced run has a label of its own, so that `suppressed` always means that a loop was stopped.
_ENDINGS = ("completed", "failed", "exhausted", "cancelled", "suppressed", "debounced")
_RUN_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600, 3600, 86_400)
_PROJECTION_GAUGES = (
    ("lag", "lag_events", "Events of the feed that it has yet to pass."),
    ("lag_seconds", "lag_seconds", "How long ago the first of those was written."),
    ("error", "stopped", "Whether it has stopped at an error."),
)


class Metrics:
    """Counters cover this process's commits. Gauges cover the whole database, as of the last `refresh`."""

    def __init__(self, state: Embedded) -> None:
        self._state, self._refreshed_at = state, float("-inf")
        self.registry = registry = CollectorRegistry()
        ProcessCollector(namespace="statelayer", registry=registry)
        self._events = Counter("statelayer_events", "Events written.", registry=registry)
        self._commits = Counter("statelayer_commits", "Commits, each of a group of writes.", registry=registry)
        ended = Counter("statelayer_runs_ended", "Runs that ended.", ["status"], registry=registry)
        self._ended = {status: ended.labels(status) for status in _ENDINGS}
        self._run_seconds = Histogram(
            "statelayer_run_seconds", "From a run's event to its end.", buckets=_RUN_BUCKETS, registry=registry
        )
        self._database_up = Gauge("statelayer_database_up", "Whether the database answered.", registry=registry)
        self._runs = Gauge("statelayer_runs", "Unfinished runs.", ["status"], registry=registry)
        self._oldest_pending = Gauge(
            "statelayer_oldest_pending_run_seconds", "How long a run has been due without starting.", registry=registry
        )
        self._workers = Gauge("statelayer_workers", "Workers that are alive.", registry=registry)
        self._unsealed = Gauge(
            "statelayer_unsealed_seconds", "The age of the first event beyond the latest seal.", registry=registry
        )
        self._projections = {
            field: Gauge(f"statelayer_projection_{name}", help, ["projection"], registry=registry)
            for field, name, help in _PROJECTION_GAUGES
        }
        state.engine.observers.append(self._count_commit)

    def _count_commit(self, events: Sequence[StoredEvent], ended: Sequence[RunRecord]) -> None:
        self._commits.inc()
        self._events.inc(len(events))
        for run in ended:
            self._ended["debounced" if run.is_debounced else run.status].inc()
            if run.ended_at and not run.is_debounced:
                self._run_seconds.observe((run.ended_at - run.created_at) / SECOND)

    async def refresh(self) -> None:
        """Reads the gauges from the database, at most once in `FRESH_SECONDS`: each read scans all unfinished runs."""
        if time.monotonic() < self._refreshed_at + FRESH_SECONDS:
            return
        self._refreshed_at = time.monotonic()
        try:
            status = await self._state.status()
        except Unavailable:
            self._database_up.set(0)
            return
        self._database_up.set(1)
        self._oldest_pending.set(status.oldest_pending_seconds)
        self._workers.set(len(status.workers))
        self._unsealed.set(status.unsealed_seconds or 0)
        for name in sorted(UNFINISHED):
            self._runs.labels(name).set(sum(getattr(counts, name) for counts in status.subscriptions))
        for field, gauge in self._projections.items():
            gauge.clear()  # A projection may have been deleted.
            for projection in status.projections:
                value = getattr(projection, field)
                gauge.labels(projection.id).set(value is not None if field == "error" else value)
