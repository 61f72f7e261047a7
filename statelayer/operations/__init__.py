"""The implementations of `State`'s operations on a database. Each checks its input, then reads or commits."""
