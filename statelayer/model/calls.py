"""A run calls an agent by writing a fact, which the agent's built-in subscription turns into a run of its own."""

from hashlib import sha256

from statelayer.model.ids import parse_id

CALL_SUBSCRIPTION = "$call:"
"""An agent's id after this prefix names the subscription that runs it when it is called."""


def call_path(namespace: str, agent_id: str, caller_id: str, effect_key: str, position: int) -> str:
    """Returns the path of the fact that `run.call` writes. Its last segment names the caller and the call."""
    call = sha256(f"{effect_key}:{position}".encode()).hexdigest()[:12]
    return f"{namespace}/agents/{agent_id}/calls/{caller_id}.{call}"


def caller_of(subscription_id: str, path: str) -> str | None:
    """Given a run's subscription and the path of its event, returns the id of the run that called it, if one did."""
    is_called = subscription_id.startswith(CALL_SUBSCRIPTION) and called_agent(path) is not None
    return parse_id(path.rpartition("/")[2].partition(".")[0]) if is_called else None


def called_agent(path: str) -> str | None:
    """Returns the agent's id if `run.call` wrote the fact at this path. A model's call of a tool has another form."""
    match path.split("/")[3:]:
        case ["agents", agent_id, "calls", call] if "." in call:
            return agent_id
    return None
