"""Works out the tokens and the cost of one call of a model."""

from dataclasses import replace

from pydantic_ai import ModelMessage, ModelResponse, RequestUsage

_CHARACTERS_PER_TOKEN = 4


def with_usage(response: ModelResponse, messages: list[ModelMessage]) -> ModelResponse:
    """Guesses the tokens of a reply that reports none, which would otherwise escape the budget."""
    if response.usage.total_tokens:
        return response
    return replace(response, usage=RequestUsage(input_tokens=_estimate(*messages), output_tokens=_estimate(response)))


def tokens_of(response: ModelResponse) -> tuple[int, int]:
    """Returns the input and output tokens, with those of the replies that a fallback discarded before this one."""
    usages = [response.usage, *_discarded(response)]
    return sum(it.input_tokens for it in usages), sum(it.output_tokens for it in usages)


def listed_cost(response: ModelResponse) -> float | None:
    """Returns the cost by the provider's listed prices, with that of the discarded replies where it is known."""
    try:
        return float(response.cost().total_price + sum(it.cost or 0 for it in _discarded(response)))
    except (LookupError, AssertionError, ValueError):
        return None


def _discarded(response: ModelResponse) -> list[RequestUsage]:
    return [attempt.usage for attempt in response.failed_attempts or () if attempt.usage]


def _estimate(*messages: ModelMessage) -> int:
    contents = [getattr(part, "content", None) or getattr(part, "args", "") for it in messages for part in it.parts]
    texts = [getattr(messages[-1], "instructions", None) or "", *(it for it in contents if isinstance(it, str | dict))]
    return sum(len(str(it)) for it in texts) // _CHARACTERS_PER_TOKEN + 1
