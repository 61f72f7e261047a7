"""Runs a pydantic-ai agent durably. Each model call and each tool call is a step, which a replay does not repeat."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    ToolCallPart,
    ToolDefinition,
    UsageLimits,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, ReinjectSystemPrompt
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_core import to_jsonable_python

from statelayer import ConfigurationError, RunContext
from statelayer.model.definitions.budgets import Budget
from statelayer.model.values import dumps
from statelayer_workers.llm.conversation import Conversation
from statelayer_workers.llm.hooks import Hooks
from statelayer_workers.llm.model_calls import ModelCalls, model_failure
from statelayer_workers.llm.results import Result
from statelayer_workers.llm.streaming import StreamingModel, refuse_cut_off
from statelayer_workers.llm.tool_calls import ToolCalls


def as_handler(agent: Any) -> Callable[[RunContext], Awaitable[Any]]:
    """Wraps a pydantic-ai agent that was registered on an `App` in a handler function."""
    if not isinstance(agent, AbstractAgent):
        raise ConfigurationError("Of pydantic-ai, only an Agent can be registered.")

    async def handle(run: RunContext) -> Any:
        return await AgentLoop(run).run(agent)

    return handle


class AgentLoop(AbstractCapability[Any]):
    """Hooks into pydantic-ai's loop for one attempt, and hands its calls to `ModelCalls` and `ToolCalls`."""

    def __init__(self, run: RunContext, hooks: Sequence[Callable[..., Any]] = ()) -> None:
        spec = run._journal.lease.action.spec
        self._run, self._conversation = run, Conversation(run, getattr(spec, "history", None))
        self._parallel_calls: int = getattr(spec, "parallel_calls", 1)
        self._model_calls = ModelCalls(run, Hooks(run, hooks))
        self._tool_calls = ToolCalls(run, Hooks(run, hooks), self._parallel_calls)
        self._unable_to_stream: set[str] = set()

    @property
    def calls(self) -> list[dict[str, Any]]:
        """Every tool call so far, with its result. The agent's `accept` function is given this list."""
        return self._tool_calls.finished

    async def run(self, agent: AbstractAgent[Any, Any]) -> Any:
        """Runs the agent to its answer."""
        await self._run._budget.load(default=Budget())
        try:
            return await self._converse(agent)
        except Exception as error:
            await self._run._budget.save()
            if isinstance(error, ModelAPIError):  # A stream that a capability reads fails outside the model's step.
                raise model_failure(error) from None
            raise

    async def _converse(self, agent: AbstractAgent[Any, Any]) -> Any:
        """Sends the run's input after the earlier conversation, and returns the answer.

        Whatever differs between runs goes in the user message, so that a provider can cache the prompt before it.
        """
        event, given = self._run.event, self._run.input
        prompt = dumps({"path": event.path, "value": event.value}) if given is None else given
        earlier = await self._conversation.earlier_messages(partial(self._model_calls.summarise, agent))
        # In the ordered mode, an error in one call waits for the others. Cancelled, their outcomes would be unknown.
        with Agent.parallel_tool_call_execution_mode(
            "parallel_ordered_events" if self._parallel_calls > 1 else "sequential"
        ):
            done = await agent.run(
                prompt if isinstance(prompt, str) else dumps(prompt),
                message_history=earlier,
                deps=self._run,
                # A conversation is stored without the system prompt.
                capabilities=[ReinjectSystemPrompt(), self] if earlier else [self],
                # pydantic-ai's own limits are lifted, so that only the budget ends the loop, with a clear error.
                usage_limits=UsageLimits(request_limit=None),
                retries=1_000_000,
                infer_name=False,
            )
        await self._conversation.keep(self._model_calls.as_sent(done.new_messages()))
        return to_jsonable_python(done.output)

    def get_wrapper_model(self, model: Model) -> Model:
        return StreamingModel(model, self._run, self._unable_to_stream)

    async def wrap_model_request(
        self, ctx: Any, *, request_context: ModelRequestContext, handler: Any
    ) -> ModelResponse:
        return await self._model_calls.decide(request_context, handler)

    async def after_model_request(
        self, ctx: Any, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        refuse_cut_off(response)
        self._model_calls.received = response
        return response

    async def handle_deferred_tool_calls(self, ctx: Any, *, requests: DeferredToolRequests) -> DeferredToolResults:
        decided = DeferredToolResults()
        for it in requests.approvals:
            decided.approvals[it.tool_call_id] = await self._tool_calls.approval(self._model_calls.place_of(it), it)
        return decided

    async def wrap_tool_execute(
        self, ctx: Any, *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Result:
        place, is_approved = self._model_calls.place_of(call), bool(ctx.tool_call_approved)
        return await self._tool_calls.make(place, call, tool_def.metadata or {}, is_approved, args, handler)
