"""Lets a run poll work that goes on in another system, without holding a worker's slot between polls."""

from typing import NoReturn

from statelayer.backoff import pause_after
from statelayer.model.decisions.progress import Park
from statelayer.model.times import SECOND
from statelayer.runtime.journal import Journal

_FIRST_PAUSE_SECONDS = 0.1


async def park_until_next_poll(journal: Journal, since: int, longest: float, retry_after: int = 0) -> NoReturn:
    """Parks the run until it is time to check again on work that began at `since`, and `longest` seconds at most.

    The pause is longer only if the other system has asked for `retry_after` microseconds.
    """
    now = journal.engine.clock.now()
    pause = int(poll_pause((now - since) / SECOND, longest) * SECOND)
    await journal.suspend(Park(now + max(pause, retry_after), is_polling=True))


def poll_pause(age: float, longest: float) -> float:
    """Returns the seconds between two polls of work that is `age` seconds old.

    A parked run does not count its polls, so the pause doubles whenever the work's age does. Beyond the first pause
    it stays under a quarter of that age, so polling adds little to the time that the work takes.
    """
    doublings = int(max(age, 0) / (8 * _FIRST_PAUSE_SECONDS)).bit_length()
    return pause_after(doublings, _FIRST_PAUSE_SECONDS, longest)
