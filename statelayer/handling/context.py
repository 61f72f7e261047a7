"""The former name of `statelayer.runtime.context`. New code imports `RunContext` and `Branch` from `statelayer`."""

from statelayer.runtime.context import Branch, Duration, HeldWriteOptions, RunContext

__all__ = ["Branch", "Duration", "HeldWriteOptions", "RunContext"]
