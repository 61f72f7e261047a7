import pytest

from tests.rig.working import nodes, only_run, values, working

GO = "/tasks/{task}/go"


def writing(id, value, **more):
    return {"id": id, "stateWrites": [{"path": f"/tasks/{{task}}/out/{id}", "value": value}], **more}


async def test_nodes_call_an_agent_ask_wait_and_sleep_in_turn(state, app):
    app.agent("double")(lambda run: [run.input * 2, run.effect_key.removeprefix(run.id)])
    nodes(
        app,
        "w",
        GO,
        writing("price", "$nodes.price", agent={"agentId": "double", "input": "$event.value"}),
        writing("agree", "$nodes.agree", ask={"prompt": "Pay {$nodes.price[0]}?"}),
        writing("paid", "$nodes.paid.value", waitFor={"path": "/bank/{task}", "condition": "$event.value gte 42"}),
        {"id": "late", "ask": {"prompt": "anyone?", "timeoutSeconds": 60}},
        writing("skipped", 1, **{"if": "$nodes.late exists"}),
        writing("rested", "$nodes.agree", sleep=3600),
        writing("stopped", 1, **{"if": "$event.value eq 0", "else": "stop"}),
        writing("unreached", 1),
    )
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 21)
        await scratch.run_until_idle()
        run = await only_run(state)
        assert run.prompt == "Pay 42?"
        await state.resume(run.id, "yes")
        await scratch.run_until_idle()
        for paid in (1, 42):
            await state.write("/bank/T", paid)
        await scratch.advance(61)
        assert (await only_run(state)).status == "waiting"
        await scratch.advance(3601)
    assert (await only_run(state)).status == "completed"
    assert [(event.path[13:], event.value) for event in await state.events("/tasks/T", pattern="/tasks/T/out/*")] == [
        ("price", [42, ":price"]),
        ("agree", "yes"),
        ("paid", 42),
        ("rested", "yes"),
    ]


async def test_a_run_keeps_the_version_of_the_workflow_that_it_started_with(state, app):
    async with working(state, nodes(app, "w", GO, writing("it", "old", sleep=10))) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await state.define("workflows", "w", {"nodes": [writing("it", "new")]})
        await state.write("/tasks/U/go", 1)
        await scratch.advance(11)
    assert await values(state, "/tasks/*/out/it") == {"/tasks/T/out/it": "old", "/tasks/U/out/it": "new"}


async def test_templates_keep_types_and_leave_users_text_alone(state, app):
    template = [
        "$event.value.n",
        "n={$event.value.n}",
        "$$event.op",
        "$5 fee",
        "{x}",
        "{$event.value.text}",
        "$reads.all",
    ]
    node = writing("it", template, stateReads={"all": "/tasks/{task}/none/*", "gone": "/tasks/{task}/none"})
    async with working(state, nodes(app, "w", GO, node)):
        await state.write("/tasks/T/go", {"n": 1.0, "text": "{$event.path}"})
    out = await state.read("/tasks/T/out/it")
    assert out.value == [1.0, "n=1.0", "$event.op", "$5 fee", "{x}", "{$event.path}", []]
    assert out.reads == [{"path": "/tasks/T/none", "version": 0}]


@pytest.mark.parametrize(
    ("value", "code"),
    [({}, "unresolved_reference"), *(({"to": to}, "invalid_path") for to in ("../U", "a/b", "..", "$runs", None))],
)
async def test_a_substitution_cannot_steer_a_write_elsewhere(state, app, value, code):
    node = {"id": "n", "stateWrites": [{"path": "/tasks/{task}/out/{$event.value.to}", "value": 1}]}
    async with working(state, nodes(app, "w", GO, writing("first", 1), node)):
        await state.write("/tasks/T/go", value)
    error = (await only_run(state)).error
    assert (error.type, error.code) == ("validation", code)
    assert list(await values(state, "/tasks/*/out/**")) == ["/tasks/T/out/first"]


async def test_a_guard_stops_an_answer_about_a_fact_that_was_replaced(state, app):
    guard = {"path": "{$event.path}", "version": "$reads.it.version"}
    node = writing("ok", True, stateReads={"it": "{$event.path}"}, ask={"prompt": "?"}, guards=[guard])
    async with working(state, nodes(app, "w", GO, node, condition="$event.version eq 1")) as scratch:
        await state.write("/tasks/T/go", "shown")
        await scratch.run_until_idle()
        await state.write("/tasks/T/go", "swapped")
        await state.resume((await only_run(state)).id, "yes")
    assert (await only_run(state)).error.code == "guard_failed" and await state.read("/tasks/T/out/ok") is None


async def test_changed_in_a_node_compares_with_the_event_before(state, app):
    nodes(app, "w", GO, writing("told", "$event.version", **{"if": "$event.value.status changed"}), order_by="path")
    async with working(state, app):
        for value in ({"status": "a"}, {"status": "a"}, {}, {}):
            await state.write("/tasks/T/go", value)
    assert [event.value for event in await state.history("/tasks/T/out/told")] == [1, 3]
