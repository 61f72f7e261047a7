"""`State` on a database, in this process."""

from typing import Any

from statelayer.engine.engine import Engine
from statelayer.model.access import OWNER, Caller
from statelayer.operations.backfills import Backfilling
from statelayer.operations.causation import Causation
from statelayer.operations.definitions import Definitions
from statelayer.operations.events import Following
from statelayer.operations.exports import Transferring
from statelayer.operations.facts import Reading
from statelayer.operations.keys import Keys
from statelayer.operations.monitoring import Monitoring
from statelayer.operations.pull_agents import Remote
from statelayer.operations.redactions import Redacting
from statelayer.operations.tasks import Tasks
from statelayer.operations.vector_search import Searching
from statelayer.operations.verification import Verifying
from statelayer.operations.writes import Writing
from statelayer.settings import load_settings
from statelayer.store.startup import open_database


class Embedded(
    Writing,
    Reading,
    Following,
    Definitions,
    Backfilling,
    Remote,
    Causation,
    Verifying,
    Redacting,
    Transferring,
    Tasks,
    Keys,
    Searching,
    Monitoring,
):
    """Each base class is one group of operations. What is here besides is for a server in the same process."""

    def acting_as(self, caller: Caller) -> "Embedded":
        """The same database, held to what that caller may do."""
        return Embedded(self.engine, caller)

    async def authenticate(self, key: str | None) -> Caller:
        return await self.engine.keyring.authenticate(key)

    async def is_open(self) -> bool:
        """Whether no key has ever been made."""
        return await self.engine.keyring.is_open()

    async def ping(self) -> None:
        await self._database.check_writable()

    async def close(self) -> None:
        await self.engine.close()


async def open_embedded(url: str, schema: str, **settings: Any) -> Embedded:
    checked = load_settings(**settings)
    return Embedded(Engine(await open_database(url, checked, schema), checked), OWNER)
