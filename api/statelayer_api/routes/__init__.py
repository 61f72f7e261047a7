"""The routes. Each authenticates, parses, calls one operation as the caller, and serialises."""
