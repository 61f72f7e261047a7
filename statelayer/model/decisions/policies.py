"""Policies, which hold for every writer. Their reads see the rest of the batch, and are locked until it commits."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from statelayer.errors import (
    Forbidden,
    InvalidInput,
    InvalidPattern,
    PolicyViolation,
    SchemaViolation,
    StateLayerError,
    limit_passed,
)
from statelayer.model.access import actor_matches
from statelayer.model.conditions import deciding_comparisons, event_scope
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import FactsMatching
from statelayer.model.definitions.policies import Policy
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.fields import Scope
from statelayer.model.paths import namespace_of, parse_path, quoted
from statelayer.model.patterns import Pattern, parse_pattern
from statelayer.model.rules import Defined, Rules
from statelayer.model.templates import render_path
from statelayer.model.writes import Change

_PARAM = re.compile(r"\{([^{}]*)\}")


def check_writers(rules: Rules, actor: str, changes: Sequence[Change]) -> None:
    for change in changes:
        for policy in rules.policies.matching(change.path):
            if policy.spec.writers is not None and not _may_write(policy.spec, actor, change.path):
                raise Forbidden(
                    f"The policy {quoted(policy.id)} does not let {quoted(actor)} write {quoted(change.path)}. "
                    "Write as one of its writers.",
                    policyId=policy.id,
                    path=change.path,
                )


def _may_write(policy: Policy, actor: str, path: str) -> bool:
    """A param stands for its segment and nothing else: it is put in after the wildcards are found."""
    params = policy.compiled_pattern.captures(path)
    return any(
        actor_matches(
            [_PARAM.sub(lambda name: params.get(name[1], name[0]), part) for part in writer.split("*")], actor
        )
        for writer in policy.writers or ()
    )


def check_policies(ledger: ChangeSet, written: Sequence[tuple[StoredEvent, StoredEvent | None]]) -> None:
    refusals = [
        _refusal(ledger, policy, event, previous)
        for event, previous in written
        for policy in ledger.rules.policies.matching(event.path)
    ]
    for refusal in refusals:
        if refusal:
            raise refusal


def _refusal(
    ledger: ChangeSet, policy: Defined[Policy], event: StoredEvent, previous: StoredEvent | None
) -> StateLayerError | None:
    schema, condition = policy.spec.compiled_schema, policy.spec.compiled_condition
    if schema is None and condition is None:
        return None
    scope = event_scope(event, previous, policy.spec.compiled_pattern.captures(event.path))
    refuses = f"The policy {quoted(policy.id)} refuses this write to {quoted(event.path)}"
    if schema is not None and event.op != "delete" and not schema.is_valid(scope["event"]["value"]):
        error = next(schema.iter_errors(scope["event"]["value"]))
        place = "".join(f"[{step!r}]" for step in error.instance_path)[:200]
        return SchemaViolation(f"{refuses}: value{place}: {error.message[:300]}.", policyId=policy.id, path=event.path)
    if condition is None:
        return None
    try:
        scope["reads"] = _reads(ledger, policy.spec, scope)
    except InvalidInput as error:
        reason = f"its stateReads cannot be made. {error.detail}"
    else:
        if condition.holds(scope):
            return None
        # The values found are left out: the writer may not be allowed to read them.
        failed = islice(deciding_comparisons(condition, scope), 5)
        reason = "; ".join(comparison.verdict(scope) for comparison in failed) + "."
    return PolicyViolation(f"{refuses}: {reason}", policyId=policy.id, path=event.path)


def _reads(ledger: ChangeSet, policy: Policy, scope: Scope) -> dict[str, Any]:
    reads: dict[str, Any] = {}
    for name, template in policy.compiled_reads.items():
        target = render_path(template, scope)
        if "*" in target:
            reads[name] = [event.to_dict() for event in _facts_matching(ledger, parse_pattern(target))]
        elif (event := ledger.latest(namespace_of(path := parse_path(target)), path)) and is_fact(event):
            reads[name] = event.to_dict()
    return reads


def _facts_matching(ledger: ChangeSet, pattern: Pattern) -> list[StoredEvent]:
    if pattern.namespace is None:
        raise InvalidPattern(f"{quoted(pattern.text)} spans namespaces, and a policy can hold only one still.")
    limit = ledger.settings.max_pattern_reads
    stored = ledger.ask(FactsMatching(pattern.namespace, pattern, limit + 1)) or ()
    if len(stored) > limit:
        raise limit_passed(f"The number of facts that match {quoted(pattern.text)}", "max_pattern_reads", limit)
    latest = {event.path: event for event in stored}
    latest.update((path, event) for path, event in ledger.facts.items() if pattern.matches(path))
    return [event for _, event in sorted(latest.items()) if is_fact(event)]
