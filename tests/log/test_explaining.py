ACTION = {"type": "execute_workflow", "workflowId": "settle"}


async def test_explain_uses_the_definitions_in_force_at_the_write_and_shows_the_value_found(state):
    rules = {
        "large": {"pattern": "/tasks/*/escrow", "condition": ["$event.op eq set", "$event.value.cents gt 100"]},
        "draft": {"pattern": "/tasks/**", "status": "draft"},
        "shallow": {"pattern": "/tasks/T/*", "maxTriggerDepth": 0},
        "always": {"pattern": "/tasks/{task}/escrow"},
        "elsewhere": {"pattern": "/tasks/U/escrow"},
    }
    await state.apply({"subscriptions": {id: {**rule, "action": ACTION} for id, rule in rules.items()}})
    event = await state.write("/tasks/T/escrow", {"cents": "500"})
    await state.undefine("subscriptions", "always")
    await state.define("subscriptions", "large", {"pattern": "/tasks/*/escrow", "action": ACTION})
    await state.define("subscriptions", "later", {"pattern": "/tasks/**", "action": ACTION})

    explained = await state.explain(event.id)
    assert [(it.subscription_id, it.fired, it.reason) for it in explained] == [
        ("always", True, "fired"),
        ("draft", False, "draft"),
        ("large", False, "condition"),
        ("shallow", False, "max_trigger_depth"),
    ]
    assert explained[2].detail == '$event.value.cents gt 100 is false: $event.value.cents is "500"'
