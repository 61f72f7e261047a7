"""Gives a turn to each `asyncio.sleep`, and each timeout of `asyncio.wait`, that expires beside other tasks.

A replay is faster than the first pass, so a result that once came after such a timer would otherwise come before it.
On a replay the timer expires in its turn, without being waited for.
"""

import asyncio
from contextlib import suppress

from statelayer.runtime.failures import Stopped
from statelayer.runtime.journal import Journal
from statelayer.runtime.suspensions import Timer
from statelayer.runtime.tracking import TrackedTask

# An event loop may run a timer this many seconds early.
_RESOLUTION = 0.002


async def await_timer(journal: Journal, task: TrackedTask, timer: Timer, set_at: float) -> None:
    """Returns once the timer's future is done and the task may go on. After the attempt it is an ordinary timer."""
    scheduler, count = journal.scheduler, task.timers_started
    name, task.timers_started = ".".join(str(it.index) for it in task.node.ancestry), count + 1
    if recorded := journal.record.marker("timer", name, count):
        with suppress(Stopped), scheduler.turn(recorded.turn) as ticket:
            await scheduler.wait_for(ticket)
            if not timer.future.done():
                timer.future.set_result(timer.result)
    await timer.future
    has_expired = asyncio.get_running_loop().time() >= set_at + timer.seconds - _RESOLUTION
    if recorded or not has_expired or scheduler.has_one_task or journal.is_over:
        return
    with suppress(Stopped):
        await scheduler.until_replayed()
        with scheduler.turn() as ticket:
            journal.hold_entry(journal.record.new_point("timer", name, count), "done", None, ticket.number)
            await scheduler.wait_for(ticket)
