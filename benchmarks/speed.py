"""Writes and chains, beside the peers."""

from benchmarks.report import Ratio, number, show, show_ratios
from benchmarks.trial import Contender, interleaved
from tests.rig.postgres import Server

# Those that are compared stand together, so that they are measured at about the same time.
CONTENDERS = {
    "bare INSERT, 64 callers": Contender("peers.inserts:bare", {"callers": 64}),
    "writes, 64 callers": Contender("writes:library", {"callers": 64}),
    "writes, one namespace": Contender("writes:library", {"callers": 64, "namespaces": 1}),
    "writes, 10,000 subscriptions": Contender("writes:library", {"callers": 64, "subscriptions": 10_000}),
    "eventsourcing, 16 threads": Contender("peers.event_sourcing:saves", {"threads": 16}),
    "bare INSERT, one caller": Contender("peers.inserts:bare", {"callers": 1}),
    "writes, one caller": Contender("writes:library", {"callers": 1}),
    "eventsourcing, one thread": Contender("peers.event_sourcing:saves", {"threads": 1}),
    "PgQueuer, 128 callers": Contender("peers.pg_queuer:chains", {"callers": 128}),
    "chains, 128 callers": Contender("chains:chains", {"callers": 128}),
    "DBOS, 128 callers": Contender("peers.dbos_queues:chains", {"callers": 128}),
    "PgQueuer, idle": Contender("peers.pg_queuer:chains", {"callers": 1}),
    "chains, idle": Contender("chains:chains", {"callers": 1}),
    "empty route, 64 connections": Contender("over_http:empty_route"),
    "writes over HTTP, 64 connections": Contender("over_http:ours"),
    "AsyncPostgresSaver, one thread": Contender("graphs:langgraphs", {"threads": 1}),
    "graph steps, one thread": Contender("graphs:ours", {"threads": 1}),
    "AsyncPostgresSaver, 32 threads": Contender("graphs:langgraphs", {"threads": 32}),
    "graph steps, 32 threads": Contender("graphs:ours", {"threads": 32}),
    "graph steps with no saver, 32 threads": Contender("graphs:unsaved", {"threads": 32}),
    "writes on SQLite, 64 callers": Contender("writes:on_sqlite", {"callers": 64}),
    "writes on SQLite, one caller": Contender("writes:on_sqlite", {"callers": 1}),
    "writes from two processes to the same 64 namespaces": Contender("writes:two_processes"),
    "chains as node workflows, 128 callers": Contender("chains:chains", {"callers": 128, "nodes": True}),
    "chains with the worker apart, 128 callers": Contender("chains:chains", {"callers": 128, "apart": True}),
    "chains with the worker apart, idle": Contender("chains:chains", {"callers": 1, "apart": True}),
}
RATES = [
    ("writes, 64 callers", "bare INSERT, 64 callers", 1.3),
    ("writes, 64 callers", "eventsourcing, 16 threads", 8),
    ("writes, one namespace", "writes, 64 callers", 0.8),
    ("writes, 10,000 subscriptions", "writes, 64 callers", 0.9),
    ("writes, one caller", "bare INSERT, one caller", 0.6),
    ("writes, one caller", "eventsourcing, one thread", 1.5),
    ("writes over HTTP, 64 connections", "empty route, 64 connections", 0.4),
    ("chains, 128 callers", "PgQueuer, 128 callers", 3),
    ("chains, 128 callers", "DBOS, 128 callers", 10),
    ("graph steps, one thread", "AsyncPostgresSaver, one thread", 1),
    ("graph steps, 32 threads", "AsyncPostgresSaver, 32 threads", 2),
]


def measure(server: Server) -> list[Ratio]:
    found = interleaved(server, CONTENDERS)
    ratios = [Ratio(ours, peer, found[ours]["rate"], found[peer]["rate"], "/s", goal) for ours, peer, goal in RATES]
    idle = (found[name]["p50_ms"] for name in ("chains, idle", "PgQueuer, idle"))
    ratios.append(Ratio("chains, idle", "PgQueuer, idle", *idle, " ms", 2, at_most=True))
    show_ratios(ratios)
    rows = [
        [name, "" if name.endswith("idle") else number(it["rate"]), number(it["p50_ms"]), number(it["p99_ms"])]
        for name, it in found.items()
    ]
    show(["Work", "Per second", "Median, ms", "p99, ms"], rows)
    return ratios
