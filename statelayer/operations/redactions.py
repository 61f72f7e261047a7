"""Erases values for good, and finds the later events that may hold copies of them."""

from collections.abc import Sequence

from statelayer.errors import InvalidRequest, InvalidState, NotFound
from statelayer.model.decisions.redactions import Erasure, Redact
from statelayer.model.definitions.workflows import NodeWorkflow
from statelayer.model.events import Event, StoredEvent
from statelayer.model.lineage import descendants
from statelayer.model.numbers import parse_count
from statelayer.model.paths import is_reserved, parse_path, quoted
from statelayer.model.replies import Redaction
from statelayer.model.values import dumps, encode_value, loads
from statelayer.model.writes import check_request_size
from statelayer.operations.base import OperationGroup
from statelayer.store import erasure, log, runs
from statelayer.store.log import EventKey


class RedactionOperations(OperationGroup):
    async def redact(self, path: str, *, reason: str, version: int | None = None) -> Redaction:
        [path] = self._erasable([path], reason)
        keys = await self._keys_to_erase(path, version)
        erasure = Erasure(path, keys[0].version, keys[-1].version)
        next_keys = await log.version_keys(self._database, [(path, erasure.last + 1)])
        read_previous = await self._runs_that_read_previous(next_keys)
        held = sorted({*await self._runs_that_held(keys), *read_previous})
        await self._commit(Redact(self.caller.actor, reason, [erasure], held))
        return Redaction(
            [*await self._load(keys)], await self._derived(erasure, keys, next_keys if read_previous else [])
        )

    async def erase(self, paths: Sequence[str], *, reason: str) -> int:
        latest = await log.latest_keys(self._database, self._erasable(paths, reason))
        keys = [key for it in latest for key in (await self._keys_after(it.path, 0) if it.version > 1 else [it])]
        erasures = [Erasure(path, 1, last) for path, last in {key.path: key.version for key in keys}.items()]
        if erasures:
            runs_that_held = await self._runs_that_held(keys)
            await self._commit(Redact(self.caller.actor, reason, erasures, runs_that_held, deletes=True))
        return len(erasures)

    def _erasable(self, paths: Sequence[str], reason: str) -> list[str]:
        if not isinstance(paths, list | tuple):
            raise InvalidRequest("paths must be a list.")
        check_request_size(self.settings, len(paths), 0)
        paths = sorted(set(map(parse_path, paths)))
        for path in filter(is_reserved, paths):
            raise InvalidState(f"{quoted(path)} is statelayer's own, and cannot be redacted.")
        if not isinstance(reason, str) or not reason.strip():
            raise InvalidRequest("A redaction needs a reason, which stays in the log.")
        encode_value(reason, self.settings)
        return paths

    async def _commit(self, redact: Redact) -> None:
        await self.engine.committer.commit(redact, lambda transaction, decided: erasure.erase(transaction, *decided))

    async def _keys_to_erase(self, path: str, version: int | None) -> list[EventKey]:
        if version is not None:
            keys = await log.version_keys(self._database, [(path, parse_count(version, "version"))])
        else:
            keys = await self._keys_after(path, 0)
        if not keys:
            which = "event" if version is None else f"version {version}"
            raise NotFound(f"{quoted(path)} has no {which} to redact.")
        return keys

    async def _keys_after(self, path: str, version: int) -> list[EventKey]:
        keys: list[EventKey] = []
        while page := await log.keys_of_path(self._database, path, keys[-1].version if keys else version, log.WINDOW):
            keys += page
        return keys

    async def _runs_that_held(self, keys: Sequence[EventKey]) -> list[tuple[str, str]]:
        """Returns the runs whose records may hold these events' values: those that they fired, or that wrote them."""
        fired = await runs.of_events(self._database, [(key.namespace, key.id) for key in keys])
        written = await self._load([key for key in keys if key.caused_by])
        writers = await runs.by_ids(self._database, {event.trigger.run_id for event in written if event.trigger})
        return sorted({(run.namespace, run.id) for run in (*fired, *writers)})

    async def _runs_that_read_previous(self, keys: Sequence[EventKey]) -> list[tuple[str, str]]:
        """Returns the runs that these events fired and whose workflow reads `$previous`."""
        await self.engine.rulebook.refresh()
        found = []
        for run in await runs.of_events(self._database, [(key.namespace, key.id) for key in keys]):
            action = await self.engine.rulebook.version(run.action_kind, run.action_id, run.action_version)
            if action and isinstance(action.spec, NodeWorkflow) and action.spec.mentions("$previous"):
                found.append((run.namespace, run.id))
        return found

    async def _derived(self, erasure: Erasure, keys: Sequence[EventKey], causes: Sequence[EventKey]) -> list[Event]:
        """Returns the events that may hold a copy of the erased value.

        They are the descendants of `keys` and `causes`, the events of runs that had read the value, and the merges
        that carried it forward.
        """
        path, first, last = erasure
        family = await log.keys_below_roots(self._database, {key.root_id for key in (*keys, *causes)})
        places = [key[:2] for key in descendants(family, {key.id for key in (*keys, *causes)})]
        async for namespace, seq, reads in log.reads_after(self._database, keys[0].id):
            if dumps(path) in reads and any(
                it["path"] == path and first <= it["version"] <= last for it in loads(reads)
            ):
                places.append((namespace, seq))
        found = list((await log.at_seqs(self._database, places)).values())
        for event in await self._load(await self._keys_after(path, last)):
            if event.op != "merge":
                break
            found.append(event)
        unique = {event.id: event for event in found if not event.redacted and not is_reserved(event.path)}
        return [event for _, event in sorted(unique.items())]

    async def _load(self, keys: Sequence[EventKey]) -> list[StoredEvent]:
        events: list[StoredEvent] = []
        while page := log.within_page_bytes(keys[: log.WINDOW]):
            events += await log.load(self._database, page)
            keys = keys[len(page) :]
        return events
