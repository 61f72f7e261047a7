"""Sends a model's text to the run's live output as it arrives, and lets only a whole reply through."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import (
    ModelMessage,
    ModelResponse,
    ModelSettings,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.exceptions import ModelConnectionError, ModelEmptyResponseError, ModelRequestRejectedError
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.wrapper import WrapperModel

from statelayer import RunContext


class CutOff(Exception):
    """The token limit or a content filter has ended a reply.

    It is raised from within the model, so that pydantic-ai never has the reply to act on or to keep in its history.
    """

    def __init__(self, response: ModelResponse) -> None:
        super().__init__(response.finish_reason)
        self.response = response


def refuse_cut_off(response: ModelResponse) -> None:
    if response.finish_reason in ("length", "content_filter"):
        raise CutOff(response)


class _NotAStream(Exception):
    """A server has ignored the request to stream, and has sent its whole reply."""

    def __init__(self, response: ModelResponse) -> None:
        self.response = response


class StreamingModel(WrapperModel):
    """Answers pydantic-ai's plain requests by streaming, where the model can. Otherwise the text is one chunk."""

    def __init__(self, model: Model, run: RunContext, unable_to_stream: set[str]) -> None:
        """`unable_to_stream` collects the ids of the models whose servers turn out not to stream."""
        super().__init__(model)
        self._run, self._unable_to_stream = run, unable_to_stream

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        request = (messages, model_settings, model_request_parameters)
        try:
            response = await self._streamed(*request) or await self._emitted(await self.wrapped.request(*request))
        except _NotAStream as whole:
            response = await self._emitted(whole.response)
        refuse_cut_off(response)
        self._refuse_broken(response)
        return response

    @asynccontextmanager
    async def request_stream(self, *request: Any, **options: Any) -> AsyncGenerator[StreamedResponse]:
        """Serves an agent that has a capability which reads the events itself. The text is then one chunk.

        An error from here ends the whole agent, so a reply that is cut off is left to `AgentLoop.after_model_request`.
        """
        async with super().request_stream(*request, **options) as stream:
            yield stream
        self._refuse_broken(await self._emitted(_response_of(stream)))

    def _refuse_broken(self, response: ModelResponse) -> None:
        if response.finish_reason == "error" or response.state in ("incomplete", "interrupted"):
            raise ModelConnectionError(self.model_name, "The model's reply broke off before its end.")

    async def _emitted(self, response: ModelResponse) -> ModelResponse:
        if response.text:
            await self._run.emit({"type": "text", "text": response.text})
        return response

    async def _streamed(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse | None:
        """Returns None if the model cannot stream."""
        if self.model_id in self._unable_to_stream or (model := _prepared_to_stream(self.wrapped)) is None:
            return None
        try:
            async with model.request_stream(messages, settings, parameters) as stream:
                async for text in _texts_of(stream):
                    await self._run.emit({"type": "text", "text": text})
        except (ModelEmptyResponseError, ModelRequestRejectedError) as error:
            if isinstance(error, ModelRequestRejectedError) and "stream" not in str(error).lower():
                raise
            self._unable_to_stream.add(self.model_id)
            return None
        return _response_of(stream)


def _response_of(stream: StreamedResponse) -> ModelResponse:
    """Corrects pydantic-ai, which takes a chat completion whose stream just ends for one that the model finished."""
    response = stream.get()
    has_ended = response.usage.total_tokens or {"finish_reason", "refusal"} & {*(response.provider_details or ())}
    is_broken = _is_named(stream, "OpenAIStreamedResponse") and not has_ended
    return replace(response, state="incomplete") if is_broken else response


async def _texts_of(stream: StreamedResponse) -> AsyncIterator[str]:
    async for event in stream:
        match event:
            case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                if text:
                    yield text


def _prepared_to_stream(model: Model) -> Model | None:
    """Returns the model to stream from, or None if it has no stream that does all that its `request` does.

    A `FallbackModel` has none, since it does not fall back once a stream has begun.
    """
    nearest = next(vars(it) for it in type(model).__mro__ if {"request", "request_stream"} & vars(it).keys())
    if "request_stream" not in nearest or isinstance(model, FallbackModel):
        return None
    if isinstance(model, FunctionModel):
        return model if model.stream_function else None
    if isinstance(model, WrapperModel):
        if (wrapped := _prepared_to_stream(model.wrapped)) is None or wrapped is model.wrapped:
            return wrapped and model
        wrapper = object.__new__(type(model))  # `copy` would look for its hooks on a wrapped model that is not there.
        vars(wrapper).update(vars(model), wrapped=wrapped)
        return wrapper
    return _accepting_plain_replies(model) if _is_named(model, "OpenAIChatModel") else model


def _accepting_plain_replies(model: Any) -> Model:
    """Returns a copy of a chat model that reads plain JSON too. Asking for that reply again would pay for it twice."""
    from openai.types.chat import ChatCompletion

    async def process(stream: Any, *arguments: Any, **keywords: Any) -> Any:
        if "json" not in stream.response.headers.get("content-type", ""):
            return await model._process_streamed_response(stream, *arguments, **keywords)
        await stream.response.aread()
        raise _NotAStream(model._process_response(ChatCompletion.construct(**stream.response.json())))

    tolerant = copy(model)
    tolerant._process_streamed_response = process
    return tolerant  # type: ignore[no-any-return]


def _is_named(instance: object, class_name: str) -> bool:
    """Does what `isinstance` does, without the slow import of OpenAI's library for agents that never use it."""
    return any(it.__name__ == class_name for it in type(instance).__mro__)
