"""One run: start the processes, load them, inject faults, let the system drain, and check."""

import asyncio
import random
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from faults import injecting
from faults.answering import People
from faults.bank import HELD_ACCOUNTS, open_accounts
from faults.banking import auditor, slow_teller, teller
from faults.checker import violations_in
from faults.checker.history import History
from faults.checker.stored import Stored, read_stored
from faults.fleet import Fleet
from faults.flow_load import place_bids, save_drafts, send_parcels
from faults.http import Connection
from faults.journal import create_journal
from faults.lease_log import create_lease_log
from faults.load import WATCHED, Load
from faults.poisoning import poison
from faults.querying import ask_the_index
from faults.replicas import Replicas
from faults.resetting import reset_now_and_then
from faults.witness import keep_latest_seal, keep_seals
from tests.rig.processes import COMMAND
from tests.rig.proxy import Proxy

CLIENTS, TELLERS_PER_API, DRAIN_SECONDS = 24, 2, 120
# A fault waits for this many operations after the last began, so that it finds the system at work.
_WORK_BETWEEN = 100
_UNFINISHED = ("pending", "running", "waiting", "needsInput")


@dataclass
class Plan:
    """`database` is `sqlite`, `postgres` for a pair of our own, or the URL of an empty database."""

    database: str
    faults: int
    operations: int
    seed: int = 1
    kinds: Sequence[str] = ()
    without: str | None = None
    poison_runs: int = 0


@dataclass
class Result:
    faults: Counter[str]
    outcomes: Counter[str]
    history: History
    stored: Stored
    drained_in: float
    violations: list[str]


async def run(plan: Plan, folder: Path) -> Result:
    async with AsyncExitStack() as stack:
        replicas = stack.enter_context(Replicas()) if plan.database == "postgres" else None
        proxy, kinds = None, injecting.ON_SQLITE
        if plan.database != "sqlite":
            proxy = await stack.enter_async_context(Proxy(replicas.primary.url if replicas else plan.database))
            kinds = injecting.ON_OWN_POSTGRES if replicas else injecting.ON_ANY_POSTGRES
        url = proxy.url if proxy else f"sqlite:///{folder}/state.db"
        await asyncio.to_thread(subprocess.run, [COMMAND, "migrate", "--url", url], check=True, capture_output=True)
        await open_accounts(url)
        await create_journal(url)
        await create_lease_log(url)
        fleet = Fleet(url, folder, plan.without)
        stack.callback(fleet.close)
        load = Load([api.port for api in fleet.apis], plan.seed)
        injector = injecting.Injector(plan.seed, fleet, proxy, replicas)
        async with asyncio.TaskGroup() as tasks:
            lasting = [tasks.create_task(member.supervise()) for member in fleet.members]
            await fleet.until_ready()
            lasting += [tasks.create_task(load.watcher(number)) for number in range(WATCHED)]
            people = People([api.port for api in fleet.apis], plan.seed, load.history, load.new_id)
            lasting.append(tasks.create_task(people.answer_questions()))
            lasting.append(tasks.create_task(keep_seals(load.history, [api.port for api in fleet.apis])))
            lasting.append(tasks.create_task(auditor(load.history, url)))
            lasting.append(tasks.create_task(reset_now_and_then(load.history, fleet.apis[1].port, plan.operations)))
            clients = [tasks.create_task(load.client(number)) for number in range(CLIENTS)]
            clients += map(
                tasks.create_task, [send_parcels(load, fleet.apis[1].port), save_drafts(load), place_bids(load)]
            )
            for number, api in enumerate(fleet.apis * TELLERS_PER_API):
                seed = f"{plan.seed}/teller {number}"
                clients.append(tasks.create_task(teller(load, api.port, seed, plan.database == "sqlite")))
            if plan.database != "sqlite":  # SQLite has one writer, so nothing could commit beside an open transaction.
                for api, account in zip(fleet.apis, HELD_ACCOUNTS, strict=True):
                    clients.append(tasks.create_task(slow_teller(load, api.port, account, f"{plan.seed}/{account}")))
            faults = await _inject(plan, plan.kinds or kinds, injector, load, fleet)
            load.is_stopping, stopped_at = True, time.monotonic()
            await asyncio.wait(clients, timeout=DRAIN_SECONDS)
            await _drain(fleet, load, seconds=10 if plan.without else DRAIN_SECONDS)
            drained_in = time.monotonic() - stopped_at
            load.history.indexed = await ask_the_index(fleet.apis[0].port)
            for task in (*lasting, *clients):
                task.cancel()
        history, stored = load.history, await read_stored(url)
        history.followed = {follower.kind: follower.seen for follower in fleet.followers}
        history.injected_faults = faults.total()
        history.poisoned_workers = sum(member.poisonings for member in fleet.members)
        violations = violations_in(history, stored) + await _verified(url)
        violations += [f"process: one ended by itself, with {it}" for member in fleet.members for it in member.deaths]
    return Result(faults, Counter(it.outcome for it in history.operations), history, stored, drained_in, violations)


