"""The former name of `statelayer.runtime.context`. New code imports `RunContext` and `Branch` from `statelayer`."""

from statelayer.runtime.context import Branch, HeldWriteOptions, RunContext

__all__ = ["Branch", "HeldWriteOptions", "RunContext"]
