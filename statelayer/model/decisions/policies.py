"""Checks writes against policies, which bind every writer.

A policy may limit who writes, require a schema, and test a condition on other facts (its `stateReads`). Those reads see
the other writes of the same batch, and the batch commits only if the facts that were read have not changed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from statelayer.errors import (
    Forbidden,
    InvalidInput,
    InvalidPattern,
    PolicyViolation,
    SchemaViolation,
    StateLayerError,
    limit_exceeded,
)
from statelayer.model.access import actor_matches
from statelayer.model.conditions import deciding_comparisons, event_scope
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.lookups import FactsMatching, LatestEvent, Lookup
from statelayer.model.definitions.policies import Policy
from statelayer.model.events import EventDocument, StoredEvent, is_fact
from statelayer.model.fields import Scope
from statelayer.model.paths import namespace_of, parse_path, quoted
from statelayer.model.patterns import Pattern, parse_pattern
from statelayer.model.rules import DefinitionVersion, Rules
from statelayer.model.templates import render_path
from statelayer.model.values import loads
from statelayer.model.writes import Change

_PARAM = re.compile(r"\{([^{}]*)\}")


def check_writers(rules: Rules, actor: str, changes: Sequence[Change]) -> None:
    for change in changes:
        for policy in rules.policies_of(change.path):
            if policy.spec.writers is not None and not _may_write(policy.spec, actor, change.path):
                raise Forbidden(
                    f"The policy {quoted(policy.id)} does not let {quoted(actor)} write {quoted(change.path)}. "
                    "Write as one of its writers.",
                    policyId=policy.id,
                    path=change.path,
                )


def _may_write(policy: Policy, actor: str, path: str) -> bool:
    """Matches the actor against the writers. Params are filled in after wildcards are found, so they add none."""
    params = policy.compiled_pattern.captures(path)
    return any(
        actor_matches(
            [_PARAM.sub(lambda name: params.get(name[1], name[0]), part) for part in writer.split("*")], actor
        )
        for writer in policy.writers or ()
    )


def check_policies(change_set: ChangeSet, written: Sequence[tuple[StoredEvent, StoredEvent | None]]) -> None:
    """Raises the first refusal, but checks every policy so that one read fetches all that was unknown."""
    refusals = [
        _refusal(change_set, policy, event, previous)
        for event, previous in written
        for policy in change_set.rules.policies_of(event.path)
    ]
    for refusal in refusals:
        if refusal:
            raise refusal


def _refusal(
    change_set: ChangeSet, policy: DefinitionVersion[Policy], event: StoredEvent, previous: StoredEvent | None
) -> StateLayerError | None:
    schema, condition = policy.spec.compiled_schema, policy.spec.compiled_condition
    if schema is None and condition is None:
        return None
    scope = event_scope(
        event, previous if policy.spec.uses_previous else None, policy.spec.compiled_pattern.captures(event.path)
    )
    if schema is not None and event.op != "delete" and not schema.is_valid(scope["event"]["value"]):
        error = next(schema.iter_errors(scope["event"]["value"]))
        place = "".join(f"[{step!r}]" for step in error.instance_path)[:200]
        return SchemaViolation(
            f"{_refuses(policy, event)}: value{place}: {error.message[:300]}.", policyId=policy.id, path=event.path
        )
    if condition is None:
        return None
    try:
        scope["reads"] = _reads(change_set, policy.spec, scope)
    except InvalidInput as error:
        reason = f"its stateReads cannot be made. {error.detail}"
    else:
        if condition.holds(scope):
            return None
        # The values found are left out: the writer may not be allowed to read them.
        failed = islice(deciding_comparisons(condition, scope), 5)
        reason = "; ".join(comparison.verdict(scope) for comparison in failed) + "."
    return PolicyViolation(f"{_refuses(policy, event)}: {reason}", policyId=policy.id, path=event.path)


def _refuses(policy: DefinitionVersion[Policy], event: StoredEvent) -> str:
    return f"The policy {quoted(policy.id)} refuses this write to {quoted(event.path)}"


def _reads(change_set: ChangeSet, policy: Policy, scope: Scope) -> dict[str, Any]:
    """Returns the value of `$reads`: an event for each path that holds a fact, and a list for each pattern."""
    reads: dict[str, Any] = {}
    for name, template in policy.compiled_reads.items():
        target = render_path(template, scope)
        if "*" in target:
            reads[name] = [event.to_dict() for event in _facts_matching(change_set, parse_pattern(target))]
        elif (event := change_set.latest(namespace_of(path := parse_path(target)), path)) and is_fact(event):
            reads[name] = event.to_dict()
    return reads


def _facts_matching(change_set: ChangeSet, pattern: Pattern) -> list[StoredEvent]:
    if pattern.namespace is None:
        raise InvalidPattern(
            f"{quoted(pattern.text)} spans namespaces, and the pattern in a policy's read must stay within one."
        )
    limit = change_set.settings.max_pattern_reads
    stored = change_set.stored(FactsMatching(pattern.namespace, pattern, limit + 1)) or ()
    if len(stored) > limit:
        raise limit_exceeded(f"The number of facts that match {quoted(pattern.text)}", "max_pattern_reads", limit)
    latest = {event.path: event for event in stored}
    latest.update((it.path, it) for it in change_set.upserted_rows(StoredEvent) if pattern.matches(it.path))
    return [event for _, event in sorted(latest.items()) if is_fact(event)]


def policy_lookups(rules: Rules, author: Author, change: Change) -> Iterator[Lookup]:
    """Yields the facts that the policies will read for this change, as far as the request alone tells."""
    for policy in rules.policies_of(change.path):
        spec = policy.spec
        if spec.compiled_condition is None or not spec.compiled_reads:
            continue
        event = EventDocument(namespace=change.namespace, path=change.path, actor=author.actor, source=author.source)
        if spec.reads_depend_on_value:
            event["value"] = loads(change.value_json)
        scope = {"event": event, "params": spec.compiled_pattern.captures(change.path)}
        for template in spec.compiled_reads.values():
            try:
                path = parse_path(render_path(template, scope))
            except InvalidInput:
                # It is a pattern, or needs more than the request holds. Deciding will show what it reads.
                continue
            yield LatestEvent(namespace_of(path), path)
