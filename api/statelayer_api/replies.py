"""From what an operation returns to JSON. A value leaves as the text that was stored."""

from typing import TypeVar

from fastapi import Response

from statelayer.errors import NotFound
from statelayer.model.events import Event
from statelayer.model.paths import quoted
from statelayer.model.replies import Page, Reply
from statelayer.model.values import dumps

T = TypeVar("T")
PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class JsonReply(Response):
    media_type = "application/json"

    def __init__(self, reply: object) -> None:
        self.status_code, self.background, self.body = 200, None, to_json(reply).encode()
        self.raw_headers = [
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % len(self.body)),
            *PRIVATE,
        ]


def to_json(reply: object) -> str:
    if isinstance(reply, Event):
        return reply.to_json()
    if isinstance(reply, Page):
        return f'{{"items":[{",".join(map(to_json, reply))}],"next":{dumps(reply.next)}}}'
    return dumps(reply.to_dict() if isinstance(reply, Reply) else reply)


def found(reply: T | None, what: str, name: str) -> T:
    if reply is None:
        raise NotFound(f"There is no {what} {quoted(name)}. Check its spelling.")
    return reply
