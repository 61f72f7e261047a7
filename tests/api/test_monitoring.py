"""The status, the metrics and their alert rules, and traces."""

import json
import re
import subprocess
import sys

import httpx
from opentelemetry import propagate, trace
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

import statelayer
from examples.fulfilment import showcase
from statelayer.testing import Scratch
from tests.api.calling import ok
from tests.api.expectations import SEAL_KEY
from tests.client.projected import projecting
from tests.rig.postgres import free_port
from tests.rig.processes import ROOT, eventually
from tests.rig.remote import remote
from tests.rig.working import nodes, working

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def samples(text):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def test_the_status_counts_backlog_and_failures_and_leaves_a_paused_rule_out_of_the_age(state, api):
    await state.apply({"agents": {"far": {"kind": "pull"}}})
    for id, status in [("held", "paused"), ("wake", "published")]:
        action = {"type": "execute_agent", "agentId": "far"}
        await state.define("subscriptions", id, {"pattern": f"/tasks/*/{id}", "action": action, "status": status})
        await state.write(f"/tasks/T/{id}", 1)
        await Scratch(state).advance(100)
    await state.write("/tasks/U/wake", 1)
    async with statelayer.connect(str(api.base_url)) as client:
        assert 100 <= (await client.status()).oldest_pending_seconds < 160
        [claim] = await client.claim("far")
        await client.fail(claim.run.id, claim.token, "no")
        status = await client.status()
    assert [(it.subscription_id, it.pending, it.failed) for it in status.subscriptions] == [
        ("held", 1, 0),
        ("wake", 1, 1),
    ]
    assert (sum(status.writes), len(status.writes), status.workers) == (7, 60, [])


async def test_metrics_count_what_happened_name_no_path_and_feed_every_alert(state, api):
    async with working(state, showcase.app) as scratch, working(state, projecting()):
        await showcase.stage(state)
        await scratch.run_until_idle()
        await api.look("facts/tasks/disputed/escrow")
        text = (await api.get("/metrics")).text
    found = samples(text)
    assert all(name.startswith("statelayer_") for name, *_ in found) and "disputed" not in text
    assert found["statelayer_events_total",] == len(await state.events())
    assert [found["statelayer_runs_ended_total", status] for status in ("failed", "suppressed")] == [1, 1]
    assert found["statelayer_runs", "needs_input"] == found["statelayer_http_request_seconds_count", "read", "200"] == 1
    rules = YAML(typ="safe").load(ROOT / "deploy/alerts.yml")["groups"][0]["rules"]
    used = {name for rule in rules for name in re.findall(r"statelayer_\w+", rule["expr"])}
    assert len(used) == 9 and used <= {name for name, *_ in found}


def test_a_lone_worker_serves_metrics_on_its_own_port(processes):
    port = free_port()
    processes.start("worker", "--metrics-port", port)

    def scrape():
        try:
            return samples(httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text)[
                "statelayer_database_up",
            ]
        except httpx.TransportError:
            return None

    assert eventually(scrape) == 1


async def test_with_no_sdk_a_traceparent_still_reaches_a_webhook_two_runs_on(state, api):
    with remote(lambda call: (200, {})) as agent:
        for given, passed_on in [(PARENT, PARENT), ("nonsense", None)]:
            async with working(state, calling_two_runs_on(agent.url)):
                ok(await api.put("/v1/facts/tasks/T/a", json={"value": 1}, headers={"traceparent": given}))
            assert agent.calls.get_nowait().headers["traceparent"] == passed_on


def calling_two_runs_on(url):
    app = nodes(
        statelayer.App(), "pass-on", "/tasks/*/a", {"id": "n", "stateWrites": [{"path": "/tasks/T/b", "value": 1}]}
    )
    app.define("agents", "far", {"kind": "webhook", "url": url})
    app.subscribe("call", "/tasks/*/b", agent="far")
    return app


async def test_a_tracestate_reaches_a_webhook_two_runs_on_within_bounds_and_never_refuses_a_write(state, api):
    many = [f"k{number:02}={'v' * 46}" for number in range(20)]
    cases = [
        (["a=1 x, b@c=t-2"], "a=1 x,b@c=t-2"),
        (["a=1", "b=2"], "a=1,b=2"),
        ([",".join(many)], ",".join(many[:10])),
        ([",".join(["long=" + "v" * 250, *many[:8]])], ",".join(many[:8])),
        *(([it], None) for it in ("", "no equals sign", "a=é", "a=1,a=2", "a=" + "v" * 9000)),
    ]
    with remote(lambda call: (200, {})) as agent:
        async with working(state, calling_two_runs_on(agent.url)) as scratch:
            for given, passed_on in cases:
                headers = [(b"traceparent", PARENT.encode()), *((b"tracestate", it.encode()) for it in given)]
                ok(await api.put("/v1/facts/tasks/T/a", json={"value": 1}, headers=headers))
                await scratch.run_until_idle()
                sent = agent.calls.get_nowait().headers
                assert (sent["traceparent"], sent["tracestate"]) == (PARENT, passed_on)


async def test_a_write_under_a_span_passes_its_tracestate_on_whether_embedded_or_over_http(state, api, sql):
    context = trace.SpanContext(1, 2, False, trace.TraceFlags(1), trace.TraceState([("shop", "7")]))
    with remote(lambda call: (200, {})) as agent:
        async with statelayer.connect(str(api.base_url)) as client:
            for writer in (state, client):
                async with working(state, calling_two_runs_on(agent.url)):
                    with trace.use_span(trace.NonRecordingSpan(context)):
                        await writer.write("/tasks/T/a", 1)
                sent = agent.calls.get_nowait().headers
                assert (sent["traceparent"], sent["tracestate"]) == (f"00-{1:032x}-{2:016x}-01", "shop=7")
    # A worker of release 0.1 hands what is stored to OpenTelemetry as it is.
    [(stored,)] = sql("SELECT DISTINCT traceparent FROM state_runs")
    assert trace.get_current_span(propagate.extract({"traceparent": stored})).get_span_context().span_id == 2


def test_with_an_sdk_one_chain_is_one_trace_and_holds_no_value(database_url):
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.api.traced_chain", database_url], cwd=ROOT, text=True
    )
    spans = {span["context"]["span_id"]: span for span in json.loads(printed)}
    named = {span["name"]: span for span in spans.values()}
    line = [named["run second"]]
    while line[-1]["parent_id"]:
        line.append(spans[line[-1]["parent_id"]])
    assert [span["name"] for span in line[:3] + line[-1:]] == [
        "run second",
        "run first",
        "statelayer write",
        "checkout",
    ]
    assert named["step shout"]["parent_id"] == named["run first"]["context"]["span_id"]
    assert len({span["context"]["trace_id"] for span in spans.values()}) == 1
    assert named["run second"]["attributes"]["error.type"] == "exception" and "private" not in printed.lower()


async def test_the_status_says_how_long_events_have_gone_unsealed(database_url):
    async with statelayer.connect(database_url, seal_key=SEAL_KEY.secret_text()) as state:
        await state.write("/tasks/T/a", 1)
        assert (await state.status()).unsealed_seconds is None
        await state.sign_seal()
        assert (await state.status()).unsealed_seconds == 0
        await state.write("/tasks/T/b", 2)
        state.engine.clock.shift += 600_000_000
        assert 599 < (await state.status()).unsealed_seconds < 700
