"""An event-sourced state layer for services and AI agents. Everything public is imported from here."""

from typing import TYPE_CHECKING, Any

from statelayer.app import App
from statelayer.connecting import connect
from statelayer.errors import (
    BudgetExhausted,
    BusinessError,
    ConfigurationError,
    Conflict,
    DuplicatePath,
    Forbidden,
    GuardFailed,
    IdempotencyMismatch,
    InvalidDefinition,
    InvalidInput,
    InvalidPath,
    InvalidPattern,
    InvalidRequest,
    InvalidState,
    InvalidValue,
    LeaseLost,
    NotFound,
    OutcomeUnknown,
    PolicyViolation,
    SchemaViolation,
    StateLayerError,
    TooLarge,
    TooMany,
    Unauthenticated,
    Unavailable,
    UnknownCause,
    UnresolvedReference,
    VersionConflict,
)
from statelayer.model.events import Event
from statelayer.model.replies import Claim, Page, Run, Trace, Trajectory, Verification
from statelayer.model.writes import Write
from statelayer.state import State

if TYPE_CHECKING:
    from statelayer.handling.context import RunContext

__all__ = [
    "App",
    "BudgetExhausted",
    "BusinessError",
    "Claim",
    "ConfigurationError",
    "Conflict",
    "DuplicatePath",
    "Event",
    "Forbidden",
    "GuardFailed",
    "IdempotencyMismatch",
    "InvalidDefinition",
    "InvalidInput",
    "InvalidPath",
    "InvalidPattern",
    "InvalidRequest",
    "InvalidState",
    "InvalidValue",
    "LeaseLost",
    "NotFound",
    "OutcomeUnknown",
    "Page",
    "PolicyViolation",
    "Run",
    "RunContext",
    "SchemaViolation",
    "State",
    "StateLayerError",
    "TooLarge",
    "TooMany",
    "Trace",
    "Trajectory",
    "Unauthenticated",
    "Unavailable",
    "UnknownCause",
    "UnresolvedReference",
    "Verification",
    "VersionConflict",
    "Write",
    "connect",
]


def __getattr__(name: str) -> Any:
    """`RunContext` brings the database layer with it, which a script that talks to a server should not wait for."""
    if name == "RunContext":
        from statelayer.handling.context import RunContext

        return RunContext
    raise AttributeError(f"module 'statelayer' has no attribute {name!r}")
