"""Facts in the user's transaction against a hand-made outbox, and `run.transaction` against DBOS."""

from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import Contender, interleaved
from tests.rig.postgres import Server

DRIVERS = {
    "async SQLAlchemy": "with_async_sqlalchemy",
    "asyncpg": "with_asyncpg",
    "SQLAlchemy on psycopg": "with_sqlalchemy",
    "Django": "with_django",
}
CALLERS = {"one caller": 1, "16 callers": 16}
DBOS_FORMS = {"async": "async_steps", "blocking": "blocking_steps"}
WAKE_UP_MS = 100


def _against_outbox(server: Server, driver: str, who: str) -> Ratio:
    work, peer = f"a row and a fact, {driver}, {who}", "a row and an outbox row"
    contenders = {
        name: Contender(f"shared_writes:{DRIVERS[driver]}", {"callers": CALLERS[who], "outbox": name == peer})
        for name in (work, peer)
    }
    found = interleaved(server, contenders)
    return Ratio(work, peer, found[work]["rate"], found[peer]["rate"], "/s", 0.5)


def _against_dbos(server: Server, who: str) -> list[Ratio]:
    work, options = f"`run.transaction`, {who}", {"callers": CALLERS[who]}
    peers = {
        f"DBOS's {form} transaction step": Contender(f"peers.dbos_transactions:{function}", options)
        for form, function in DBOS_FORMS.items()
    }
    found = interleaved(server, {work: Contender("run_transactions:steps", options), **peers})
    return [Ratio(work, peer, found[work]["rate"], found[peer]["rate"], "/s", 1) for peer in peers]


def _wake_up(server: Server) -> Ratio:
    work = "from the caller's commit to the run's start in another process (median)"
    found = interleaved(server, {work: Contender("run_transactions:wake_up")})
    return Ratio(work, "the limit", found[work]["p50_ms"], WAKE_UP_MS, " ms", 1, at_most=True)


def measure(server: Server) -> list[Ratio]:
    ratios = [_against_outbox(server, driver, who) for driver in DRIVERS for who in CALLERS]
    ratios += [ratio for who in CALLERS for ratio in _against_dbos(server, who)]
    ratios.append(_wake_up(server))
    show_ratios(ratios)
    return ratios
