"""Runs a subscription over past events, oldest first, one bounded page at a time."""

from statelayer.errors import InvalidState, NotFound
from statelayer.model.decisions.triggers import BackfillRuns
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.events import StoredEvent
from statelayer.model.ids import first_id_at
from statelayer.model.paths import quoted
from statelayer.model.replies import Backfill
from statelayer.model.times import SECOND, Time, parse_time
from statelayer.operations.base import Operations, cut
from statelayer.operations.conditions import satisfying
from statelayer.operations.definitions import known_id
from statelayer.store import log

_AT_ONCE = 500


class Backfilling(Operations):
    async def backfill(
        self, subscription_id: str, *, since: Time | None = None, dry_run: bool = False, cursor: str | None = None
    ) -> Backfill:
        self.caller.require_admin("backfill")
        subscription = (await self.engine.rulebook.refresh()).subscription(known_id("subscriptions", subscription_id))
        if subscription is None:
            raise NotFound(f"There is no subscription with the id {quoted(subscription_id)}.")
        if subscription.spec.status == "draft" and not dry_run:
            raise InvalidState("A draft fires nothing. Publish it first, or try it with dryRun.")
        # It ends about when it began: later events fire by themselves, and it must not chase its own runs' writes.
        times = (0 if since is None else parse_time(since, "since"), self.engine.clock.now() + SECOND)
        listing = f"backfill {subscription.id}"
        low, high = await self.engine.cursors.unseal(listing, cursor) or map(first_id_at, times)
        events, low = await self._matches(subscription.spec, low, high)
        created = 0 if dry_run or not events else await self.engine.committer.commit(BackfillRuns(subscription, events))
        return Backfill(len(events), created, await self.engine.cursors.seal(listing, (low, high) if low else None))

    async def _matches(self, spec: Subscription, low: str, high: str) -> tuple[list[StoredEvent], str | None]:
        """One page of matching events, and the id at which the next starts. An erased value can match nothing."""
        keys = await log.keys_by_time(self._database, low, high, log.WINDOW + 1, newest_first=False)
        pattern = spec.compiled_pattern
        chosen, last = cut(keys[: log.WINDOW], log.WINDOW, _AT_ONCE, lambda key: pattern.matches(key.path))
        events = [event for event in await log.load(self._database, chosen) if not event.redacted]
        rest = keys[keys.index(last) + 1 :] if last else []
        matches = await satisfying(self._database, events, pattern, spec.compiled_condition, only_certain=True)
        return matches, rest[0].id if rest else None
