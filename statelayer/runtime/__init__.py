"""Makes handlers durable.

A handler is the Python function behind a workflow or an agent. It works through a `RunContext` (`context.py`). Beneath
that, a `Journal` (`journal.py`) records each step, read and wait, so that after a crash or a long wait the handler can
be called again from the top and get the same results without repeating its effects. That is called replay.
"""
