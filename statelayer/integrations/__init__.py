"""Optional extras, built on the public API alone."""
