"""Makes an agent's calls of its model as steps, within its budget. A call whose reply is acted on is a *decision*."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, ModelRetry, ToolCallPart, ToolReturnPart
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import FallbackExceptionGroup, ModelAPIError, ModelRequestRejectedError
from pydantic_ai.models import ModelRequestContext

from statelayer import Branch, RunContext
from statelayer.model.values import dumps
from statelayer.runtime.budgets import CallKind
from statelayer.runtime.failures import RunFailure
from statelayer_workers.executors.retry_after import bounded_pause
from statelayer_workers.llm import results, spending
from statelayer_workers.llm.hooks import Hooks
from statelayer_workers.llm.streaming import CutOff

Place = tuple[int, int]
"""The number of a decision, and that of a tool call within it, each from 1."""

_RESPONSE = TypeAdapter(ModelResponse)
_CUT_OFF = "Your last reply was cut off, so it was discarded and none of its tool calls was made. Give a shorter one."


class _Reply(NamedTuple):
    response: ModelResponse
    is_cut_off: bool
    is_replayed: bool
    objection: str | None = None
    """Why a capability of the agent has sent the reply back to the model, if one has."""


class ModelCalls:
    """The model calls of one attempt."""

    def __init__(self, run: RunContext, hooks: Hooks) -> None:
        self._run, self._hooks, self._budget = run, hooks, run._budget
        self._decisions = self._summaries = self._stale_rounds = 0
        self._last = _Reply(ModelResponse([]), is_cut_off=False, is_replayed=True)
        self._rounds_seen: set[str] = set()
        self._unknown_calls: set[tuple[str, str]] = set()
        self.received: ModelResponse | None = None
        """The reply to the call that is under way, before the agent's own capabilities have seen it."""

    def place_of(self, call: ToolCallPart) -> Place:
        return self._decisions, [it.tool_call_id for it in self._last.response.tool_calls].index(call.tool_call_id) + 1

    def as_sent(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        """Returns the messages in the form in which the model is sent them."""
        return results.normalize(_with_results_in_order(messages), self._unknown_calls)

    async def decide(self, request: ModelRequestContext, handler: Any) -> ModelResponse:
        """Calls the model, or returns the response that an earlier attempt recorded."""
        request = replace(request, messages=self.as_sent(request.messages))
        self._decisions += 1
        name = f"decision {self._decisions}"
        if self._is_going_in_circles(request) and not self._run.branch(name).has_done("model"):
            raise self._budget.exhausted("stale_rounds")
        earlier, reply = self._last, await self._call(name, "model", request.messages, partial(handler, request))
        self._last = reply._replace(response=_with_distinct_call_ids(reply.response, self._decisions))
        if reply.is_cut_off:
            raise _error_for_cut_off(reply, earlier)
        if reply.objection is not None:
            raise ModelRetry(reply.objection)
        parameters, response = request.model_request_parameters, self._last.response
        offered = {tool.name for tool in (*parameters.function_tools, *parameters.output_tools)}
        self._unknown_calls |= {
            (it.tool_name, it.tool_call_id) for it in response.tool_calls if it.tool_name not in offered
        }
        return response

    async def summarise(self, agent: AbstractAgent[Any, Any], prompt: str) -> str:
        """Asks the agent's model for a text, without tools and without streaming it."""
        self._summaries += 1
        messages: list[ModelMessage] = [ModelRequest.user_text_prompt(prompt)]
        settings = getattr(agent, "model_settings", None)
        ask = partial(
            model_request, agent.model or "", messages, model_settings=None if callable(settings) else settings
        )
        reply = await self._call(f"summary {self._summaries}", "summary", messages, ask)
        return reply.response.text or ""

    def _is_going_in_circles(self, request: ModelRequestContext) -> bool:
        """Notes the last round. It is stale if its answer, or its tool calls and their results, were seen before."""
        if self._decisions > 1:
            last, parts = self._last.response, request.messages[-1].parts
            proposal = [[it.tool_name, it.args_as_json_str()] for it in last.tool_calls] or last.text
            round = dumps([proposal, [it.model_response_str() for it in parts if isinstance(it, ToolReturnPart)]])
            self._stale_rounds = self._stale_rounds + 1 if round in self._rounds_seen else 0
            self._rounds_seen.add(round)
        return self._budget.budget is not None and self._stale_rounds >= self._budget.budget.stale_rounds

    async def _call(
        self, name: str, kind: CallKind, messages: list[ModelMessage], send: Callable[[], Awaitable[ModelResponse]]
    ) -> _Reply:
        """Makes or replays a call. Only a new one is checked against the budget, so a replay follows its record."""
        branch: Branch = self._run.branch(name)
        if not (is_replayed := branch.has_done("model")):
            await self._budget.admit(name, kind)
        try:
            made = await branch.step("model", self._make, messages, send)
        except _OutOfTime:
            self._budget.abandon(name, kind)
            raise self._budget.exhaustion("seconds") or self._budget.exhausted("seconds") from None
        response = _RESPONSE.validate_python(made["response"])
        self._budget.record(name, kind, *spending.tokens_of(response), made["cost"], made["seconds"])
        self._budget.check_prices()
        return _Reply(response, made.get("isCutOff", False), is_replayed, made.get("objection"))

    async def _make(self, messages: list[ModelMessage], send: Callable[[], Awaitable[ModelResponse]]) -> dict[str, Any]:
        await self._hooks.call("before_model", messages=messages)
        began, notes, self.received = time.monotonic(), dict[str, Any](), None
        try:
            async with asyncio.timeout(self._budget.seconds_left + 0.01) as limit:
                response = await send()
        except CutOff as cut_off:
            response, notes = cut_off.response, {"isCutOff": True}
        except ModelRetry as objection:
            # Unrecorded, the call would be made again on a replay, which might then act on another reply.
            if self.received is None:
                raise
            response, notes = self.received, {"objection": objection.message}
        except ModelAPIError as error:
            raise model_failure(error) from None
        except FallbackExceptionGroup as group:
            if not (errors := [it for it in group.exceptions if isinstance(it, ModelAPIError)]):
                raise
            # The next attempt at the run needs only one of the models, so the one that may be back first decides.
            first = min(errors, key=lambda it: (isinstance(it, ModelRequestRejectedError), it.retry_after or 0))
            raise model_failure(first) from None
        except TimeoutError:
            if limit.expired():
                raise _OutOfTime from None
            raise
        seconds, response = time.monotonic() - began, spending.with_usage(response, messages)
        await self._hooks.call("after_model", response=response)
        tokens = spending.tokens_of(response)
        cost = self._budget.price(*tokens, spending.listed_cost(response))
        spent = {"tokens": sum(tokens), "cost": cost, "seconds": seconds}
        return {**spent, **notes, "response": _RESPONSE.dump_python(response, mode="json")}


class _OutOfTime(Exception):
    """The model was still at work when a budget's seconds ran out."""


def model_failure(error: ModelAPIError) -> RunFailure:
    if isinstance(error, ModelRequestRejectedError):
        return RunFailure("business", "model_refused", str(error))
    return RunFailure("execution", "model_unavailable", str(error), bounded_pause(error.retry_after or 0))


def _error_for_cut_off(reply: _Reply, earlier: _Reply) -> Exception:
    """The model gets one chance to be briefer. A replayed reply never fails the run, so that `retry` asks again."""
    if reply.is_replayed:
        return ModelRetry(_CUT_OFF)
    if reply.response.finish_reason == "content_filter":
        return RunFailure("business", "model_refused", "The provider's content filter stopped the model's reply.")
    if earlier.is_cut_off:
        message = "The token limit cut off two replies in a row. Raise max_tokens in the settings, or ask for less."
        return RunFailure("business", "reply_cut_off", message)
    return ModelRetry(_CUT_OFF)


def _with_distinct_call_ids(response: ModelResponse, decision: int) -> ModelResponse:
    """Gives a new id, the same on every replay, to each tool call whose own is empty or belongs to an earlier call."""
    parts, given, seen = list(response.parts), {it.tool_call_id for it in response.tool_calls}, {""}
    for index, part in enumerate(parts):
        if isinstance(part, ToolCallPart):
            if part.tool_call_id.strip() in seen:
                id = f"call_{decision}_{index}"
                while id in given:
                    id += "_"
                parts[index] = replace(part, tool_call_id=id)
            seen.add(part.tool_call_id.strip())
    return replace(response, parts=parts)


def _with_results_in_order(messages: list[ModelMessage]) -> list[ModelMessage]:
    """Sorts each request's results by the order of the calls. pydantic-ai puts those that awaited approval last."""
    ordered, places = list(messages), dict[str | None, int]()
    for index, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            places = {it.tool_call_id: place for place, it in enumerate(message.tool_calls)}
        elif places:
            parts = sorted(message.parts, key=lambda it: places.get(getattr(it, "tool_call_id", None), len(places)))
            ordered[index] = replace(message, parts=parts)
    return ordered
