"""MCP and A2A, on their own SDKs. Each is imported when it is first asked for."""
