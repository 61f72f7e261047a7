"""Sends each settlement to an outside system, in order, and goes on where it was after a crash.

    STATELAYER_URL=sqlite:///statelayer.db RELAY_URL=http://127.0.0.1:9000/events python examples/relay.py

The cursor is saved only after the receiver has accepted an event, so none is lost. A kill between the two sends that
event again, and the receiver knows the repeat by its idempotency key. If the receiver fails, so does this program: run
it under a supervisor that starts it again.
"""

import os
from pathlib import Path

import httpx

import statelayer

CURSOR_FILE = Path("relay.cursor")


def save(cursor: str) -> None:
    """Replaces the file in one step, so that a crash never leaves half a cursor."""
    partial = CURSOR_FILE.with_suffix(".partial")
    with partial.open("w") as file:
        file.write(cursor)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(CURSOR_FILE)


def relay(state: statelayer.BlockingState, url: str) -> None:
    cursor = CURSOR_FILE.read_text() if CURSOR_FILE.exists() else None
    with httpx.Client(timeout=30) as http:
        for event in state.follow("/tasks/*/settlement", cursor=cursor):
            http.post(url, json=event.to_dict(), headers={"Idempotency-Key": event.id}).raise_for_status()
            save(event.cursor)


if __name__ == "__main__":
    with statelayer.connect_sync(os.environ["STATELAYER_URL"]) as state:
        relay(state, os.environ["RELAY_URL"])
