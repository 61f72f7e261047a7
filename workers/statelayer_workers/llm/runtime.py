"""The model proposes, and this decides. Each model call and tool call is a step, which a replay does not repeat."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    ToolCallPart,
    ToolDefinition,
    ToolDenied,
    ToolReturnPart,
    UsageLimits,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ModelRequestRejectedError
from pydantic_ai.models import ModelRequestContext
from pydantic_core import to_jsonable_python

from statelayer import Branch, ConfigurationError, InvalidInput, OutcomeUnknown, RunContext, TooLarge, Unavailable
from statelayer.model.definitions.llm import Budget, Tool
from statelayer.model.values import dumps, encode_value
from statelayer.runtime.calls import call
from statelayer.runtime.failures import RunFailure
from statelayer_workers.llm import results
from statelayer_workers.llm.results import Result
from statelayer_workers.llm.spending import Spending

WAITS = "statelayer_waits"
"""In a tool's metadata: a function of a branch and the arguments, which may park the run and so is no step."""

_RESPONSE = TypeAdapter(ModelResponse)
_UNKNOWN = "The worker was lost during this call, so it may or may not have acted. It was not repeated."


def as_handler(agent: Any) -> Callable[[RunContext], Awaitable[Any]]:
    if not isinstance(agent, AbstractAgent):
        raise ConfigurationError("Of pydantic-ai, only an Agent can be registered.")

    async def handle(run: RunContext) -> Any:
        budget = getattr(run._journal.lease.action.spec, "budget", None) or Budget()
        return await Runtime(run, budget).drive(agent)

    return handle


