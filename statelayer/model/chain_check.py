"""Checks one namespace's events as they stream past, from a database or from a file."""

from statelayer.errors import InvalidRequest
from statelayer.model.events import StoredEvent
from statelayer.model.hashing import GENESIS, event_hash, value_digest
from statelayer.model.numbers import parse_count
from statelayer.model.replies import Mismatch, Verification

MAX_MISMATCHES = 1000


def redactions_path(namespace: str) -> str:
    return f"{namespace}/$redactions"


class ChainCheck:
    """The anchor is a `seq` and a `hash` that somebody noted earlier. Either may be left out."""

    def __init__(self, anchor_seq: int | None = None, anchor_hash: str | None = None) -> None:
        if not isinstance(anchor_hash, str | None):
            raise InvalidRequest("hash must be text: the hash of an event.")
        self.seq, self.hash = 0, GENESIS
        self.mismatches: list[Mismatch] = []
        self._anchor_seq = None if anchor_seq is None else parse_count(anchor_seq, "seq")
        self._anchor_hash = None if anchor_hash is None else anchor_hash.strip().lower()
        self._is_anchored = self._is_the_anchor()
        self._erased: dict[str, list[tuple[int, int]]] = {}

    @property
    def awaits_a_redaction(self) -> bool:
        """Whether a value has been seen erased, and not yet the event that erased it."""
        return bool(self._erased)

    def add(self, event: StoredEvent) -> None:
        if event.seq > self.seq + 1:
            missing = f"{self.seq + 1}" if event.seq == self.seq + 2 else f"{self.seq + 1} to {event.seq - 1}"
            self.report(Mismatch("gap", None, self.seq + 1, f"The log lacks seq {missing}."))
        elif event.seq <= self.seq or event.hash != event_hash(self.hash, event, _digest(event)):
            message = "The hash does not follow from this event and the one before it: one of them was changed."
            self.report(Mismatch("chain", event.path, event.seq, message))
        elif event.path == redactions_path(event.namespace) and event.value_json:
            self._account_for(event.value["path"], range(event.value["fromVersion"], event.value["toVersion"] + 1))
        if event.value_json is None:
            self._erased.setdefault(event.path, []).append((event.version, event.seq))
        self.seq, self.hash = event.seq, event.hash
        self._is_anchored = self._is_anchored or self._is_the_anchor()

    def report(self, mismatch: Mismatch) -> None:
        if len(self.mismatches) < MAX_MISMATCHES:
            self.mismatches.append(mismatch)

    def result(self) -> Verification:
        for path, erased in self._erased.items():
            for version, seq in erased:
                message = f"The value of version {version} is erased, and no redaction event says so."
                self.report(Mismatch("chain", path, seq, message))
        if not self._is_anchored:
            message = "The seq and hash that were noted are not in this chain: it was cut short or rewritten since."
            self.mismatches.append(Mismatch("anchor", None, self._anchor_seq, message))
        return Verification(not self.mismatches, self.seq, self.hash, self.mismatches)

    def _is_the_anchor(self) -> bool:
        return self._anchor_seq in (None, self.seq) and self._anchor_hash in (None, self.hash)

    def _account_for(self, path: str, versions: range) -> None:
        if rest := [erased for erased in self._erased.pop(path, ()) if erased[0] not in versions]:
            self._erased[path] = rest


def _digest(event: StoredEvent) -> str:
    return (event.digest or "") if event.value_json is None else value_digest(event.salt or "", event.value_json)
