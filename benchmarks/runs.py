"""Long runs against short ones, and the rate of claims beside runs that wait against the rate beside none."""

from benchmarks.claims import LIMITED_SUBSCRIPTIONS
from benchmarks.load import Figures
from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import Contender, interleaved, note
from tests.rig.postgres import Server

COPIES, WAITS, BACKLOG, VERSIONS = 10_000, 1000, 10_000, 1000
TIMEOUT_SECONDS = 10


def _once(server: Server, function: str, count: int, fill: str | None = None, **options: float) -> Figures:
    url = server.new_database()
    if fill:
        Contender(f"filling:{fill}", {"count": count}).run(url)
    figures = Contender(f"long_runs:{function}", {"count": count, **options}).run(url)
    server.drop_database(url)
    note(f"{count:,} {function}", figures)
    return figures


def _sizes(what: str, count: int, long: Figures, short: Figures) -> list[Ratio]:
    return [
        Ratio(f"{name}, a run of {count:,} {what}", f"{count // 10:,}", long[key], short[key], " kB", 12, at_most=True)
        for name, key in [("storage", "storage_kb"), ("memory", "memory_kb")]
    ]


def _copies(server: Server) -> list[Ratio]:
    long, short = (_once(server, "copies", count, fill="paths") for count in (COPIES, COPIES // 10))
    return _sizes("reads and writes", COPIES, long, short)


def _waits(server: Server) -> list[Ratio]:
    long, short = (_once(server, "waits", count, timeout_seconds=TIMEOUT_SECONDS) for count in (WAITS, WAITS // 10))
    work = f"time in replay, a run of {WAITS:,} waits that completed"
    replay = Ratio(work, "its `timeoutSeconds`", long["replay_seconds"], TIMEOUT_SECONDS, " s", 2)
    return [*_sizes("waits", WAITS, long, short), replay]


def _claims(server: Server) -> list[Ratio]:
    alone = "claimed runs, with none waiting"
    limited = f"claimed runs, beside {LIMITED_SUBSCRIPTIONS} limited subscriptions with {BACKLOG:,} waiting each"
    old = f"claimed runs, beside parked runs of {VERSIONS:,} old versions"
    fills = {
        alone: Contender("claims:nothing_waiting"),
        limited: Contender("claims:limited_backlogs", {"count": BACKLOG}),
        old: Contender("claims:old_versions", {"count": VERSIONS}),
    }
    templates = {name: server.new_database() for name in fills}
    for name, fill in fills.items():
        note(f"filled for {name}", fill.run(templates[name]))
    found = interleaved(server, dict.fromkeys(fills, Contender("claims:claimed")), templates)
    for url in templates.values():
        server.drop_database(url)
    return [
        Ratio(name, alone, found[name]["rate"], found[alone]["rate"], "/s", target)
        for name, target in [(limited, 0.8), (old, 0.5)]
    ]


def measure(server: Server) -> list[Ratio]:
    ratios = [*_copies(server), *_waits(server), *_claims(server)]
    show_ratios(ratios)
    return ratios
