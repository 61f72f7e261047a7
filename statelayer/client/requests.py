"""From a method's arguments to a request. What HTTP or JSON would silently alter is refused here."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, get_args
from urllib.parse import quote, urlencode

from statelayer.client.transport import Call
from statelayer.errors import InvalidDefinition, InvalidPath, InvalidRequest, InvalidValue, NotFound
from statelayer.model.ids import parse_id, parse_name
from statelayer.model.names import camel
from statelayer.model.numbers import parse_count
from statelayer.model.paths import parse_namespace, parse_path, parse_segment, quoted, segment_fault
from statelayer.model.patterns import parse_pattern
from statelayer.model.times import parse_time
from statelayer.model.values import encode_value
from statelayer.model.writes import RequestOptions, Write, WriteOptions, check_options
from statelayer.state import Kind

_COUNTS = ("as_of_seq", "after_seq", "after_version", "version", "seq", "limit")
_TIMES = ("as_of", "since", "until")
_VALUES = ("value", "result", "writes")
_NAMES = ("actor", "source", "idempotency_key")


def at_path(route: str, path: str) -> str:
    """Parsed first, since a URL's `.` and `..` are resolved on the way and would name another path."""
    return route + quote(parse_path(path))


def at_task(task_id: str) -> str:
    return "tasks/" + quote(parse_segment(task_id, "task id"))


def at_definition(kind: str, id: str) -> str:
    try:
        return f"{of_kind(kind)}/{quote(parse_segment(id, 'id'))}"
    except InvalidPath as error:
        raise InvalidDefinition(error.detail, location=[kind, id]) from None


def at_run(run_id: str) -> str:
    if id := parse_id(run_id):
        return f"runs/{id}"
    raise NotFound(f"There is no run {quoted(str(run_id))}. List the runs to find its id.")


def at_key(key_id: str) -> str:
    """The message leaves the id out: it may be the key itself, given by mistake."""
    if segment_fault(str(key_id)):
        raise NotFound("There is no key with that id. List the keys to find it.")
    return "keys/" + quote(str(key_id))


def of_kind(kind: str) -> str:
    if kind not in get_args(Kind):
        raise InvalidRequest(f"kind is one of {', '.join(get_args(Kind))}, not {quoted(str(kind))}.")
    return kind


def with_query(route: str, **given: Any) -> str:
    query = {camel(name): _query_value(name, value) for name, value in given.items() if value is not None}
    try:
        return f"{route}?{urlencode(query, quote_via=quote)}" if query else route
    except UnicodeEncodeError:
        raise InvalidRequest("An argument holds a lone surrogate, which is not Unicode text.") from None


def _query_value(name: str, value: Any) -> Any:
    if name in _COUNTS:
        return parse_count(value, camel(name))
    if name in _TIMES:
        return time_text(value, camel(name))
    if name == "namespace":
        return parse_namespace(value)
    if name == "pattern":
        return parse_pattern(value).text
    return _encoded(value, InvalidRequest) if name == "where" and not isinstance(value, str) else value


def time_text(time: Any, what: str) -> str:
    parse_time(time, what)
    return time.isoformat() if isinstance(time, date) else str(time)


def body(**fields: Any) -> bytes:
    """Fields in camelCase. None is left out, except as a `value` or a `result`, where it is null."""
    members = [
        f'"{camel(name)}":{encode_value(value) if name in _VALUES else _encoded(value, InvalidRequest)}'
        for name, value in fields.items()
        if value is not None or name in ("value", "result")
    ]
    return ("{" + ",".join(members) + "}").encode()


def definition_body(source: Any) -> bytes:
    return _encoded(source, InvalidDefinition).encode()


def _encoded(value: Any, refusal: type[InvalidRequest | InvalidDefinition]) -> str:
    try:
        return encode_value(dict(value) if isinstance(value, Mapping) else value)
    except InvalidValue as error:
        raise refusal(error.detail) from None


def write_list(writes: Iterable[Write]) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = []
    for write in writes:
        if not isinstance(write, Write):
            raise InvalidRequest(f"Each write is a statelayer.Write(path, value), not {type(write).__name__}.")
        listed.append({"path": parse_path(write.path), "op": write.op})
        if write.op != "delete" or write.value is not None:
            listed[-1]["value"] = write.value
        if write.expected_version is not None:
            listed[-1]["expectedVersion"] = write.expected_version
        if write.if_absent is not False:
            listed[-1]["ifAbsent"] = write.if_absent
    return listed


def write_call(method: str, route: str, options: Mapping[str, Any], **content: Any) -> Call:
    """Every write carries an idempotency key, the caller's or one of our own, so it can always be sent again."""
    given = dict(options)
    check_options(given, (RequestOptions if "writes" in content else WriteOptions).__optional_keys__)
    if given.get("idempotency_key") is None:
        given["idempotency_key"] = os.urandom(16).hex()
    for name in _NAMES:
        if given.get(name) is not None:
            parse_name(given[name], camel(name))
    if isinstance(given.get("guards"), list | tuple):
        given["guards"] = [dict(guard) if isinstance(guard, Mapping) else guard for guard in given["guards"]]
    if given.get("caused_by") is not None:
        given["caused_by"] = str(given["caused_by"])
    if given.get("if_absent") is False:
        del given["if_absent"]
    return Call(method, route, body(**content, **given), "repeatable", idempotency_key=given["idempotency_key"])
