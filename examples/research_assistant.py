"""A research assistant over notes. It ends in one of three ways: an answer, too little evidence, or no budget left."""

from typing import Any

import statelayer

ANSWER = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "cites": {"type": "array", "items": {"type": "string"}, "minItems": 1}},
    "required": ["text", "cites"],
}


def cites_only_what_it_read(answer: dict[str, Any], calls: list[dict[str, Any]]) -> str | None:
    read = {fact["path"] for call in calls if call["result"]["ok"] for fact in call["result"]["value"]}
    unread = sorted(set(answer["cites"]) - read)
    return f"You have not read {', '.join(unread)}." if unread else None


def research_assistant(**model: Any) -> statelayer.App:
    """`model="openai:gpt-5"`, or `model="name", base_url="http://127.0.0.1:8080/v1"`."""
    app = statelayer.App()
    app.function("cites-only-what-it-read")(cites_only_what_it_read)
    definition = {
        "kind": "llm",
        "instructions": "Answer from the notes under /notes, and cite the path of each note that you use.",
        "tools": {"read_notes": {"kind": "read"}},
        "read": ["/notes/**"],
        "output": ANSWER,
        "accept": "cites-only-what-it-read",
        "budget": {"decisions": 6, "toolCalls": 4, "cost": 0.05, "prices": {"input": 1, "output": 4}},
    }
    app.define("agents", "researcher", {**definition, **model})
    app.subscribe("on-question", "/research/*/question", agent="researcher")
    return app
