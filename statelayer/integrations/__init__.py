"""Optional integrations with other frameworks. They use only statelayer's public API."""
