"""Deciding a group of proposals: a pure function from what was read to the rows to write.

`snapshot` is what was read and `ledger` is what is to be written. A decision reads through the ledger, which notes
what was consulted. It holds only once the store has shown that the snapshot was right about all of that.
"""
