"""From a URL to a `State`."""

from collections.abc import Generator
from typing import Any, Literal

from statelayer.state import State

Schema = Literal["create", "existing", "upgrade"]


class Connecting:
    """Either `await` it and close the state yourself, or use it in `async with`."""

    def __init__(self, url: str, api_key: str | None, schema: Schema, settings: dict[str, Any]) -> None:
        self._url, self._api_key, self._schema, self._settings = url, api_key, schema, settings

    def __await__(self) -> Generator[Any, None, State]:
        return self._open().__await__()

    async def __aenter__(self) -> State:
        self._state = await self._open()
        return self._state

    async def __aexit__(self, *_: object) -> None:
        await self._state.close()

    async def _open(self) -> State:
        from statelayer.operations.embedded import open_embedded

        return await open_embedded(self._url, self._schema, **self._settings)


def is_server_url(url: str) -> bool:
    return str(url).strip().lower().startswith(("http://", "https://"))


def connect(url: str, *, api_key: str | None = None, schema: Schema = "create", **settings: Any) -> Connecting:
    """Opens `sqlite:///file`, `postgresql://…` or `http(s)://…`.

    `schema` says what may be done to a database: `create` the tables in an empty one, use only an `existing` one, or
    also `upgrade` an older one. Other keywords are settings, such as `lease_seconds`.
    """
    return Connecting(url, api_key, schema, settings)
