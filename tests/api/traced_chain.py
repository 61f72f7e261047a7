"""Runs one chain with an SDK set up, which a process can do only once, and prints its spans."""

import asyncio
import json
import sys

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import statelayer
from tests.rig.server import serving
from tests.rig.working import working

app = statelayer.App()
app.subscribe("first", "/tasks/*/a", workflow="first")
app.subscribe("second", "/tasks/*/b", workflow="second")


@app.workflow("first")
async def first(run):
    run.write("/tasks/T/b", await run.step("shout", str.upper, run.event.value))


@app.workflow("second")
async def second(run):
    raise ValueError(run.event.value)


async def main(url):
    async with statelayer.connect(url) as state, serving(state) as address, statelayer.connect(address) as client:
        await state.apply(app.definitions)
        with trace.get_tracer("shop").start_as_current_span("checkout"):
            await client.write("/tasks/T/a", "private")
        async with working(state, app) as scratch:
            await scratch.run_until_idle()


if __name__ == "__main__":
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    trace.set_tracer_provider(provider)
    asyncio.run(main(sys.argv[1]))
    print(json.dumps([json.loads(span.to_json()) for span in spans.get_finished_spans()]))
