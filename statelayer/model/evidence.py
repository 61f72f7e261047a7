"""Writes, reads and verifies exports: JSON Lines whose first line names the format and whose last counts the rest.

This is a stored format, described in `docs/formats.md`: what this version writes, every later one must read.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

from statelayer.errors import InvalidRequest, StateLayerError
from statelayer.model.chain_check import ChainCheck
from statelayer.model.events import StoredEvent, public_fields
from statelayer.model.replies import Verification
from statelayer.model.values import dumps, loads, parse_json
from statelayer.text import BYTE_ORDER_MARK, decode

FORMAT, VERSIONS = "statelayer-export", (1, 2)
"""Version 2 adds to a whole export only. One namespace's evidence stays at 1, so that every release can check it."""
_CHECKSUM = ',"check":"{:08x}"}}'
_CHECKSUM_LENGTH = len(_CHECKSUM.format(0))
_TEXT_FIELDS = ("id", "namespace", "path", "op", "actor", "source", "rootId", "at", "hash")


class Line(NamedTuple):
    """One parsed line of an export. `number` counts from 1 and includes blank lines, as an editor does."""

    number: int
    type: str
    fields: dict[str, Any]
    size: int
    is_intact: bool
    """True if the line's text matches the checksum at its end."""

    def damaged(self, why: str) -> InvalidRequest:
        return damaged(self.number, why)


def damaged(number: int, why: str) -> InvalidRequest:
    return InvalidRequest(f"Line {number} of the export {why}. Export it again, or copy the file afresh.", line=number)


def line_of(type: str, fields: dict[str, Any]) -> str:
    return _with_checksum(dumps({"type": type, **fields})[:-1])


def first_line(namespace: str | None, epoch: int) -> str:
    version = VERSIONS[-1] if namespace is None else 1
    return line_of("start", {"format": FORMAT, "version": version, "namespace": namespace, "epoch": epoch})


def last_line(count: int) -> str:
    return line_of("end", {"lines": count})


def event_line(event: StoredEvent, is_whole_export: bool = False) -> str:
    rest = {
        "salt": event.salt,
        "digest": event.digest,
        "epoch": event.epoch,
        "rootNamespace": event.root_namespace,
        "errors": event.errors,
    }
    if is_whole_export and event.reads_reference is not None:
        rest["readsReference"] = event.reads_reference
    return _with_checksum(f'{{"type":"event",{event.to_json()[1:-1]},{dumps(rest)[1:-1]}')


def _with_checksum(start: str) -> str:
    """Completes a line, given its JSON object without the closing brace, by adding a checksum of that text."""
    return start + _CHECKSUM.format(crc32(start.encode())) + "\n"


def read_lines(texts: Iterable[bytes | str]) -> Iterator[Line]:
    """Yields every line of an export but the closing count. Raises if the first or last line is wrong or missing."""
    count, number, has_ended = 0, 0, False
    for number, text in enumerate(texts, 1):
        if not text.strip():
            continue
        line = _read_line(number, text)
        if has_ended:
            raise line.damaged("comes after its last line")
        if count == 0:
            _check_start(line)
        if has_ended := line.type == "end":
            if line.fields.get("lines") != count - 1:
                raise line.damaged(f"counts {line.fields.get('lines')} lines, but there are {count - 1}")
        else:
            count += 1
            yield line
    if not has_ended:
        raise damaged(number + 1, "is missing: the file was cut short")


def _read_line(number: int, text: bytes | str) -> Line:
    if not isinstance(text, str):
        try:
            text = decode(text, "The line")
        except InvalidRequest:
            raise damaged(number, "is damaged, or is not UTF-8 text") from None
    text = text.strip().removeprefix(BYTE_ORDER_MARK)
    try:
        is_intact = text[-_CHECKSUM_LENGTH:] == _CHECKSUM.format(crc32(text[:-_CHECKSUM_LENGTH].encode()))
        fields = loads(text) if is_intact else parse_json(text)
        return Line(number, fields["type"], fields, len(text), is_intact)
    except (ValueError, KeyError, TypeError, RecursionError, StateLayerError):
        raise damaged(number, "is damaged or cut short: it is not a record in JSON") from None


def _check_start(line: Line) -> None:
    if line.type != "start" or line.fields.get("format") != FORMAT:
        raise InvalidRequest(f"Line {line.number} does not start a statelayer export.", line=line.number)
    if line.fields.get("version") not in VERSIONS:
        detail = (
            f"Line {line.number} gives format version {line.fields.get('version')!r}. Upgrade statelayer to read it."
        )
        raise InvalidRequest(detail, line=line.number)


def event_of(line: Line) -> StoredEvent:
    """Returns the event that a line holds, or raises if a field is missing or has the wrong type."""
    it = line.fields
    try:
        if not all(type(it[name]) is str for name in _TEXT_FIELDS) or not all(
            type(it[n]) is int for n in ("seq", "version", "depth")
        ):
            raise TypeError
        if (it["redacted"] and it["value"] is not None) or not isinstance(it["salt"], str | None):
            raise ValueError
        fields: Any = (*public_fields(it), it["salt"], it["digest"], it["epoch"], it["rootNamespace"], it["errors"])
        event = StoredEvent(*fields)
        if reference := it.get("readsReference"):
            event.reads_reference, event.paged_bytes = reference, len(event.reads_json or "")
        if not line.is_intact:
            event_line(event)  # An edited line may hold something that cannot be encoded again. This raises if so.
    except (KeyError, TypeError, ValueError, StateLayerError):
        raise line.damaged("is damaged: it is not a whole event") from None
    return event


def verify_lines(
    lines: Iterable[bytes | str], *, seq: int | None = None, hash: str | None = None
) -> Iterator[tuple[str, Verification]]:
    """Checks the chain of each namespace in an export, with no database."""
    records = read_lines(lines)
    namespace = next(records).fields.get("namespace")
    if namespace is None and (seq is not None or hash is not None):
        raise InvalidRequest("A seq and a hash belong to one namespace, and this is an export of a whole database.")
    check = ChainCheck(seq, hash)
    for line in records:
        if line.type != "event":
            # The hash chain reveals an edited event, but not one whose `type` was edited so that it is skipped here.
            # Only the checksum reveals that.
            if not line.is_intact:
                raise line.damaged("is damaged: it does not match its checksum")
            continue
        event = event_of(line)
        if event.namespace != namespace:
            if namespace is not None:
                yield namespace, check.result()
            namespace, check = event.namespace, ChainCheck(seq, hash)
        check.add(event)
    if namespace is not None:
        yield namespace, check.result()
