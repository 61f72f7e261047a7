"""A worker's background jobs: how their failures are logged, and how often outside work is polled."""

import asyncio

import pytest

from statelayer.engine.signals import Signal
from statelayer.errors import Unavailable
from statelayer.logs import traceback_fields
from statelayer_workers.executors.external_work import poll_pause
from statelayer_workers.periodic_task import PeriodicTask

PRIVATE = "a private value"


async def test_an_outage_is_logged_once_and_a_bug_behind_it_with_its_traceback(caplog):
    errors = [Unavailable("It is down."), Unavailable("It is down."), KeyError(PRIVATE), KeyError(PRIVATE)]
    signal, recovered = Signal(), asyncio.Event()

    async def job():
        if errors:
            signal.notify()
            raise errors.pop(0)
        recovered.set()
        return 60

    task = PeriodicTask("claim", job, signal)
    await recovered.wait()
    await task.stop(5)
    outage, bug = caplog.records
    assert (outage.levelname, outage.fields["detail"]) == ("WARNING", "It is down.")
    assert (bug.levelname, bug.fields["exception"]) == ("ERROR", "KeyError")
    assert "in job" in bug.fields["traceback"] and PRIVATE not in caplog.text


def test_a_logged_traceback_has_every_cause_and_no_message():
    def look_up():
        return {}[PRIVATE]

    with pytest.raises(ExceptionGroup) as raised:
        try:
            look_up()
        except KeyError as error:
            raise ExceptionGroup(PRIVATE, [ValueError(PRIVATE)]) from error
    text = traceback_fields(raised.value)["traceback"]
    assert all(part in text for part in ("in look_up", "KeyError", "ValueError")) and PRIVATE not in text


def test_outside_work_is_polled_less_often_as_it_ages():
    assert [poll_pause(age, 10) for age in (-5, 0, 1, 2, 30, 1e9)] == [0.1, 0.1, 0.2, 0.4, 6.4, 10]