async def _inject(
    plan: Plan, kinds: Sequence[str], injector: injecting.Injector, load: Load, fleet: Fleet
) -> Counter[str]:
    """Each kind in turn, shuffled, and two at once at most. The operations are spread evenly between them.

    The poison runs are spread evenly too. Each starts once the faults before it are lifted, and holds up the next.
    """
    chance, order = random.Random(plan.seed), []
    while len(order) < plan.faults:
        order += chance.sample(kinds, len(kinds))
    order, room, done = order[: plan.faults], asyncio.Semaphore(2), load.history.operations

    async def until_done(count: float) -> None:
        async with asyncio.timeout(300):
            while len(done) < count:
                await asyncio.sleep(0.05)

    stretches = plan.poison_runs + 1
    for stretch in range(stretches):
        if stretch:
            await until_done(len(done) + _WORK_BETWEEN)
            await fleet.until_ready()
            await poison(load, fleet.apis[1].port)
        async with asyncio.TaskGroup() as tasks:
            for index in range(plan.faults * stretch // stretches, plan.faults * (stretch + 1) // stretches):
                await until_done(max(len(done) + _WORK_BETWEEN, plan.operations * (index + 1) / (plan.faults + 1)))
                await room.acquire()
                tasks.create_task(getattr(injector, order[index])()).add_done_callback(lambda _: room.release())
    await until_done(plan.operations)
    return Counter(order)


async def _drain(fleet: Fleet, load: Load, seconds: float) -> None:
    """Nothing is done to help. What is still left after the time is for the checker to report."""
    await fleet.until_ready()
    api = Connection(fleet.apis[0].port)

    async def is_drained() -> bool:
        status, heads = (
            await api.call("GET", "/v1/status"),
            await api.call("GET", "/v1/namespaces?pattern=/registers/*"),
        )
        if (status.status, heads.status) != (200, 200):
            return False
        seqs = {head["namespace"]: head["seq"] for head in heads.body["items"]}
        unfinished = any(it[name] for it in status.body["subscriptions"] for name in _UNFINISHED)
        return not unfinished and all(len(seen) >= seqs.get(name, 0) for name, seen in load.history.watched.items())

    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not (await is_drained() and await _has_caught_up(api, fleet, load.history)):
                await asyncio.sleep(0.2)
    api.close()


async def _has_caught_up(api: Connection, fleet: Fleet, history: History) -> bool:
    """Returns true if the followers, the projection and the seal are at the end of the feed."""
    end, projections = await api.call("GET", "/v1/feed?cursor=now"), await api.call("GET", "/v1/projections")
    return (
        (end.status, projections.status) == (200, 200)
        and all(follower.cursor == end.body["next"] for follower in fleet.followers)
        and not any(it["lag"] for it in projections.body["items"])
        and await keep_latest_seal(history, fleet.apis[0].port) >= len(fleet.followers[0].seen)
    )


async def _verified(url: str) -> list[str]:
    done = await asyncio.to_thread(subprocess.run, [COMMAND, "verify", "--url", url], capture_output=True, text=True)
    return [f"verify: {done.stdout[-1000:]}{done.stderr}"] if done.returncode else []
