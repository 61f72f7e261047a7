"""Draws a trace as a tree or as a Mermaid flowchart. Neither recurses, so a chain may be of any length."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from statelayer.model.events import Event
from statelayer.model.replies import Run, Trace
from statelayer_cli.output import printable, styled, time_of, value_of

Node = Event | Run
_UNSUCCESSFUL = ("failed", "exhausted", "suppressed", "cancelled")
# Past this many levels the tree is indented no further, and prints each event's depth instead.
_MAX_INDENT_LEVELS = 16
# This matches what must be escaped. A colon is safe except in `fa:fa-name`, which draws an icon. An underscore is safe
# except where it could start an emphasis.
_MERMAID_SPECIAL = re.compile(r"[^\w /.,:@=-]|:(?=fa-)|(?<![^\W_])_")


def _children_by_cause(trace: Trace) -> dict[str | None, list[Node]]:
    """Maps each event's id to what is drawn beneath it: the events that it caused, and some of its runs.

    A run is left out if it completed and wrote an event, since that event shows it. An event whose cause is not in the
    trace, as when the key may not read it, is a root. Roots are under None.
    """
    known = {event.id for event in trace.events}
    runs_that_wrote = {trigger.run_id for event in trace.events if (trigger := event.trigger)}
    children: dict[str | None, list[Node]] = defaultdict(list)
    for run in trace.runs:
        if run.event_id in known and (run.status != "completed" or run.id not in runs_that_wrote):
            children[run.event_id].append(run)
    for event in trace.events:
        children[event.caused_by if event.caused_by in known else None].append(event)
    return children


def _subscription(node: Node) -> str | None:
    return node.subscription_id if isinstance(node, Run) else node.trigger and node.trigger.subscription_id


def _went_wrong(run: Run) -> bool:
    return run.status in _UNSUCCESSFUL and run.reason != "debounced"


def _outcome(run: Run) -> str:
    why = f"{run.error.code}: {run.error.message}"[:200] if run.error and not run.reason else run.reason
    status = run.status.upper() if _went_wrong(run) else run.status
    return f"run {status}" + (f" ({why})" if why else "")


def as_tree(trace: Trace) -> Iterator[str]:
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    fork, last_fork, bar = ("├─ ", "└─ ", "│  ") if unicode else ("|- ", "`- ", "|  ")
    children = _children_by_cause(trace)
    stack = [(root, "", "", 0) for root in reversed(children[None])]
    while stack:
        node, lead, margin, level = stack.pop()
        below = children.get(node.id, []) if isinstance(node, Event) else []
        first, second = _lines(node, level)
        yield lead + first
        yield margin + (bar if below else "   ") + second
        for place, effect in enumerate(reversed(below)):
            deeper = margin if level >= _MAX_INDENT_LEVELS else margin + (bar if place else "   ")
            stack.append((effect, margin + (fork if place else last_fork), deeper, level + 1))


def _lines(node: Node, level: int) -> tuple[str, str]:
    edge = styled(f"[{name}] ", fg="cyan") if (name := _subscription(node)) else ""
    if isinstance(node, Run):
        colour = "red" if _went_wrong(node) else "yellow"
        return edge + styled(_outcome(node), fg=colour), styled(f"run {node.id}, attempt {node.attempt}", dim=True)
    depth = f", depth {node.depth}, caused by {node.caused_by}" if level > _MAX_INDENT_LEVELS else ""
    return (
        f"{edge}{styled(node.path, bold=True)} v{node.version} {styled(value_of(node, 60))}",
        styled(f"by {node.actor} via {node.source} at {time_of(node)}, event {node.id}{depth}", dim=True),
    )


def as_mermaid(trace: Trace) -> Iterator[str]:
    yield "flowchart TD"
    children = _children_by_cause(trace)
    nodes = [(cause, node) for cause, caused in children.items() for node in caused]
    names = {event.id: f"e{number}" for number, event in enumerate(trace.events, 1)}
    for number, (cause, node) in enumerate(nodes, 1):
        name = names[node.id] if isinstance(node, Event) else f"r{number}"
        yield f"    {name}{_shape(node)}"
        if cause is not None:
            label = f"|{_label(subscription)}|" if (subscription := _subscription(node)) else ""
            yield f"    {names[cause]} -->{label} {name}"
    yield "    classDef wrong stroke:#c00,stroke-width:2px"


def _shape(node: Node) -> str:
    if isinstance(node, Run):
        return f"([{_label(_outcome(node))}])" + (":::wrong" if _went_wrong(node) else "")
    title = f"{node.path} v{node.version}" + (" deleted" if node.op == "delete" else "")
    return f"[{_label(title, f'{node.actor} via {node.source}', time_of(node))}]"


def _label(*lines: str) -> str:
    """Returns a quoted label. Special characters become entity codes, so none is read as syntax, HTML or Markdown."""

    def coded(found: re.Match[str]) -> str:
        return "".join(f"#{ord(character)};" for character in found[0])

    return '"' + "<br/>".join(_MERMAID_SPECIAL.sub(coded, printable(line)) for line in lines) + '"'
