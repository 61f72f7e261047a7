"""The agent loop. pydantic-ai speaks to the model; `runtime` decides what is done, and makes each call durable."""

import pydantic_ai

# It would print into a worker's structured log.
pydantic_ai.BANNER_ENABLED = False
