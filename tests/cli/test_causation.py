"""A trace as a tree and as Mermaid."""

import re
from dataclasses import fields

from statelayer import Event, Run, Trace
from statelayer.model.replies import RunError
from statelayer.model.values import dumps
from statelayer_cli.causation import as_mermaid, as_tree

AT = "1970-01-01T00:00:00.000000Z"


def event(id, cause=None, by=None, path=None, depth=0):
    trigger = by and dumps({"runId": f"{by}-run", "subscriptionId": by, "subscriptionVersion": 1, "actionVersion": 1})
    return Event(
        id, "/t/T", 1, path or f"/t/T/{id}", 1, "set", "1", "me", "api", cause, id, depth, trigger, None, 0, ""
    )


def run(subscription, event_id, status, **more):
    given = {"id": f"{subscription}-run", "subscription_id": subscription, "event_id": event_id, "status": status}
    return Run(**{field.name: None for field in fields(Run)} | given | {"attempt": 1} | more)


TRACE = Trace(
    [event("a"), event("b", "a", "accept"), event("c", "a"), event("d", "b", "settle"), event("e", "unreadable")],
    [
        run("accept", "a", "completed"),
        run("settle", "b", "completed"),
        run("notify", "b", "failed", error=RunError("business", "no_address", "Who?")),
        run("again", "d", "suppressed", reason="max_trigger_depth"),
    ],
    None,
)


def test_the_tree_puts_the_subscription_on_each_edge_and_marks_runs_that_went_wrong():
    assert list(as_tree(TRACE)) == [
        "/t/T/a v1 1",
        f"│  by me via api at {AT}, event a",
        "├─ [accept] /t/T/b v1 1",
        f"│  │  by me via api at {AT}, event b",
        "│  ├─ [notify] run FAILED (no_address: Who?)",
        "│  │     run notify-run, attempt 1",
        "│  └─ [settle] /t/T/d v1 1",
        f"│     │  by me via api at {AT}, event d",
        "│     └─ [again] run SUPPRESSED (max_trigger_depth)",
        "│           run again-run, attempt 1",
        "└─ /t/T/c v1 1",
        f"      by me via api at {AT}, event c",
        "/t/T/e v1 1",
        f"   by me via api at {AT}, event e",
    ]


def test_mermaid_has_the_same_edges():
    edges = [line.strip() for line in as_mermaid(TRACE) if "-->" in line]
    assert sorted(re.sub(r"r\d+$", "run", edge) for edge in edges) == [
        "e1 --> e3",
        'e1 -->|"accept"| e2',
        'e2 -->|"notify"| run',
        'e2 -->|"settle"| e4',
        'e4 -->|"again"| run',
    ]


def test_a_very_deep_chain_is_drawn_whole_in_lines_of_bounded_length():
    chain = Trace([event(str(n), str(n - 1), depth=n) for n in range(5000)], [], None)
    lines = list(as_tree(chain))
    assert (len(lines), max(map(len, lines)) < 200) == (10_000, True)
    assert lines[-1].endswith("depth 4999, caused by 4998")
    assert sum("-->" in line for line in as_mermaid(chain)) == 4999


def test_a_path_is_never_mermaid_s_syntax_html_or_markdown():
    path = '/t/T/"] --> x <img src=y> `_a_` #quot; %%  fa:fa-car $$'
    label = list(as_mermaid(Trace([event("a", path=path)], [], None)))[1].split('"')[1].split("<br/>")[0]
    assert not re.search(r"[]<>`#%$]|fa:|\b_", re.sub(r"#\d+;", "", label))
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == f"{path} v1"
