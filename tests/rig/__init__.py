"""Real parts for tests: a throwaway PostgreSQL, and statelayer's own processes."""
