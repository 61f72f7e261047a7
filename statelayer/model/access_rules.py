"""The access rules that an operation can declare. An admin passes every one of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from statelayer.model.access import Caller
from statelayer.model.ids import parse_name
from statelayer.model.paths import parse_namespace, parse_path, task_namespace


@dataclass(frozen=True)
class AccessRule:
    """Says who may call an operation."""

    summary: str
    """The rule in a sentence, which the OpenAPI document shows."""
    check: Callable[[Caller, Any], None] | None
    """Raises `Forbidden`, given the caller and the argument for `parameter`. None leaves it to the implementation."""
    parameter: str | None = None
    needs_key: bool = True

    def enforce(self, caller: Caller, arguments: Mapping[str, Any]) -> None:
        if self.check:
            self.check(caller, arguments[self.parameter] if self.parameter else None)


def admin(action: str) -> AccessRule:
    """Admits only an admin. `action` completes the refusal "Only an admin may …"."""
    return AccessRule("Needs an admin's key.", lambda caller, _: caller.require_admin(action))


def reads_path(parameter: str) -> AccessRule:
    return AccessRule(
        "Needs a key that may read the path.", lambda caller, path: caller.require_read(parse_path(path)), parameter
    )


def reads_and_writes_path(parameter: str) -> AccessRule:
    def check(caller: Caller, text: str) -> None:
        caller.require_write(path := parse_path(text))
        caller.require_read(path)

    return AccessRule("Needs a key that may read and write the path.", check, parameter)


def reads_whole_namespace(parameter: str) -> AccessRule:
    return AccessRule(
        "Needs a key that may read all of the namespace.",
        lambda caller, namespace: caller.require_read_whole(parse_namespace(namespace)),
        parameter,
    )


def reads_in_namespace(parameter: str) -> AccessRule:
    """Admits a key that may read anything in the namespace. The implementation leaves out the rest."""
    return AccessRule(
        "Needs a key that may read some of the namespace, and covers only that part.",
        lambda caller, namespace: caller.require_read_some(parse_namespace(namespace)),
        parameter,
    )


def reads_in_task(parameter: str) -> AccessRule:
    """Admits a key that may read anything in the task's namespace. The implementation leaves out the rest."""
    return AccessRule(
        "Needs a key that may read some of the task, and covers only that part.",
        lambda caller, task_id: caller.require_read_some(task_namespace(task_id)),
        parameter,
    )


def is_agent(parameter: str) -> AccessRule:
    return AccessRule(
        "Needs a key whose actor is `agent:` and the agent's id.",
        lambda caller, agent_id: caller.require_agent(parse_name(agent_id, "agentId")),
        parameter,
    )


def depends_on_data(summary: str) -> AccessRule:
    """Admits any key. The implementation must filter or refuse as `summary` says, once it has the data."""
    return AccessRule(summary, None)


ANY_KEY = AccessRule("Any key may ask.", None)
FILTERED = depends_on_data("Any key may ask. What it may not read is left out, as if it did not exist.")
WRITER = depends_on_data(
    "Needs a key that may write each path, and read whatever a merge, `ifAbsent`, a guard or `causedBy` reveals."
)
RUN_OPERATOR = depends_on_data("Needs an operator of the run's subscription, whose key may read the run's event.")
OPERATED_RUNS = depends_on_data("Any key may ask. It covers the runs that the key may read and is an operator of.")
RUN_TOKEN = AccessRule("Needs the token of the run's present attempt, and no key.", None, needs_key=False)
"""The commit checks the token against the run's lease."""
