"""`State` on a database, in this process."""

from typing import Any

from statelayer.engine.engine import Engine
from statelayer.model.access import OWNER, Caller
from statelayer.operations.backfilling import Backfilling
from statelayer.operations.causation import Causation
from statelayer.operations.defining import Definitions
from statelayer.operations.following import Following
from statelayer.operations.keys import Keys
from statelayer.operations.monitoring import Monitoring
from statelayer.operations.reading import Reading
from statelayer.operations.redacting import Redacting
from statelayer.operations.remote import Remote
from statelayer.operations.searching import Searching
from statelayer.operations.tasks import Tasks
from statelayer.operations.transferring import Transferring
from statelayer.operations.verifying import Verifying
from statelayer.operations.writing import Writing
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
