"""Serves MCP and A2A through their SDKs. Each is an optional extra, and is imported on its first request."""
