"""What a backlog costs other keys, an idle worker and lists of runs; what keys cost in throughput; and a bulk retry."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.load import Figures
from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import Contender, interleaved, note
from tests.release.previous import unpack
from tests.rig.postgres import Server

BACKLOG, KEYS, RETRIED = 100_000, 10_000, 10_000
_BEFORE_KEYS = "3a5730c"
"""The last commit whose limits had no keys."""
_SELLER = "{$event.value.seller}"
_TIGHT = {
    "`concurrency`": {"concurrency": {"limit": 1, "key": _SELLER}},
    "`rateLimit`": {"rate_limit": {"limit": 1, "seconds": 86_400, "key": _SELLER}},
}
_ROOMY = {
    "no limit": {},
    "`concurrency`": {"concurrency": {"limit": 5, "key": _SELLER}},
    "`rateLimit`": {"rate_limit": {"limit": 10, "seconds": 1, "key": _SELLER}},
}


def _filled(server: Server, source: Path | None = None, **options: object) -> str:
    url = server.new_database()
    note("filled", Contender("limited:backlog", options, source).run(url))
    return url


def _on(server: Server, function: str, templates: Mapping[str, str], **options: object) -> dict[str, Figures]:
    return interleaved(server, dict.fromkeys(templates, Contender(f"limited:{function}", options)), templates)


def _idle_before_keys(server: Server) -> float:
    """There the runs are held by a plain limit."""
    with tempfile.TemporaryDirectory() as folder:
        source, limits = unpack(Path(folder), _BEFORE_KEYS), {"concurrency": 1}
        url = _filled(server, source, limits=limits, count=BACKLOG // 100)
        figures = Contender("limited:idle_queries", {"limits": limits}, source).run(url)
    server.drop_database(url)
    return figures["queries"]


def _beside_backlogs(server: Server, name: str, idle_before: float) -> list[Ratio]:
    limits, one_key = _TIGHT[name], f"{BACKLOG:,} held behind one key's {name}"
    templates = {
        "none held": _filled(server, limits=limits, count=0),
        one_key: _filled(server, limits=limits, count=BACKLOG),
    }
    if "rate_limit" in limits:
        templates[f"{KEYS:,} keys that are each at their {name}"] = _filled(
            server, limits=limits, count=2 * KEYS, keys=KEYS
        )
    found = _on(server, "latency", templates, limits=limits)
    idle = Contender("limited:idle_queries", {"limits": limits}).run(templates[one_key])["queries"]
    for url in templates.values():
        server.drop_database(url)
    alone = found.pop("none held")["p50_ms"]
    starts = [
        Ratio(
            f"a new key's start, beside {beside}",
            "none held",
            it["p50_ms"],
            alone,
            " ms",
            1.5 if beside == one_key else None,
            True,
        )
        for beside, it in found.items()
    ]
    return [
        *starts,
        Ratio(f"an idle worker's queries, with {one_key}", "before keys", idle, idle_before, "/s", 1, True),
    ]


def _throughput(server: Server) -> list[Ratio]:
    count = 2 * KEYS
    templates = {name: _filled(server, limits=limits, count=count, keys=KEYS) for name, limits in _ROOMY.items()}
    draining = {name: Contender("limited:draining", {"limits": it, "count": count}) for name, it in _ROOMY.items()}
    arriving = {name: Contender("limited:arriving", {"limits": it, "keys": KEYS}) for name, it in _ROOMY.items()}
    found = {
        "a backlog worked off": interleaved(server, draining, templates),
        "runs as they arrive": interleaved(server, arriving),
    }
    for url in templates.values():
        server.drop_database(url)
    return [
        Ratio(
            f"{work}, {KEYS:,} keys under {name}", "no limit", rates[name]["rate"], rates["no limit"]["rate"], "/s", 0.7
        )
        for work, rates in found.items()
        for name in _TIGHT
    ]


def _repairs(server: Server) -> list[Ratio]:
    lists = {f"{count:,}": Contender("repairs:listed", {"count": count}) for count in (BACKLOG // 100, BACKLOG)}
    (short, few), (long, many) = interleaved(server, lists, count=1).items()
    worst = max(many, key=lambda name: many[name] / few[name])
    [retry] = interleaved(server, {"retry": Contender("repairs:retried", {"count": RETRIED})}).values()
    return [
        Ratio(
            f"a list of runs beside {long} pending, worst of {len(many)} filters", short, many[worst], few[worst], " ms"
        ),
        Ratio(
            f"retrying {RETRIED:,} runs", "running them", retry["retry_seconds"], retry["run_seconds"], " s", 1, True
        ),
    ]


def measure(server: Server) -> list[Ratio]:
    idle_before = _idle_before_keys(server)
    ratios = [*(it for name in _TIGHT for it in _beside_backlogs(server, name, idle_before)), *_throughput(server)]
    ratios += _repairs(server)
    show_ratios(ratios)
    return ratios
