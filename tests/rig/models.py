"""The far edge: an OpenAI-compatible server that follows a script."""

import json
from contextlib import contextmanager

from tests.rig.remote import remote


@contextmanager
def scripted_model(*script):
    """Each reply is text, a `(tool, arguments)`, a list of those, or a function that gives one. The last is repeated.

    `model` is what a definition needs, `requests` what it was sent, and `heard()` each tool's result.
    """
    requests = []

    def complete(call):
        requests.append(call.json)
        turn = sum(message["role"] == "assistant" for message in call.json["messages"])
        reply = script[min(turn, len(script) - 1)]
        reply = reply(turn) if callable(reply) else reply
        if isinstance(reply, int):
            return reply, {"error": {"message": "no"}}
        calls = [] if isinstance(reply, str) else reply if isinstance(reply, list) else [reply]
        functions = [{"name": name, "arguments": it if isinstance(it, str) else json.dumps(it)} for name, it in calls]
        made = [{"id": f"c{turn}-{i}", "type": "function", "function": it} for i, it in enumerate(functions)]
        message = {"role": "assistant", "tool_calls": made} if made else {"role": "assistant", "content": reply}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if made else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        return 200, {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [choice],
            "usage": usage,
        }

    with remote(complete) as server:
        server.requests, server.model = requests, {"model": "scripted", "baseUrl": server.url}
        server.heard = lambda: [json.loads(it["content"]) for it in requests[-1]["messages"] if it["role"] == "tool"]
        yield server
