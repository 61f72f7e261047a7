"""Names the code that a worker has for each handler, so that a run which does not fit it can be left for other code."""

import inspect
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from typing import Any

from statelayer import App
from statelayer.engine.engine import Engine
from statelayer.model.decisions.admission import code_key
from statelayer.model.runs import from_json
from statelayer.store import workers


def code_versions(app: App) -> dict[str, str]:
    """Returns a digest for each of the app's handlers, under its `code_key`."""
    texts = {key: _source_of(it) if app.version is None else str(app.version) for key, it in app.handlers.items()}
    return {code_key(*key): sha256(text.encode(errors="replace")).hexdigest()[:16] for key, text in texts.items()}


async def live_versions(engine: Engine, key: str) -> set[str]:
    """Returns the versions of one handler that the live workers have."""
    beats = await workers.alive(engine.database, engine.clock.now())
    known: list[Mapping[str, str]] = [from_json(beat.code) or {} for beat in beats]
    return {code[key] for code in (*known, *(worker.code for worker in engine.workers.values())) if key in code}


def _source_of(handler: Any) -> str:
    """Code that has no source file, such as that of a notebook, is known by its instructions and constants."""
    while isinstance(handler, partial):
        handler = handler.func
    named = handler if inspect.isroutine(handler) else type(handler)
    try:
        return inspect.getsource(named)
    except (OSError, TypeError):
        code = getattr(named, "__code__", None)
        return repr((code.co_code, [it for it in code.co_consts if isinstance(it, str)])) if code else repr(named)
