"""The parts of an LLM agent. pydantic-ai talks to the model, and `agent_loop` makes each call a durable step."""

import pydantic_ai

# pydantic-ai's banner would be printed into the worker's structured log.
pydantic_ai.BANNER_ENABLED = False
