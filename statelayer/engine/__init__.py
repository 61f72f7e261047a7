"""The stateful part of one connection to a database: it batches commits, caches what it can, and wakes waiters.

`engine.py` holds the parts together. A write goes through `committer.py`, which takes groups from `queue.py` and
commits each in one of two ways: `optimistic.py` or `locked.py`. Both call the same pure function,
`model/decisions/decide.py`. `docs/architecture.md` follows one commit from the call to the rows, and has a glossary.
"""
