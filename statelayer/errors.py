"""Every error that statelayer raises, the same over a database and over HTTP.

StateLayerError
├── InvalidInput (422)
│   ├── InvalidRequest, InvalidPath, InvalidPattern, InvalidValue, InvalidDefinition
│   └── DuplicatePath, IdempotencyMismatch, UnknownCause, SchemaViolation, UnresolvedReference
├── Conflict (409)
│   └── VersionConflict, GuardFailed, PolicyViolation, LeaseLost, InvalidState
├── Unauthenticated (401), Forbidden (403), NotFound (404), TooLarge (413), TooMany (429)
├── Unavailable, OutcomeUnknown (503)
├── ConfigurationError
└── BusinessError, BudgetExhausted: raised by handlers, to end their run
"""

from collections.abc import Mapping
from typing import Any


class StateLayerError(Exception):
    """`code` is stable, `detail` names the cause and the remedy, and `fields` holds the rest of the problem reply."""

    status = 500
    code = "internal"

    def __init__(self, detail: str, **fields: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.fields = fields

    def to_problem(self) -> dict[str, Any]:
        """The error as an RFC 9457 problem."""
        title = self.code.replace("_", " ").capitalize()
        return {"title": title, "status": self.status, "code": self.code, "detail": self.detail, **self.fields}


class InvalidInput(StateLayerError):
    """Sending the same thing again will fail again."""

    status = 422


class InvalidRequest(InvalidInput):
    code = "invalid_request"


class InvalidPath(InvalidInput):
    code = "invalid_path"


class InvalidPattern(InvalidInput):
    code = "invalid_pattern"


class InvalidValue(InvalidInput):
    code = "invalid_value"


class InvalidDefinition(InvalidInput):
    """`fields["location"]` lists the keys and indexes that lead to the bad field."""

    code = "invalid_definition"


class DuplicatePath(InvalidInput):
    code = "duplicate_path"


class IdempotencyMismatch(InvalidInput):
    code = "idempotency_mismatch"


class UnknownCause(InvalidInput):
    code = "unknown_cause"


class SchemaViolation(InvalidInput):
    code = "schema_violation"


class UnresolvedReference(InvalidInput):
    code = "unresolved_reference"


class Conflict(StateLayerError):
    """The request is sound, but the state is not what it needs. Nothing was written."""

    status = 409


class VersionConflict(Conflict):
    code = "version_conflict"

    @property
    def path(self) -> str:
        return str(self.fields["path"])

    @property
    def expected_version(self) -> int:
        return int(self.fields["expectedVersion"])

    @property
    def actual_version(self) -> int:
        return int(self.fields["actualVersion"])


class GuardFailed(Conflict):
    code = "guard_failed"


class PolicyViolation(Conflict):
    code = "policy_violation"


class LeaseLost(Conflict):
    code = "lease_lost"


class InvalidState(Conflict):
    code = "invalid_state"


class Unauthenticated(StateLayerError):
    status = 401
    code = "unauthenticated"


class Forbidden(StateLayerError):
    status = 403
    code = "forbidden"


class NotFound(StateLayerError):
    status = 404
    code = "not_found"


class TooLarge(StateLayerError):
    """`fields["limit"]` names the setting."""

    status = 413
    code = "too_large"


class TooMany(StateLayerError):
    """`fields["limit"]` names the setting."""

    status = 429
    code = "too_many"


class Unavailable(StateLayerError):
    """The database or the server is unreachable or overloaded. Nothing was written, so trying again is safe."""

    status = 503
    code = "unavailable"


class OutcomeUnknown(StateLayerError):
    """The write may have been committed. Repeat it with the same idempotency key to find out."""

    status = 503
    code = "outcome_unknown"


class ConfigurationError(StateLayerError):
    """A database URL, a setting or the schema's version stops statelayer from starting."""

    code = "configuration"


class BusinessError(StateLayerError):
    """Fails the run with `code`, without a retry."""

    status = 422

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(str(message or code))
        self.args = (code, message)
        self.code = str(code)
        self.message = self.detail

    def __str__(self) -> str:
        return self.detail


class BudgetExhausted(BusinessError):
    """Ends the run as `exhausted`; `code` says which budget ran out."""


def limit_passed(what: str, setting: str, limit: int) -> TooLarge:
    name = f"STATELAYER_{setting.upper()}"
    return TooLarge(f"{what} is past the limit of {limit:,}. Send less, or raise {name}.", limit=name)


def from_problem(problem: Mapping[str, Any]) -> StateLayerError:
    """The error that a problem reply stands for."""
    code = str(problem.get("code", StateLayerError.code))
    fields = {name: value for name, value in problem.items() if name not in _STANDARD_MEMBERS}
    error = _BY_CODE.get(code, StateLayerError)(str(problem.get("detail", code)))
    error.fields, error.code, error.status = fields, code, int(problem.get("status", error.status))
    return error


_STANDARD_MEMBERS = {"type", "title", "status", "code", "detail"}
_BY_CODE: dict[str, type[StateLayerError]] = {
    kind.code: kind
    for parent in (StateLayerError, InvalidInput, Conflict)
    for kind in parent.__subclasses__()
    if "code" in vars(kind)
}
