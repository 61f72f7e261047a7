"""The one shape in which a model hears of any call: `{ok, value}` or `{ok, error: {type, code, message}}`."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ModelMessage, ModelRequest, ModelRetry, RetryPromptPart, ToolFailed, ToolReturnPart
from pydantic_core import to_jsonable_python

from statelayer import Conflict, Forbidden, NotFound, SchemaViolation
from statelayer.model.runs import run_error
from statelayer.model.values import encode_value
from statelayer.runtime.failures import failure_of

Result = dict[str, Any]
_LONGEST = 200_000


def success(value: Any) -> Result:
    value = to_jsonable_python(value, fallback=repr, bytes_mode="base64", inf_nan_mode="strings")
    if len(encode_value(value)) > _LONGEST:
        return failure("validation", "too_large", f"The result has more than {_LONGEST:,} characters. Ask for less.")
    return {"ok": True, "value": value}


def failure(type: str, code: str, message: str) -> Result:
    return {"ok": False, "error": run_error(type, code, message).to_dict()}


def of_error(error: Exception) -> Result:
    # pydantic-ai wraps what a tool raises.
    if type(error).__name__ in ("ToolRetryError", "ToolFailedError") and isinstance(error.__cause__, Exception):
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return failure("execution", "timeout", "The tool did not answer in time. It may or may not have acted.")
    if isinstance(error, ModelRetry | ValidationError):
        return failure("validation", "invalid_arguments", str(error))
    if isinstance(error, ToolFailed):
        return failure("business", "failed", str(error))
    if isinstance(error, Conflict | Forbidden | NotFound | SchemaViolation):
        return failure("business", error.code, error.detail)
    return failure(**failure_of(error).error.to_dict())


def made_uniform(messages: list[ModelMessage]) -> list[ModelMessage]:
    """pydantic-ai answers an unknown tool, bad arguments and a denial in words of its own."""

    def uniform(part: Any) -> Any:
        if isinstance(part, RetryPromptPart) and part.tool_name:
            return ToolReturnPart(part.tool_name, _refusal(part.model_response()), part.tool_call_id)
        if isinstance(part, ToolReturnPart) and part.outcome == "denied":
            return ToolReturnPart(part.tool_name, failure("business", "denied", str(part.content)), part.tool_call_id)
        if isinstance(part, ToolReturnPart) and part.outcome != "success":
            return ToolReturnPart(part.tool_name, _refusal(part.model_response_str()), part.tool_call_id)
        return part

    return [replace(it, parts=[*map(uniform, it.parts)]) if isinstance(it, ModelRequest) else it for it in messages]


def _refusal(text: str) -> Result:
    return failure("validation", "unknown_tool" if "Unknown tool name" in text[:60] else "invalid_arguments", text)
