"""DBOS: a workflow of transaction steps on a datasource, called directly, at READ COMMITTED as ours are."""

from dbos import DBOS, AsyncSQLAlchemyDatasource, SQLAlchemyDatasource

from benchmarks.load import Figures, drive, drive_in_threads
from benchmarks.run_transactions import ACCOUNTS, CREDIT, STEPS, create_balances, in_steps


def _set_up(url: str) -> None:
    create_balances(url)
    DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR", "enable_otlp": False})


async def async_steps(url: str, callers: int) -> Figures:
    _set_up(url)
    source = await AsyncSQLAlchemyDatasource.create(url, {"pool_size": 16})

    @source.transaction(isolation_level="READ COMMITTED")
    async def credit(account: int) -> None:
        await source.sql_session().execute(CREDIT, {"id": account})

    @DBOS.workflow()
    async def credits(number: int) -> None:
        for _ in range(STEPS):
            await credit(number % ACCOUNTS)

    DBOS.launch()
    figures = await drive(credits, callers)
    DBOS.destroy(workflow_completion_timeout_sec=2)
    return in_steps(figures)


async def blocking_steps(url: str, callers: int) -> Figures:
    _set_up(url)
    source = SQLAlchemyDatasource.create(url, {"pool_size": 16})

    @source.transaction(isolation_level="READ COMMITTED")
    def credit(account: int) -> None:
        source.sql_session().execute(CREDIT, {"id": account})

    @DBOS.workflow()
    def credits(number: int) -> None:
        for _ in range(STEPS):
            credit(number % ACCOUNTS)

    DBOS.launch()
    figures = drive_in_threads(credits, callers)
    DBOS.destroy(workflow_completion_timeout_sec=2)
    return in_steps(figures)
