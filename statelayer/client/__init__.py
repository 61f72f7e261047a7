"""The operations of `State` over HTTP, and the blocking form of any `State`."""
