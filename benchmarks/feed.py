"""What the feed costs writers, how fast it is followed, and a projection against `eventsourcing`'s follower."""

import tempfile
from pathlib import Path

from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import ROUNDS_IF_CLOSE, Contender, interleaved
from tests.release.previous import unpack
from tests.rig.postgres import Server

BEFORE_THE_FEED = "137fbfe"
"""The last commit whose writes left no marker."""
CALLERS = {"one caller": 1, "64 callers": 64}
REBUILT_EVENTS, WAKE_UP_MS = 20_000, 50


def _writes(server: Server, who: str, source: Path) -> list[Ratio]:
    options, before = {"callers": CALLERS[who]}, "writes before there was a feed"
    followed, alone = f"writes with a follower in another process, {who}", f"writes with no follower, {who}"
    contenders = {
        followed: Contender("following:writes_followed", options),
        before: Contender("writes:library", options, source),
        alone: Contender("writes:library", options),
    }
    rates = {name: it["rate"] for name, it in interleaved(server, contenders, count=ROUNDS_IF_CLOSE).items()}
    return [
        Ratio(work, before, rates[work], rates[before], "/s", goal) for work, goal in [(followed, 0.9), (alone, None)]
    ]


def _rebuild(server: Server) -> Ratio:
    work, peer, options = "a projection rebuilding", "eventsourcing's follower", {"count": REBUILT_EVENTS}
    Contender("filling:escrows", options).run(filled := server.new_database())
    contenders = {work: Contender("following:rebuild"), peer: Contender("peers.event_sourcing:follows", options)}
    found = interleaved(server, contenders, {work: filled})
    server.drop_database(filled)
    return Ratio(work, peer, found[work]["rate"], found[peer]["rate"], "/s", 3)


def measure(server: Server) -> list[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        source = unpack(Path(folder), BEFORE_THE_FEED)
        ratios = [ratio for who in CALLERS for ratio in _writes(server, who, source)]
    catching_up, waking = "a follower catching up", "from a write to a follower in another process, idle (median)"
    found = interleaved(server, {catching_up: Contender("following:catch_up"), waking: Contender("following:wake_up")})
    ratios += [
        Ratio(
            catching_up,
            "warm writes, 64 callers",
            found[catching_up]["rate"],
            found[catching_up]["write_rate"],
            "/s",
            5,
        ),
        _rebuild(server),
        Ratio(waking, "the limit", found[waking]["p50_ms"], WAKE_UP_MS, " ms", 1, at_most=True),
    ]
    show_ratios(ratios)
    return ratios
