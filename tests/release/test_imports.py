"""What a release defined in a module can still be imported from that module.

Programs import types from where their editor finds them, and pickles and LangGraph checkpoints store a class by the
names of its module and of itself. Add to the list at each release, and never remove from it.
"""

from importlib import import_module

import pytest

RELEASED = {
    "statelayer.app": "App",
    "statelayer.client.blocking": "BlockingState",
    "statelayer.connecting": "Connecting Schema connect connect_sync",
    "statelayer.errors": """
        BudgetExhausted BusinessError ConfigurationError Conflict DuplicatePath Forbidden GuardFailed
        IdempotencyMismatch InvalidDefinition InvalidInput InvalidPath InvalidPattern InvalidRequest InvalidState
        InvalidValue LeaseLost NotFound OutcomeUnknown PolicyViolation SchemaViolation StateLayerError TooLarge TooMany
        Unauthenticated Unavailable UnknownCause UnresolvedReference VersionConflict
    """,
    "statelayer.handling.context": "Branch Duration HeldWriteOptions RunContext",
    "statelayer.integrations.langgraph.memory": "Memory StateLayerStore",
    "statelayer.integrations.langgraph.saver": "StateLayerSaver",
    "statelayer.integrations.langgraph.workflow": "current_run",
    "statelayer.integrations.sessions": "Proposal Response Sessions",
    "statelayer.model.events": "Event EventDocument Op StoredEvent Trigger",
    "statelayer.model.replies": """
        Backfill Claim ErrorType Explanation Hit Imported Intervention Key Link LiveWorker Mismatch Namespace NewKey
        Page Rebuild Redaction Reply Run RunCounts RunError RunStatus RunStep Status TaskBatch TaskStep Trace
        Trajectory Verification
    """,
    "statelayer.model.times": "Time",
    "statelayer.model.writes": "Guards RequestOptions Write WriteOptions",
    "statelayer.settings": "Settings",
    "statelayer.state": "Definition Kind State",
    "statelayer.testing": "Scratch scratch_database",
    "statelayer_api.app": "create_app",
    "statelayer_api.serving": "serve",
    "statelayer_workers.worker": "Worker",
}
PUBLIC_PACKAGES = ["statelayer", "statelayer.integrations.langgraph", "statelayer_api", "statelayer_workers"]


@pytest.mark.parametrize("module_name", RELEASED)
def test_released_names_still_import_from_the_module_that_defined_them(module_name):
    module, names = import_module(module_name), RELEASED[module_name].split()
    assert [name for name in names if not hasattr(module, name)] == [], "These were released. Keep them importable."

    # A second class of the same name would import, but would fail `isinstance` and `except`.
    for package in map(import_module, PUBLIC_PACKAGES):
        for name in set(names) & set(package.__all__):
            assert getattr(module, name) is getattr(package, name)
