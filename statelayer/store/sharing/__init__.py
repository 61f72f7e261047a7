"""Shares one transaction with the user's own tables.

The user's transaction is *joined*: `drivers.py` adapts their connection, and `postgres.py` or `sqlite.py` runs
statelayer's statements on it. For `run.transaction` it is statelayer that begins the transaction, and *lends* the
connection to the user's function before it joins. `lending.py` does that.
"""
