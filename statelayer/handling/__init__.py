"""The former name of `statelayer.runtime`, kept for programs that import a handler's types from here."""
