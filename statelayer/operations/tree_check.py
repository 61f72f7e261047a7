"""Compares a namespace's events with their leaves in the tree, which hold the columns that their hashes leave out."""

from collections.abc import Sequence
from contextlib import suppress

from statelayer.engine.engine import Engine
from statelayer.errors import ConfigurationError, InvalidState, Unavailable
from statelayer.model import merkle
from statelayer.model.events import StoredEvent
from statelayer.model.hashing import leaf_of_event
from statelayer.model.replies import Mismatch
from statelayer.store import feed, tiles

# After an upgrade the tree may be far behind. That is a worker's job, and one namespace's check does not wait for it.
_CATCH_UP_SECONDS = 5


class TreeCheck:
    """It lasts for one call of `verify`. An event that the tree has not reached is added to it, if that is quick."""

    def __init__(self, engine: Engine, last_seq: int) -> None:
        """The events up to `last_seq` had committed before the check began."""
        self._engine, self._database, self._last_seq = engine, engine.database, last_seq
        self._has_tried_to_catch_up = self._is_numbered = self._has_given_up = False

    async def mismatches(self, events: Sequence[StoredEvent]) -> list[Mismatch]:
        """Takes the next events, leaving out any that the chain has already shown to be wrong."""
        events = [] if self._has_given_up else [event for event in events if event.seq <= self._last_seq]
        positions = await feed.positions_nearby(self._database, events)
        hashes = await tiles.leaf_hashes(self._database, positions.values())
        found = []
        if len(hashes) < len(events):
            await self._catch_up()
            positions = await feed.positions_nearby(self._database, events)
            found += await self._search([event for event in events if event.seq not in positions], positions)
            hashes = await tiles.leaf_hashes(self._database, positions.values())
        for event in events:
            hash = hashes.get(positions.get(event.seq, 0))
            if hash is not None and hash != merkle.leaf_hash(leaf_of_event(event)):
                message = "The hash, epoch, root namespace or error mark differs from what the tree recorded."
                found.append(Mismatch("tree", event.path, event.seq, message))
        return found

    async def _catch_up(self) -> None:
        """A database that is read-only, or whose tree is stopped by damage, is checked as far as its tree goes."""
        if not self._has_tried_to_catch_up:
            self._has_tried_to_catch_up = True
            with suppress(Unavailable, ConfigurationError, InvalidState):
                is_whole = await self._engine.tree.catch_up(_CATCH_UP_SECONDS)
                # On Citus, a commit gets its positions only once it shows on every node.
                self._is_numbered = is_whole and not self._database.is_distributed

    async def _search(self, events: Sequence[StoredEvent], positions: dict[int, int]) -> list[Mismatch]:
        """Adds the positions of these events. It gives up at one that has none, since that search reads every block."""
        for event in events:
            if (position := await feed.position_of(self._database, event)) is None:
                self._has_given_up = True
                message = "The feed has no position for this event: it was put into the log by hand, or was rewritten."
                return [Mismatch("tree", event.path, event.seq, message)] if self._is_numbered else []
            positions[event.seq] = position
        return []
