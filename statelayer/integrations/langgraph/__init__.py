"""Stores LangGraph's checkpoints and long-term memory as facts, and runs a compiled graph as a workflow."""

try:
    import langgraph  # noqa: F401
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("This needs the extra langgraph: install statelayer[langgraph].") from missing

from statelayer.integrations.langgraph.memory import Memory, StateLayerStore
from statelayer.integrations.langgraph.saver import StateLayerSaver
from statelayer.integrations.langgraph.workflow import current_run

__all__ = ["Memory", "StateLayerSaver", "StateLayerStore", "current_run"]
