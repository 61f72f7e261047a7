"""A projection for tests of what lists, resets and waits for one."""

import statelayer


def projecting(id="seen", resets=None):
    """Returns an app whose projection keeps no table. It stops at any value that is text, with that as its error."""
    app = statelayer.App()

    async def reset(connection):
        if resets is not None:
            resets.append(id)

    @app.projection(id, "/tasks/*/paid", version=3, reset=reset)
    async def handle(connection, events):
        for event in events:
            if isinstance(event.value, str):
                raise ValueError(event.value)

    return app
