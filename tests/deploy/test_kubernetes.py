"""The manifests' own commands, variables, probes and grace periods, against real processes and PostgreSQL."""

import asyncio
import re
from contextlib import ExitStack, closing, suppress
from itertools import count

import httpx
import pytest

import statelayer
from statelayer.settings import Settings
from tests.api.calling import Api, head, reply_from
from tests.deploy.pods import Pod, environment_of, manifest, manifests
from tests.rig.needs import need
from tests.rig.postgres import Cluster, find_programs, schemas_with_a_log
from tests.rig.processes import ROOT, eventually

API, WORKER = ("Deployment", "statelayer-api"), ("Deployment", "statelayer-worker")
MIGRATION = ("Job", "statelayer-migrate")


def secrets_for(url):
    return {"statelayer-database": {"url": url}}


@pytest.fixture
def pod(tmp_path):
    with ExitStack() as stack:

        def new(workload, url, **settings):
            return stack.enter_context(closing(Pod(manifest(*workload), tmp_path, secrets_for(url), settings)))

        yield new


def first_key(url):
    with statelayer.connect_sync(url) as state:
        return state.create_key("ops", admin=True).key


@pytest.mark.parametrize("workload", [API, WORKER, MIGRATION], ids=lambda it: it[1])
def test_a_pod_runs_as_the_images_user_and_has_longer_to_stop_than_it_needs(pod, workload):
    made = pod(workload, "")
    [user] = re.findall(r"--uid (\d+)", (ROOT / "Dockerfile").read_text())
    assert made.spec["securityContext"]["runAsUser"] == int(user) != 0
    drain = float(environment_of(made.container, secrets_for(""))["STATELAYER_DRAIN_SECONDS"])
    # After the drain, handing runs back, the last heartbeat and closing can each wait for a silent database.
    assert made.seconds_after_sigterm > drain + 3 * Settings().database_timeout_seconds


def test_the_service_leads_to_the_api_alone_and_not_to_its_metrics(pod):
    service = manifest("Service", "statelayer-api")["spec"]
    templates = [
        (it["metadata"]["name"], it["spec"]["template"]) for it in manifests() if "template" in it.get("spec", {})
    ]
    selected = [name for name, it in templates if service["selector"].items() <= it["metadata"]["labels"].items()]
    assert selected == ["statelayer-api"]
    probed = pod(API, "").container["readinessProbe"]["httpGet"]["port"]
    assert [it["targetPort"] for it in service["ports"]] == [probed]


def test_pods_wait_for_the_migration_and_outlive_their_database(pod):
    need(find_programs(), "PostgreSQL")
    with Cluster() as database:
        api, worker, migration = (pod(it, database.url) for it in (API, WORKER, MIGRATION))
        assert api.spec["initContainers"] == worker.spec["initContainers"] and not api.initialize()
        assert schemas_with_a_log(database.url) == []
        assert migration.initialize() and migration.start().process.wait(120) == 0
        assert worker.initialize() and worker.start().passes("livenessProbe")
        first_key(database.url)
        assert api.start().passes("livenessProbe")

        database.crash()
        assert not api.passes("readinessProbe")
        for each in (api, worker):
            assert each.passes("livenessProbe")
            assert "statelayer_" in httpx.get(f"{each.url('metrics')}/metrics", timeout=30, trust_env=False).text
        database.start()
        eventually(lambda: api.passes("readinessProbe"))


async def test_a_server_that_is_stopped_answers_what_it_took_and_its_streams_go_on_elsewhere(pod, postgres_url):
    key, acknowledged = await asyncio.to_thread(first_key, postgres_url), []
    old, new = (pod(API, postgres_url).start() for _ in range(2))

    async def keep_writing():
        with suppress(httpx.TransportError):
            for number in count():
                acknowledged.append(await api.write("/tasks/T/n", number))

    poll = head("GET /v1/facts/tasks/T/never?wait=60", f"Authorization: Bearer {key}")
    async with Api(old.url("http"), key) as api, api.raw(poll) as (polled, _), api.watching("/tasks/T") as watch:
        writers = asyncio.gather(*(keep_writing() for _ in range(4)))
        seen = [await anext(watch) for _ in range(20)]
        old.process.terminate()
        seen += [message async for message in watch]
        assert (await reply_from(polled)).status_code == 503
        await writers
        assert await asyncio.to_thread(old.process.wait, old.seconds_after_sigterm) == 0

    async with Api(new.url("http"), key) as api:
        acknowledged.append(last := await api.write("/tasks/T/n", "last"))
        async with api.watching("/tasks/T", headers={"Last-Event-ID": seen[-1]["id"]}) as watch:
            while seen[-1]["data"] != last:
                seen.append(await anext(watch))
    assert [message["data"] for message in seen] == sorted(acknowledged, key=lambda event: event["seq"])


async def test_a_worker_that_is_stopped_finishes_a_short_step_and_hands_back_a_long_one(pod, postgres_url, tmp_path):
    def calls():
        return sorted((tmp_path / "calls").read_text().splitlines())

    (tmp_path / "calls").touch()
    old, new = (pod(WORKER, postgres_url, STATELAYER_APP="tests.deploy.shop") for _ in range(2))
    old.start()
    async with statelayer.connect(postgres_url) as state:
        for order in ("long", "short"):
            await state.write(f"/orders/{order}/placed", 1)
        eventually(lambda: len(calls()) == 4)
        old.process.terminate()
        (tmp_path / "short").touch()
        assert await asyncio.to_thread(old.process.wait, old.seconds_after_sigterm) == 0
        assert {run.namespace: run.status for run in await state.runs()} == {
            "/orders/long": "pending",
            "/orders/short": "completed",
        }

        (tmp_path / "long").touch()
        new.start()
        assert await state.wait_for("/orders/long/paid", timeout=60)
        assert [len(await state.history(f"/orders/{order}/paid")) for order in ("long", "short")] == [1, 1]
    assert calls() == ["charge long", "charge long", "charge short", "reserve long", "reserve short"]