class Runtime(AbstractCapability[Any]):
    def __init__(self, run: RunContext, budget: Budget, hooks: Sequence[Callable[..., Any]] = ()) -> None:
        self._run, self._spent, self._hooks = run, Spending(budget), hooks
        self._proposed: list[ToolCallPart] = []
        self._text: str | None = None
        self.calls: list[dict[str, Any]] = []
        """Each tool call so far, with its result."""

    async def drive(self, agent: AbstractAgent[Any, Any]) -> Any:
        """What changes from run to run is in the user's message alone, so all before it suits a prefix cache."""
        event, given = self._run.event, self._run.input
        prompt = dumps({"path": event.path, "value": event.value}) if given is None else given
        with Agent.parallel_tool_call_execution_mode("sequential"):
            done = await agent.run(
                prompt if isinstance(prompt, str) else dumps(prompt),
                deps=self._run,
                capabilities=[self],
                # The budget ends the loop, and says why.
                usage_limits=UsageLimits(request_limit=None),
                retries=1_000_000,
                infer_name=False,
            )
        return to_jsonable_python(done.output)

    # Decisions

    async def wrap_model_request(
        self, ctx: Any, *, request_context: ModelRequestContext, handler: Any
    ) -> ModelResponse:
        request = replace(request_context, messages=results.made_uniform(request_context.messages))
        heard = [part.model_response_str() for part in request.messages[-1].parts if isinstance(part, ToolReturnPart)]
        said = [[it.tool_name, it.args_as_json_str()] for it in self._proposed] or self._text
        self._spent.begin_decision([dumps([said, heard])])
        decision = await self.branch(f"decision {self._spent.decisions}").step("model", self._decide, request, handler)
        self._spent.add_decision(decision["tokens"], decision["cost"], decision["seconds"])
        response = _RESPONSE.validate_python(decision["response"])
        self._proposed, self._text = response.tool_calls, response.text
        return response

    async def _decide(self, request: ModelRequestContext, handler: Any) -> dict[str, Any]:
        await self._tell("before_model", {"messages": request.messages})
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._spent.seconds_left) as limit:
                response: ModelResponse = await handler(request)
        except ModelRequestRejectedError as refusal:
            raise RunFailure("business", "model_refused", str(refusal)) from None
        except TimeoutError:
            if limit.expired():
                raise self._spent.exhausted("seconds") from None
            raise
        seconds = time.monotonic() - began
        await self._tell("after_model", {"response": response})
        spent = {"tokens": response.usage.total_tokens, "cost": self._spent.price(response), "seconds": seconds}
        return {**spent, "response": _RESPONSE.dump_python(response, mode="json")}

    # Tools

    async def handle_deferred_tool_calls(self, ctx: Any, *, requests: DeferredToolRequests) -> DeferredToolResults:
        decided = DeferredToolResults()
        for it in requests.approvals:
            if _refusal_of(it):  # Nobody need be asked: the call goes on only to be refused.
                decided.approvals[it.tool_call_id] = True
                continue
            question = {"question": f"May the agent call {it.tool_name}?", "options": ["yes", "no"]}
            answer = await self.branch(self._name_of(it)).ask(
                {**question, "tool": it.tool_name, "arguments": it.args_as_dict()}
            )
            is_yes = answer is True or (isinstance(answer, str) and answer.strip().lower() == "yes")
            decided.approvals[it.tool_call_id] = is_yes or ToolDenied(f"A person did not approve: {dumps(answer)}")
        return decided

    async def wrap_tool_execute(
        self, ctx: Any, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Result:
        self._spent.begin_tool_call()
        if refusal := _refusal_of(call):
            return refusal
        metadata = tool_def.metadata or {}
        terms = Tool.model_construct(**{name: it for name, it in metadata.items() if name in Tool.model_fields})
        name = self._name_of(call) + " approved" * bool(ctx.tool_call_approved)
        details = {"tool": call.tool_name, "arguments": call.args_as_dict()}
        if waits := metadata.get(WAITS):
            done = await self._waiting(name, details, lambda: waits(self.branch(name), args))
        else:
            done = await self._calling(name, details, terms, lambda: handler(args))
        if done["result"] is None:
            raise ApprovalRequired
        self._spent.seconds += done["seconds"]
        self.calls.append(done)
        return dict(done["result"])

    async def _calling(
        self, name: str, details: dict[str, Any], terms: Tool, tool: Callable[[], Any]
    ) -> dict[str, Any]:
        """That it has begun is committed first. A mark from an earlier attempt, with no result, is a call in flight."""
        mark = os.urandom(8).hex()
        was_in_flight = await self.branch(name).step("begin", _given, mark) != mark
        began, result = time.monotonic(), results.failure("execution", "outcome_unknown", _UNKNOWN)

        async def keep(result: Result | None) -> dict[str, Any]:
            return {**details, "result": result, "seconds": time.monotonic() - began}

        async def attempt() -> dict[str, Any]:
            await self._tell("before_tool", details)
            async with asyncio.timeout(
                min(terms.timeout_seconds, self._spent.seconds_left - (time.monotonic() - began))
            ):
                value = await tool()
            return await keep(await self._told(details, results.success(value)))

        if was_in_flight and terms.safe_to_repeat and not self.branch(name).has_done("result"):
            await self.branch(name).step("in flight", keep, result)
        for _ in range(0 if was_in_flight and not terms.safe_to_repeat else terms.max_attempts):
            try:
                return dict(await self.branch(name).step("result", attempt))
            except ApprovalRequired:
                return dict(await self.branch(name).step("result", keep, None))
            except (Unavailable, OutcomeUnknown):
                raise
            except Exception as error:
                result = results.of_error(error)
            if result["error"]["type"] != "execution":
                break

        async def give_up() -> dict[str, Any]:
            return await keep(await self._told(details, result))

        return dict(await self.branch(name).step("result", give_up))

    async def _waiting(
        self, name: str, details: dict[str, Any], waits: Callable[[], Awaitable[Result]]
    ) -> dict[str, Any]:
        async def begin() -> Result | None:
            try:
                await self._tell("before_tool", details)
            except Exception as error:
                return results.of_error(error)
            return None

        async def keep() -> dict[str, Any]:
            return {**details, "result": await self._told(details, result), "seconds": 0}

        result = await self.branch(name).step("begin", begin) or await waits()
        return dict(await self.branch(name).step("result", keep))

    def _name_of(self, call: ToolCallPart) -> str:
        place = next(i for i, it in enumerate(self._proposed, 1) if it.tool_call_id == call.tool_call_id)
        return f"call {self._spent.decisions}.{place}"

    def branch(self, name: str) -> Branch:
        """A write of a tool's that is refused goes back to the model, and does not end the run."""
        branch = self._run.branch(name)
        branch._survives_refusals = True
        return branch

    async def _told(self, details: dict[str, Any], result: Result) -> Result:
        """A hook may change the result in place."""
        await self._tell("after_tool", {**details, "result": result})
        return result

    async def _tell(self, moment: str, details: dict[str, Any]) -> None:
        for hook in self._hooks:
            await call(hook, moment, self._run, details)


def _refusal_of(call: ToolCallPart) -> Result | None:
    """A call that could not be recorded must not be made."""
    try:
        encode_value(call.args_as_dict())
    except (InvalidInput, TooLarge) as error:
        return results.of_error(error)
    return None


async def _given(value: Any) -> Any:
    return value
