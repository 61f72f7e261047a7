"""Serialises the results of operations. An event's value is sent as the text that was stored."""

from fastapi import Response

from statelayer.model.declarations import Operation
from statelayer.model.events import Event
from statelayer.model.replies import Erased, Page, Reply, to_json_value
from statelayer.model.values import dumps

NO_CACHE_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class JsonReply(Response):
    media_type = "application/json"

    def __init__(self, reply: object) -> None:
        self.status_code, self.background, self.body = 200, None, to_json(reply).encode()
        self.raw_headers = [
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % len(self.body)),
            *NO_CACHE_HEADERS,
        ]


def to_json(reply: object) -> str:
    if isinstance(reply, Event):
        return reply.to_json()
    if isinstance(reply, Page):
        archived = "" if reply.archived is None else f',"archived":{reply.archived}'
        return f'{{"items":[{",".join(map(to_json, reply))}],"next":{dumps(reply.next)}{archived}}}'
    return dumps(reply.to_dict() if isinstance(reply, Reply | Erased) else reply)


def in_envelope(operation: Operation, result: object) -> object:
    """Wraps a result that is not a JSON object in the operation's envelope."""
    return {operation.envelope.member: to_json_value(result)} if operation.envelope else result
