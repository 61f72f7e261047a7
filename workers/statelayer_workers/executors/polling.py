"""Waiting for work that goes on elsewhere, without holding a worker."""

from typing import NoReturn

from statelayer.model.decisions.progress import Park
from statelayer.model.times import SECOND
from statelayer.runtime.journal import Journal

_SOONEST = SECOND // 10


async def look_again_later(journal: Journal, since: int, longest: float) -> NoReturn:
    """After a quarter of the time that has passed since the work began, and `longest` seconds at most."""
    now = journal.engine.clock.now()
    await journal.leave(Park(now + min(max((now - since) // 4, _SOONEST), int(longest * SECOND)), is_polling=True))
