"""Writes and chains, beside the peers."""

from benchmarks.report import Ratio, number, show, show_ratios
from benchmarks.trial import Contender, interleaved
from tests.rig.postgres import Server

# Those that are compared stand together, so that they are measured at about the same time.
CONTENDERS = {
    "bare INSERT, 64 callers": Contender("peers.inserts:bare", {"callers": 64}),
    "mixed writes, 64 callers": Contender("cold_writes:cold", {"callers": 64, "mixed": True}),
    "cold writes, 64 callers": Contender("cold_writes:cold", {"callers": 64}),
    "warm writes, 64 callers": Contender("writes:library", {"callers": 64}),
    "warm writes, one namespace": Contender("writes:library", {"callers": 64, "namespaces": 1}),
    "warm writes, 10,000 subscriptions": Contender("writes:library", {"callers": 64, "subscriptions": 10_000}),
    "eventsourcing, 16 threads": Contender("peers.event_sourcing:saves", {"threads": 16}),
    "bare INSERT, one caller": Contender("peers.inserts:bare", {"callers": 1}),
    "cold writes, one caller": Contender("cold_writes:cold", {"callers": 1}),
    "warm writes, one caller": Contender("writes:library", {"callers": 1}),
    "eventsourcing, one thread": Contender("peers.event_sourcing:saves", {"threads": 1}),
    "PgQueuer, 128 callers": Contender("peers.pg_queuer:chains", {"callers": 128}),
    "chains, 128 callers": Contender("chains:chains", {"callers": 128}),
    "chains with the worker apart, 128 callers": Contender("chains:chains", {"callers": 128, "apart": True}),
    "DBOS, 128 callers": Contender("peers.dbos_queues:chains", {"callers": 128}),
    "PgQueuer, idle": Contender("peers.pg_queuer:chains", {"callers": 1}),
    "chains, idle": Contender("chains:chains", {"callers": 1}),
    "chains with the worker apart, idle": Contender("chains:chains", {"callers": 1, "apart": True}),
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
    "cold writes beside a free namespace": Contender("cold_writes:beside_a_lock", {"is_locked": False}),
    "cold writes beside a locked namespace": Contender("cold_writes:beside_a_lock", {"is_locked": True}),
}
RATES = [
    ("mixed writes, 64 callers", "bare INSERT, 64 callers", 0.7),
    ("cold writes, 64 callers", "bare INSERT, 64 callers", 0.8),
    ("cold writes, one caller", "bare INSERT, one caller", 0.3),
    ("warm writes, 64 callers", "bare INSERT, 64 callers", 1.3),
    ("warm writes, 64 callers", "eventsourcing, 16 threads", 8),
    ("warm writes, one namespace", "warm writes, 64 callers", 0.8),
    ("warm writes, 10,000 subscriptions", "warm writes, 64 callers", 0.9),
    ("warm writes, one caller", "bare INSERT, one caller", 0.6),
    ("warm writes, one caller", "eventsourcing, one thread", 1.5),
    ("writes over HTTP, 64 connections", "empty route, 64 connections", 0.4),
    ("chains, 128 callers", "PgQueuer, 128 callers", 3),
    ("chains with the worker apart, 128 callers", "PgQueuer, 128 callers", 2),
    ("chains, 128 callers", "DBOS, 128 callers", 10),
    ("graph steps, one thread", "AsyncPostgresSaver, one thread", 1),
    ("graph steps, 32 threads", "AsyncPostgresSaver, 32 threads", 2),
]
LATENCIES = [
    ("chains, idle", "PgQueuer, idle", "p50_ms", 2),
    ("chains with the worker apart, idle", "PgQueuer, idle", "p50_ms", 1.5),
    ("cold writes beside a locked namespace", "cold writes beside a free namespace", "p99_ms", 3),
]


def measure(server: Server) -> list[Ratio]:
    found = interleaved(server, CONTENDERS)
    ratios = [Ratio(ours, peer, found[ours]["rate"], found[peer]["rate"], "/s", goal) for ours, peer, goal in RATES]
    for ours, peer, figure, goal in LATENCIES:
        work = f"{ours} (p99)" if figure == "p99_ms" else ours
        ratios.append(Ratio(work, peer, found[ours][figure], found[peer][figure], " ms", goal, at_most=True))
    show_ratios(ratios)
    rows = [
        [name, "" if name.endswith("idle") else number(it["rate"]), number(it["p50_ms"]), number(it["p99_ms"])]
        for name, it in found.items()
    ]
    show(["Work", "Per second", "Median, ms", "p99, ms"], rows)
    return ratios
