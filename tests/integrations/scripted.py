"""Fixtures for tests of graphs: a chat model that follows a script, and a support desk whose worker is killed."""

import json
import os
import signal

import httpx
from langchain_core.language_models import SimpleChatModel

from examples.support_desk import support_desk


class Scripted(SimpleChatModel):
    """A chat model that replies with the entry of `script` whose key is the first to occur in the last message."""

    script: dict

    @property
    def _llm_type(self):
        return "scripted"

    def _call(self, messages, *_, **__):
        reply = next(reply for key, reply in self.script.items() if key in messages[-1].text)
        return reply(messages[-1].text) if callable(reply) else reply if isinstance(reply, str) else json.dumps(reply)


RESOLVER = Scripted(
    script={
        "my money back": {"action": "create", "task_type": "refund"},
        "where is": {"action": "switch", "task_type": "status"},
        "back to the refund": lambda text: json.dumps(
            {"action": "resume", "task_id": json.loads(text)[0]["paused"][0]["id"]}
        ),
        "": {"action": "continue"},
    }
)


async def pay(order, cents, key):
    """Pays through the test's bank. After a new payment it kills its own worker, before the step can be recorded."""
    async with httpx.AsyncClient(trust_env=False) as http:
        reply = (await http.post(os.environ["BANK"], json={"order": order, "cents": cents, "key": key})).json()
    if reply["isNew"]:
        os.kill(os.getpid(), signal.SIGKILL)
    return {"receipt": reply["receipt"]}


app, sessions = support_desk(RESOLVER, pay)
