"""A primary and its synchronous standby, which change places."""

import shutil
import time

from tests.rig.postgres import Cluster, run_sql

_SETTINGS = {"synchronous_standby_names": "walreceiver", "wal_keep_size": "256MB", "wal_retrieve_retry_interval": 200}


class Replicas:
    def __init__(self) -> None:
        self.primary, self.standby = Cluster(**_SETTINGS), Cluster(**_SETTINGS)

    def __enter__(self) -> "Replicas":
        self.primary.__enter__()
        self.make_standby()
        return self

    def __exit__(self, *_: object) -> None:
        self.standby.__exit__()
        self.primary.__exit__()

    def make_standby(self) -> None:
        """Until it streams, the primary acknowledges no commit."""
        shutil.rmtree(self.standby.folder / "data", ignore_errors=True)
        self.standby.call("pg_basebackup", "-d", self.primary.url, "-D", "data", "-R", "-c", "fast", "--no-sync")
        self.standby.start()
        self._until_in_step()

    def crash_and_recover(self) -> None:
        self.primary.crash()
        self.primary.start()
        self._until_in_step()

    def promote(self) -> None:
        self.primary.crash()
        self.standby.call("pg_ctl", "-D", "data", "-w", "promote")
        self.primary, self.standby = self.standby, self.primary

    def _until_in_step(self) -> None:
        deadline = time.monotonic() + 60
        while not run_sql(
            self.primary.url, "SELECT 1 FROM pg_stat_replication WHERE (state, sync_state) = ('streaming', 'sync')"
        ):
            if time.monotonic() > deadline:
                raise TimeoutError("The standby does not stream.")
            time.sleep(0.05)
