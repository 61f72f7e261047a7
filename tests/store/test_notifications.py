"""News between processes on PostgreSQL."""

import statelayer
from statelayer.store.postgres.notifications import Notifications


async def test_a_notification_that_the_server_refuses_is_dropped_quietly(postgres_url, monkeypatch):
    # The server refuses so long a payload with an ordinary error, as it refuses any payload when its queue is full.
    monkeypatch.setattr(Notifications, "payload", lambda *_: "x" * 8000)
    async with statelayer.connect(postgres_url) as state:
        state.engine.signals.publish_news(["runs"])
        assert await state.engine.signals._announcing is None
